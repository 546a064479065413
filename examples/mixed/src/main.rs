//! A Fortran kernel samples a sine, and a CUDA C kernel clips it in place.

use cuf_rt::{Device, DeviceKind, blocks, cuf_kernel};

mod kernels {
    cuf_rt::include_kernels!("kernels");
}

cuf_kernel! {
    /// Limits each element to `-limit..=limit`. The file that supplies it is named in build.rs.
    #[bind(c)]
    #[launch_bounds(256)]
    unsafe fn clamp(n: i32, limit: f32, x: &mut [f32]);
}

fn main() -> cuf_rt::Result<()> {
    // Another compiler's kernel exists only as PTX, so without a GPU it needs the simulator.
    let device = Device::open()?;
    let device = if device.kind() == DeviceKind::Cpu { Device::sim()? } else { device };

    let n = 12;
    let mut x = device.zeros::<f32>(n as usize)?;
    cuf_kernel!(kernels::wave::sample<<<blocks(n, 256), 256>>>(n, &mut x))?;
    // SAFETY: the kernel touches the first `n` elements, which `x` has.
    unsafe { cuf_kernel!(clamp<<<blocks(n, 256), 256>>>(n, 0.75, &mut x))? };

    let x = x.to_vec()?;
    println!("{x:.2?} on {device}");
    for (i, sample) in x.into_iter().enumerate() {
        let expected = (std::f32::consts::TAU * i as f32 / n as f32).sin().clamp(-0.75, 0.75);
        assert!((sample - expected).abs() < 1e-6, "sample {i} is {sample}, not {expected}");
    }
    Ok(())
}
