cuf_rt::cuf_kernel! {
    #[ptx("scale.ptx")]
    #[bind(c)]
    unsafe fn scale(n: i32, a: f32, x: &mut [f32]);
}

fn main() {}
