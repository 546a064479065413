//! Names, types, constants and the CUDA attribute rules: the syntax tree becomes a checked [`program::Program`].

pub mod program;

use crate::source::{Diagnostic, Sources};
use crate::syntax::ast;
use program::Program;

/// What analysis is told from outside.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Default reals and their literals are 8 bytes.
    pub default_real8: bool,
    /// The procedures to compile, as `name` or `module::name` in any case. `None` is all of them.
    pub only: Option<Vec<String>>,
}

/// Checks the prelude's files and the user's, in any order. The program is usable if no diagnostic is an error.
pub fn analyse(_files: &[ast::File], _sources: &Sources, _settings: &Settings) -> (Program, Vec<Diagnostic>) {
    (Program::default(), vec![Diagnostic::general("analysis is not written yet")])
}
