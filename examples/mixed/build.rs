fn main() {
    // With NVCC set the CUDA C is compiled, and without it the PTX that was made from it serves.
    let clamp = if std::env::var_os("NVCC").is_some() { "kernels/clamp.cu" } else { "kernels/clamp.ptx" };
    cuf_build::Build::new().file("kernels/wave.cuf").file(clamp).compile("kernels");
}
