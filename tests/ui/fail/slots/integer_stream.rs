use cuf_rt::{Result, cuf_kernel};

fn _run() -> Result<()> {
    cuf_kernel!(idle<<<1, 32, 0, 0>>>())
}

fn main() {}
