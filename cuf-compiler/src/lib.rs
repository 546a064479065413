//! Compiles CUDA Fortran to PTX and object code.
pub mod source;
pub mod syntax;
