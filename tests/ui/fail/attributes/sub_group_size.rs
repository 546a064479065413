cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[intel_reqd_sub_group_size(64)]
    fn idle();
}

fn main() {}
