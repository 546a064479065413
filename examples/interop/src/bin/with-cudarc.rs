//! `cudarc`'s slices and streams in a launch, and cuf's arrays in `cudarc`'s calls. It needs a GPU.

use cudarc::driver::CudaContext;
use cuf_rt::{Device, cuf_kernel, interop};
use kernels::demo;

mod kernels {
    cuf_rt::include_kernels!("kernels");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (device, context) = (Device::cuda(0)?, CudaContext::new(0)?);
    let (stream, other_stream) = (context.new_stream()?, context.new_stream()?);
    let (ones, twos) = ([1.0f32; 4], [2.0f32; 4]);

    let (x, mut y) = (stream.clone_htod(&ones)?, stream.clone_htod(&twos)?);
    cuf_kernel!(demo::saxpy<<<1, 4, 0, &stream>>>(4, 10.0, &x, &mut y))?;

    cuf_kernel!(demo::saxpy<<<1, 4>>>(2, 100.0, &x.slice(..2), &mut y.slice_mut(2..)))?;
    let mut result = [0.0; 4];
    other_stream.memcpy_dtoh(&y, &mut result)?;
    other_stream.synchronize()?;
    assert_eq!(result, [12.0, 12.0, 112.0, 112.0]);

    let mut ours = device.zeros::<f32>(4)?;
    interop::cudarc::lend_mut(&mut ours, &stream, |mut view| stream.memcpy_dtod(&y, &mut view))??;

    cuf_kernel!(demo::saxpy<<<1, 4>>>(4, 1.0, &x, &mut ours))?;
    interop::cudarc::lend(&ours, &stream, |view| stream.memcpy_dtod(&view, &mut y))??;
    ours.fill(0.0)?;
    stream.memcpy_dtoh(&y, &mut result)?;
    stream.synchronize()?;
    assert_eq!(result, [13.0, 13.0, 113.0, 113.0]);

    device.synchronize()?;
    println!("cudarc and cuf share memory on {device}");
    Ok(())
}
