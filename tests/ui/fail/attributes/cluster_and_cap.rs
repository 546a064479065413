cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[launch_bounds(256, 1, 4)]
    #[cluster_dims(2, 1, 1)]
    fn idle();
}

fn main() {}
