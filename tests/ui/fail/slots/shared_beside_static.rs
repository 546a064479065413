use cuf_rt::{Array, Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run(x: &mut Array<f32>) -> Result<()> {
    cuf_kernel!(demo::staged<<<1, 32, 227 * 1024>>>(x))
}

fn main() {}
