use cuf_rt::{Result, cuf_kernel};

fn _run() -> Result<()> {
    cuf_kernel!(saxpy<<<1, 1>>>(n = 1, a = 2.0, n = 3))
}

fn main() {}
