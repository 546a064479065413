fn main() {
    cuf_build::Build::new().file("kernels/poisson.cuf").compile("kernels");
}
