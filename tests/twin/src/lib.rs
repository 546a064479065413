//! A crate whose library, module and kernel have the names of those in `cuf-ui-tests`.

cuf_rt::include_kernels!("kernels");

#[test]
fn each_crate_runs_its_own_code() -> cuf_rt::Result<()> {
    for device in [cuf_rt::Device::cpu()?, cuf_rt::Device::sim()?] {
        let (x, mut y) = (device.upload(&[5.0f32])?, device.zeros::<f32>(1)?);
        cuf_rt::cuf_kernel!(demo::saxpy<<<1, 1>>>(&mut y))?;
        cuf_rt::cuf_kernel!(cuf_ui_tests::demo::saxpy<<<1, 1>>>(1, 2.0, &x, &mut y))?;
        assert_eq!(y.to_vec()?, [9.0]);
    }
    Ok(())
}
