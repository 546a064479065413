cuf_rt::cuf_kernel! {
    #[ptx("../../kernels/scale.ptx")]
    #[bind(c)]
    unsafe fn scale(n: i64, a: f32, x: &mut [f32]);
}

fn main() {}
