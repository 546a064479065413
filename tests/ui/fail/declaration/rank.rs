cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::clear)]
    #[attributes(global)]
    fn clear(field: &mut Array<f32, 3>);
}

fn main() {}
