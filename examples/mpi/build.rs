fn main() {
    cuf_build::Build::new().file("kernels/laplace.cuf").compile("kernels");
}
