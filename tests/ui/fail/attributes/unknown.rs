cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[max_threads(32)]
    fn idle();
}

fn main() {}
