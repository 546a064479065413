cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::saxpy)]
    #[attributes(global)]
    fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);
}

fn main() {}
