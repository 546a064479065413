cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[vec_type_hint(String)]
    fn idle();
}

fn main() {}
