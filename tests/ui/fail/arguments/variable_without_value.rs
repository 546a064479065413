use cuf_rt::{Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run(n: i32) -> Result<()> {
    cuf_kernel!(demo::mark<<<1, 1>>>(n, None))
}

fn main() {}
