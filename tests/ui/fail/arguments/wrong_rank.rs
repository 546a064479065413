use cuf_rt::{Array, Result, cuf_kernel};
use cuf_ui_tests::demo;

fn _run(field: &mut Array<f32, 3>) -> Result<()> {
    cuf_kernel!(demo::clear<<<1, 1>>>(field))
}

fn main() {}
