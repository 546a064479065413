//! Attributes reach the PTX, the stub and the launch.

use cuf_rt::{Complex, cuf_kernel};
use cuf_tests::on_every_device;

use crate::kernels::attributes::attributes as m;

const ALL_PTX: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/all_ptx.rs"));

/// What stands between a kernel's parameters and its body, on one line.
fn directives(kernel: &str) -> String {
    let (_, text) = ALL_PTX.iter().rfind(|(file, _)| file.starts_with("attributes.")).unwrap();
    let entry = text.split(".entry ").skip(1).find(|entry| entry.split('(').next().unwrap().contains(kernel)).unwrap();
    entry.split([')', '{']).nth(1).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

cuf_kernel! {
    #[from(m::unpack)]
    #[attributes(grid_global)]
    #[launch_bounds(64, 2)]
    fn unpack(small: i8, z: Complex<f64>, p: m::Particle, out: &mut [f64]);

    #[from(m::hinted)]
    #[attributes(global)]
    #[reqd_work_group_size(8, 4, 1)]
    #[work_group_size_hint(8, 4, 1)]
    #[vec_type_hint(f32)]
    #[intel_reqd_sub_group_size(32)]
    fn hinted(out: &mut [i32]);

    #[from(m::device_only)]
    #[attributes(device)]
    fn device_only() -> i32;
}

#[test]
fn complex_and_derived_values_arrive_intact_and_the_kernel_keeps_its_attributes() {
    let directives = directives("unpack");
    assert!(directives.contains(".maxntid 64") && directives.contains(".minnctapersm 2"), "{directives}");
    on_every_device(|device| {
        let (z, p) = (Complex::new(1.25, -2.5), m::Particle { tag: -9, mass: 1e300, speed: [4.0, 5.0, 6.0] });
        let mut out = device.zeros::<f64>(8)?;
        cuf_kernel!(unpack<<<1, 1>>>(-3, z, p, &mut out))?;
        assert_eq!(out.to_vec()?, [-3.0, 1.25, -2.5, -9.0, 1e300, 4.0, 5.0, 6.0]);

        let mut refusal = |grid: u32, block: u32| cuf_kernel!(unpack<<<grid, block>>>(0, z, p, &mut out)).unwrap_err();
        assert!(refusal(1, 65).to_string().contains("its launch_bounds allows 64"));
        assert!(refusal(1 << 30, 64).to_string().contains("grid_global"), "{}", refusal(1 << 30, 64));
        Ok(())
    });
}

#[test]
fn on_device_folds_for_each_side_however_it_is_declared() {
    on_every_device(|device| {
        let mut out = device.zeros::<i32>(3)?;
        cuf_kernel!(m::sides<<<1, 1>>>(&mut out))?;
        assert_eq!(out.to_vec()?, [1, 1, 1]);
        assert_eq!([m::side_intrinsic(device)?, m::side_bound(device)?, m::side_external(device)?], [2, 2, 2]);
        Ok(())
    });
}

#[test]
fn a_required_work_group_size_binds_and_the_hints_do_not() {
    let directives = directives("hinted");
    assert!(directives.starts_with(".reqntid 8, 4") && !directives.contains(".maxntid"), "{directives}");
    on_every_device(|device| {
        let mut out = device.zeros::<i32>(32)?;
        let block = 32;
        assert_eq!(
            cuf_kernel!(hinted<<<1, block>>>(&mut out)).unwrap_err().to_string(),
            "the block of `attributes::hinted` is 32, but it has reqd_work_group_size(8, 4, 1); give (8, 4) as the block"
        );
        cuf_kernel!(hinted<<<1, (8, 4)>>>(&mut out))?;
        assert_eq!(out.to_vec()?, [1; 32]);
        Ok(())
    });
}

#[test]
fn device_data_of_each_kind_reaches_a_kernel_and_a_device_copy_is_traced_to_its_original() {
    let source = include_str!("../../kernels/attributes.cuf");
    let line = 1 + source.lines().position(|line| line.contains("element = a(i)")).unwrap();
    on_every_device(|device| {
        m::STAGING.allocate(device, [1..=2])?;
        m::STAGING.set(device, &[0.0, 8.0])?;
        let mut a = device.upload(&m::STAGING.get(device)?)?;
        m::ANYWHERE.set(device, 16.0)?;
        cuf_kernel!(m::add_variables<<<1, 1>>>(&mut a, 2))?;
        assert_eq!(a.to_vec()?, [8.0 + 1.0 + 16.0 + 4.0, 8.0]);

        let fault = cuf_kernel!(m::add_variables<<<1, 1>>>(&mut a, 3)).and_then(|()| a.to_vec()).unwrap_err();
        assert!(fault.to_string().contains(&format!("attributes.cuf:{line}")), "{fault}");
        Ok(())
    });
}
