use cuf_rt::{Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run() -> Result<()> {
    cuf_kernel!(demo::tiled<<<1, 256>>>())
}

fn main() {}
