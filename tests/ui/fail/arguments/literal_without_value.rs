use cuf_rt::{Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run() -> Result<()> {
    cuf_kernel!(demo::mark<<<1, 1>>>(3, None))
}

fn main() {}
