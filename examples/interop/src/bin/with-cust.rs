//! `cust`'s buffers and streams in a launch, and cuf's arrays in `cust`'s calls. It needs a GPU.

use cuf_rt::{Device, cuf_kernel, interop};
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::stream::{Stream, StreamFlags};
use kernels::demo;

mod kernels {
    cuf_rt::include_kernels!("kernels");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::cuda(0)?;
    cust::init(cust::CudaFlags::empty())?;
    let context = cust::context::Context::new(cust::device::Device::get_device(0)?)?;
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;

    let (x, mut y) = (DeviceBuffer::from_slice(&[1.0f32; 4])?, DeviceBuffer::from_slice(&[2.0f32; 4])?);
    cuf_kernel!(demo::saxpy<<<1, 4, 0, &stream>>>(4, 10.0, &x, &mut y))?;
    assert_eq!(y.as_host_vec()?, [12.0; 4]);

    let mut ours = device.upload(&[100.0f32; 4])?;
    cuf_kernel!(demo::saxpy<<<1, 4>>>(4, 1.0, &y, &mut ours))?;
    let mut result = [0.0; 4];
    // SAFETY: the copy to the host ends before `ours` is used again.
    unsafe { interop::cust::slice(&mut ours)? }.copy_to(&mut result)?;
    assert_eq!(result, [112.0; 4]);

    drop((x, y, stream, context));
    println!("cust and cuf share memory on {device}");
    Ok(())
}
