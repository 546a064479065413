cuf_rt::cuf_kernel! {
    #[from(cuf_ui_tests::demo::idle)]
    #[attributes(global)]
    #[launch_bounds(256)]
    #[reqd_work_group_size(32, 16, 1)]
    fn idle();
}

fn main() {}
