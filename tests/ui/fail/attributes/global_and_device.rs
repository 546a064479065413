cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global, device)]
    fn idle();
}

fn main() {}
