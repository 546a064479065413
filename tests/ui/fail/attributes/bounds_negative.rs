cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[launch_bounds(-1, 0)]
    fn idle();
}

fn main() {}
