use cuf_rt::{Array, Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run(n: &Array<i32>, mut flags: Array<i32>) -> Result<()> {
    cuf_kernel!(demo::mark<<<1, 1>>>(n, &mut flags))
}

fn main() {}
