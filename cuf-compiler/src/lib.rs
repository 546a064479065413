//! Compiles CUDA Fortran to PTX and object code.
