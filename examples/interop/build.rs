fn main() {
    cuf_build::Build::new().file("kernels/demo.cuf").compile("kernels");
}
