cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[cluster_dims(0, -1, 99)]
    fn idle();
}

fn main() {}
