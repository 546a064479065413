cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[launch_bounds(1, 2, 3, 4)]
    fn idle();
}

fn main() {}
