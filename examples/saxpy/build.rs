fn main() {
    cuf_build::Build::new().file("kernels/blas.cuf").compile("kernels");
}
