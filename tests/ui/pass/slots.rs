#![deny(warnings)]

use cuf_rt::{Device, Dim3, Result, blocks, cuf_kernel};
use cuf_ui_tests::demo;

const BLOCK: Dim3 = Dim3::new(16, 16, 1);
const GRID: (u8, usize) = (4, 2);

trait Shape {
    const THREADS: u32;
}

impl Shape for () {
    const THREADS: u32 = 64;
}

fn generic<T: Shape, const B: u32>() -> Result<()> {
    cuf_kernel!(demo::idle<<<1, T::THREADS>>>())?;
    cuf_kernel!(demo::idle<<<((B), 2), (B)>>>())?;
    cuf_kernel!(demo::idle<<<1, const { 2 * B }>>>())
}

macro_rules! passed_on {
    ($kernel:path, $block:expr) => {
        cuf_kernel!($kernel<<<1, $block>>>())
    };
}

fn main() -> Result<()> {
    let device = Device::cpu()?;
    let (n, stream) = (1000usize, device.stream()?);
    cuf_kernel!(demo::idle<<<blocks(n, demo::TILE), demo::TILE>>>())?;
    cuf_kernel!(demo::idle<<<n >> 8, (1, 16, 64), 0, &stream>>>())?;
    cuf_kernel!(demo::idle<<<*, 1024, 1 << 10, &device>>>())?;
    cuf_kernel!(demo::idle<<<0, size_of::<Vec<u8>>()>>>())?;
    cuf_kernel!(demo::tiled<<<GRID, BLOCK>>>())?;
    cuf_kernel!(demo::paired<<<GRID, Dim3::new(8, 4, 1)>>>())?;
    passed_on!(demo::idle, 16 + 16)?;
    generic::<(), 32>()?;
    device.synchronize()
}
