use cuf_rt::{Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run() -> Result<()> {
    cuf_kernel!(demo::idle<<<1, 4096>>>())
}

fn main() {}
