cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(device)]
    #[launch_bounds(256)]
    fn idle();
}

fn main() {}
