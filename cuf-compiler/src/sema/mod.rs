//! Names, types, constants and the CUDA attribute rules: the syntax tree becomes a checked [`program::Program`].

pub mod program;
