//! Reads PTX text into a syntax tree. It checks form, not meaning: any opcode is accepted. This crate is
//! internal to cuf, and has no stable API.
//!
//! ```
//! let module = cuf_ptx::parse(
//!     ".version 7.0 .target sm_80 .address_size 64
//!      .visible .entry scale(.param .u32 n, .param .u64 x) .maxntid 256 { ret; }",
//! )?;
//! let scale = module.entry("scale").unwrap();
//! assert_eq!(scale.parameter_offsets(), [0, 8]);
//! assert_eq!(scale.directives.maxntid, Some([256, 1, 1]));
//! # Ok::<(), cuf_ptx::Error>(())
//! ```

#![forbid(unsafe_code)]

mod lexer;
mod parser;
mod signature;
mod tree;

pub use parser::parse;
pub use signature::Signature;
pub use tree::*;

/// Why a text is not PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line of the PTX text, from 1.
    pub line: u32,
    /// What was expected and what was found.
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}
