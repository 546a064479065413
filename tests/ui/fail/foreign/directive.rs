cuf_rt::cuf_kernel! {
    #[ptx("../../kernels/scale.ptx")]
    #[bind(c)]
    #[launch_bounds(256)]
    unsafe fn scale(n: i32, a: f32, x: &mut [f32]);
}

fn main() {}
