//! The lexer, the parser and the tree that they build.

pub mod ast;

use crate::source::{Diagnostic, FileId, Options, Sources};

/// Preprocesses and parses one file, adding the files that it includes to `sources`.
///
/// Only the preprocessor can fail. A syntax error is a node of the tree, and counts when something reaches it.
pub fn parse(_sources: &mut Sources, _file: FileId, _options: &Options) -> Result<ast::File, Vec<Diagnostic>> {
    Err(vec![Diagnostic::general("the parser is not written yet")])
}
