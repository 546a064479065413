use cuf_rt::{Result, cuf_kernel};
use cuf_ui_tests::demo;

fn run<const B: u32>() -> Result<()> {
    cuf_kernel!(demo::idle<<<1, const { B }>>>())
}

fn main() -> Result<()> {
    run::<2048>()
}
