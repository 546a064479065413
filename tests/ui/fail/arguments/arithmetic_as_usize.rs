use cuf_rt::{Array, Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run(x: &Array<f32>, y: &mut Array<f32>) -> Result<()> {
    cuf_kernel!(demo::saxpy<<<1, 32>>>(y.len() / 2, 2.0, x, y))
}

fn main() {}
