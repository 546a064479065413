use cuf_rt::{Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run() -> Result<()> {
    cuf_kernel!(demo::paired<<<(4, 3), 32>>>())
}

fn main() {}
