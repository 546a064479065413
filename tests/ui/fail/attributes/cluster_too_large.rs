cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[cluster_dims(4, 4, 2)]
    fn idle();
}

fn main() {}
