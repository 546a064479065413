//! The kernels that the programs in `fail/` and `pass/` launch.

cuf_rt::include_kernels!("kernels");
