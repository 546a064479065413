cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(host, device)]
    #[work_group_size_hint(2, 2, 2)]
    fn idle();
}

fn main() {}
