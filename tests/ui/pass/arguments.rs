#![deny(warnings)]
#![forbid(unsafe_code)]

use cuf_rt::{Array, Device, Result, Unallocated, cuf_kernel};
use cuf_ui_tests::demo;

fn lent_twice(x: &Array<f32>, y: &mut Array<f32>) -> Result<()> {
    cuf_kernel!(demo::saxpy<<<1, 32>>>(2, 1u8.into(), x, y))?;
    cuf_kernel!(demo::saxpy<<<1, 32>>>(y = y, x = x, a = 1.0, n = y.len() as i32))
}

fn main() -> Result<()> {
    let device = Device::cpu()?;
    let (x, mut y) = (device.upload(&[1.0f32, 2.0])?, device.zeros::<f32>(2)?);
    lent_twice(&x, &mut y)?;
    let both = y.aliased();
    cuf_kernel!(demo::saxpy<<<1, 32>>>(2, 2.0, both, both))?;
    cuf_kernel!(demo::saxpy<<<1, 32>>>(1, -1.0, &x.tail([1])?, &mut y.slice_mut(..1)?))?;
    cuf_kernel!(demo::saxpy<<<1, 32>>>(0, 1.0, Unallocated, &mut y))?;
    assert_eq!(y.to_vec()?, [4.0, 12.0]);

    let (n, mut flags) = (device.upload(&[2])?, device.zeros::<i32>(2)?);
    cuf_kernel!(demo::mark<<<1, 1>>>(&n, None))?;
    cuf_kernel!(demo::mark<<<1, 1>>>(flags = Some(&mut flags), n = &n))?;
    assert_eq!(flags.to_vec()?, [0, 1]);
    Ok(())
}
