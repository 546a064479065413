use cuf_rt::{Device, cuf_kernel};

mod kernels {
    cuf_rt::include_kernels!("kernels");
}
use kernels::blas;

fn main() -> cuf_rt::Result<()> {
    let device = Device::open()?;
    let n = 1 << 20;
    let x = device.upload(&vec![1.0f32; n])?;
    let mut y = device.zeros::<f32>(n)?;
    cuf_kernel!(blas::saxpy<<<n.div_ceil(256), 256>>>(n as i32, 2.0, &x, &mut y))?;
    println!("{} on {device}", y.to_vec()?[0]);
    Ok(())
}
