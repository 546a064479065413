cuf_rt::cuf_kernel! {
    #[attributes(global)]
    fn idle();
}

fn main() {}
