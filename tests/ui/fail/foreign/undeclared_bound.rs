cuf_rt::cuf_kernel! {
    #[ptx("../../kernels/scale.ptx")]
    #[bind(c)]
    unsafe fn scale(n: i32, a: f32, x: &mut [f32]);
}

fn _run(x: &mut cuf_rt::Array<f32>) -> cuf_rt::Result<()> {
    unsafe { cuf_rt::cuf_kernel!(scale<<<1, 256>>>(1, 2.0, x)) }
}

fn main() {}
