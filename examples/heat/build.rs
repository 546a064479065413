fn main() {
    cuf_build::Build::new().file("kernels/heat.cuf").spirv(cfg!(feature = "opencl")).compile("kernels");
}
