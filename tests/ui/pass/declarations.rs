#![deny(warnings)]

use cuf_rt::{Device, Result, cuf_kernel};
use cuf_ui_tests::demo;

type Real = f32;

cuf_kernel! {
    /// Pinned, with an alias and a constant.
    #[from(demo::saxpy)]
    #[attributes(global)]
    #[launch_bounds(demo::TILE)]
    pub fn saxpy(n: i32, a: Real, x: &[Real], y: &mut [Real]);

    #[from(demo::clear)]
    #[attributes(global)]
    fn clear(field: &mut Array<f32, 2>);

    #[from(demo::mark)]
    #[attributes(global)]
    fn mark(n: &i32, flags: Option<&mut [i32]>);

    #[from(demo::paired)]
    #[cluster_dims(2, 2, 1)]
    #[attributes(global)]
    fn paired();

    #[ptx("../kernels/scale.ptx")]
    #[bind(c, name = "scale")]
    #[launch_bounds(128)]
    pub unsafe fn times(n: i32, a: f32, x: &mut [f32]);
}

fn main() -> Result<()> {
    let device = Device::cpu()?;
    let (x, mut y) = (device.upload(&[1.0f32, 2.0])?, device.zeros::<f32>(2)?);
    cuf_kernel!(saxpy<<<1, 32>>>(2, 3.0, &x, &mut y))?;
    // SAFETY: `y` has the 2 elements that the kernel touches.
    let outcome = unsafe { cuf_kernel!(times<<<1, 32>>>(x = &mut y, n = 2, a = 0.5)) };
    assert_eq!(outcome.unwrap_err().kind(), cuf_rt::ErrorKind::Unsupported);
    assert_eq!(y.to_vec()?, [3.0, 6.0]);
    Ok(())
}
