cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::saxpy)]
    #[attributes(global)]
    #[launch_bounds(256)]
    fn saxpy(n: i32, a: f32, z: &[f32], y: &mut [f32]);
}

fn main() {}
