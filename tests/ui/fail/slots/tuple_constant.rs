use cuf_rt::{Result, cuf_kernel};
use cuf_ui_tests::demo;

const GRID: (u8, u8, usize) = (1, 1, 70_000);

fn _run() -> Result<()> {
    cuf_kernel!(demo::idle<<<GRID, 32>>>())
}

fn main() {}
