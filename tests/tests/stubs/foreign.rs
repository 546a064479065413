//! Kernels from another compiler.

use cuf_rt::{Device, ErrorKind, cuf_kernel};

use crate::kernels::foreign::interfaces;

cuf_kernel! {
    #[bind(c, name = "scale")]
    unsafe fn from_the_build(n: i32, a: f32, x: &mut [f32]);
}

cuf_kernel! {
    #[ptx("kernels/foreign/scale.ptx")]
    #[bind(c, name = "scale")]
    pub unsafe fn scale(n: i32, a: f32, x: &mut [f32]);
}

#[test]
fn a_bind_c_kernel_without_attributes_is_global_and_links_by_its_c_name() -> cuf_rt::Result<()> {
    for device in cuf_tests::ptx_devices() {
        let mut x = device.upload(&[1.0f32, 2.0, 3.0])?;
        // SAFETY: the kernel touches the first `n` elements.
        unsafe {
            cuf_kernel!(scale<<<1, 32>>>(3, 2.0, &mut x))?;
            cuf_kernel!(from_the_build<<<1, 32>>>(2, 3.0, &mut x))?;
            cuf_kernel!(interfaces::times<<<1, 32>>>(1, 5.0, &mut x))?;
            interfaces::halve(&device, &mut x)?;
        }
        assert_eq!(x.to_vec()?, [15.0, 6.0, 3.0]);
    }
    Ok(())
}

#[test]
fn a_directive_binds_an_interface_that_does_not_mention_it() -> cuf_rt::Result<()> {
    let (mut x, block) = (Device::sim()?.zeros::<f32>(1)?, 129);
    // SAFETY: the kernel touches the first `n` elements.
    let refusal = unsafe { cuf_kernel!(interfaces::times<<<1, block>>>(1, 1.0, &mut x)) }.unwrap_err();
    assert!(refusal.to_string().contains("has 129 threads, but its launch_bounds allows 128"), "{refusal}");
    Ok(())
}

#[test]
fn the_cpu_device_points_to_the_simulator() -> cuf_rt::Result<()> {
    let mut x = Device::cpu()?.zeros::<f32>(1)?;
    // SAFETY: the kernel touches the first `n` elements.
    let refusal = unsafe { cuf_kernel!(scale<<<1, 1>>>(1, 1.0, &mut x)) }.unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unsupported);
    assert!(refusal.to_string().contains("sim"), "{refusal}");
    Ok(())
}

#[test]
fn a_launch_in_fortran_that_no_file_supplies_says_so() -> cuf_rt::Result<()> {
    // SAFETY: no kernel runs.
    let refusal = unsafe { interfaces::launch_missing(&Device::sim()?) }.unwrap_err().to_string();
    assert!(refusal.contains("no `.ptx` or `.cu` file supplies `missing`; the entries are `scale`"), "{refusal}");
    Ok(())
}
