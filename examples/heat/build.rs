fn main() {
    cuf_build::Build::new().file("kernels/heat.cuf").compile("kernels");
}
