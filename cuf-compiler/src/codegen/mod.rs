//! Turns the IR into PTX and native object code, through LLVM.

use crate::ir;
use crate::source::{Diagnostic, Sources};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The lowest `sm` to target. By default, the lowest that the code needs.
    pub arch: Option<u32>,
    pub max_registers: Option<u32>,
    /// The Rust or LLVM target of the object file; empty for this machine.
    pub host_triple: String,
    /// The name under which the object file exports its [`cuf_abi::native::Table`].
    pub table_symbol: String,
    /// The most threads to compile on.
    pub jobs: usize,
}

/// The parts of [`Code`] to make.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    pub ptx: bool,
    pub objects: bool,
    pub llvm: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// From the lowest `sm` up. A device loads the last one that it can run.
    pub tiers: Vec<PtxTier>,
    /// Object files, compiled side by side, that belong in one archive.
    pub objects: Vec<Vec<u8>>,
    /// The optimised LLVM text of the highest tier.
    pub llvm: String,
}

/// One PTX module, with every kernel that fits its target.
#[derive(Clone, Debug)]
pub struct PtxTier {
    pub sm: u32,
    /// Ten times the `.version`.
    pub version: u32,
    pub text: String,
    /// Its kernels, as positions among the IR's kernels.
    pub kernels: Vec<usize>,
}

pub fn generate(_: &ir::Module, _: &Sources, _: &Settings, _: Wanted) -> Result<Code, Diagnostic> {
    Err(Diagnostic::general("code generation is not written yet"))
}
