//! Compiles CUDA Fortran to PTX and object code. This crate is internal to cuf, and has no stable API.
//!
//! Data flows one way: [`source`], [`syntax`], [`sema`], lowering to [`ir`], and code generation. The result is code
//! and one [`library::Library`] that describes it.

// The types are public for the sibling crates alone, and most of their fields explain themselves.
#![allow(missing_docs)]

pub mod arena;
pub mod codegen;
pub mod compile;
pub mod ir;
pub mod library;
mod llvm;
pub mod lower;
pub mod prelude;
pub mod sema;
pub mod source;
pub mod syntax;
mod workers;
