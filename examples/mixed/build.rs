fn main() {
    let clamp = if cfg!(feature = "nvcc") { "kernels/clamp.cu" } else { "kernels/clamp.ptx" };
    cuf_build::Build::new().file("kernels/wave.cuf").file(clamp).compile("kernels");
}
