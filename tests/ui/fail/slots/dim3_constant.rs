use cuf_rt::{Dim3, Result, cuf_kernel};
use cuf_ui_tests::demo;

const BLOCK: Dim3 = Dim3::new(64, 32, 1);

fn _run() -> Result<()> {
    cuf_kernel!(demo::idle<<<1, BLOCK>>>())
}

fn main() {}
