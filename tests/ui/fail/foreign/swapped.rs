cuf_rt::cuf_kernel! {
    #[ptx("../../kernels/scale.ptx")]
    #[bind(c)]
    unsafe fn scale(a: f32, n: i32, x: &mut [f32]);
}

fn main() {}
