cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[launch_bounds(256)]
    #[launch_bounds(256)]
    fn idle();
}

fn main() {}
