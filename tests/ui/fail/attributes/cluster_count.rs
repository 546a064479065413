cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[cluster_dims(2)]
    fn idle();
}

fn main() {}
