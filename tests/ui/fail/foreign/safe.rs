cuf_rt::cuf_kernel! {
    #[ptx("../../kernels/scale.ptx")]
    #[bind(c)]
    fn scale(n: i32, a: f32, x: &mut [f32]);
}

fn main() {}
