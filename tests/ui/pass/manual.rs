//! The snippets of docs/launching.md.

use cuf_rt::{Device, LaunchConfig, Result, Unallocated, blocks, cuf_kernel};
use cuf_ui_tests::demo;

cuf_kernel! {
    #[from(demo::saxpy)]
    #[attributes(global)]
    #[launch_bounds(256)]
    pub fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);
}

fn main() -> Result<()> {
    let device = Device::cpu()?;
    let (n, stream) = (1000, device.stream()?);
    let (x, mut y) = (device.upload(&[1.0f32; 1000])?, device.zeros::<f32>(1000)?);

    cuf_kernel!(demo::saxpy<<<blocks(n, demo::TILE), demo::TILE>>>(n, 2.0, &x, &mut y))?;
    cuf_kernel!(demo::saxpy<<<4, 256, 0, &stream>>>(a = 2.0, x = &x, y = &mut y, n = n))?;
    demo::saxpy::launch(LaunchConfig::new(4, 256).on(&device), n, 2.0, &x, &mut y)?;

    // y(1:10) and x(991), an element passed as an array
    cuf_kernel!(demo::saxpy<<<1, 32>>>(10, 2.0, &x.tail([990])?, &mut y.slice_mut(..10)?))?;

    // one array in two arguments
    let both = y.aliased();
    cuf_kernel!(demo::saxpy<<<4, 256>>>(n, 1.0, both, both))?;

    // an array that this launch never touches
    cuf_kernel!(demo::saxpy<<<1, 32>>>(0, 1.0, Unallocated, &mut y))?;

    assert_eq!(y.to_vec()?[9..11], [16.0, 12.0]);
    Ok(())
}
