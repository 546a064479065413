cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(kernel)]
    fn idle();
}

fn main() {}
