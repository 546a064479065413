//! The snippets of `docs/runtime.md`, `docs/interop.md` and module variables' rustdoc.

use cuf_rt::{Device, DeviceKind, Result, cuf_kernel};
use cuf_tests::on_every_device;

use crate::kernels::{basic, state};

#[test]
fn arrays_and_variables() -> Result<()> {
    // No other test sees this device's variables.
    let device = Device::new(DeviceKind::Cpu, 11)?;
    let mut a = device.upload(&[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
    a.slice_mut((.., 1..2))?.fill(0)?; // a(:, 2) = 0
    assert_eq!(a.tail([1, 1])?.to_vec()?, [0, 5, 6]); // from a(2, 2) on

    state::OFFSET.set(&device, 10)?;
    state::GRID.allocate(&device, [0..=9, 1..=3])?;
    state::GRID.view_mut(&device)?.fill(1)?;
    assert_eq!((state::OFFSET.get(&device)?, state::GRID.get(&device)?), (10, vec![1; 30]));
    state::WEIGHTS.set(&device, &[1, 2, 1])?;
    assert_eq!(state::WEIGHTS.get(&device)?, [1, 2, 1]);
    Ok(())
}

#[test]
fn streams() {
    on_every_device(|device| {
        let (x, mut y, mut pinned) = (device.upload(&[1; 1024])?, device.zeros(1024)?, device.pinned(1024)?);
        pinned.fill(2)?;
        let streams = [device.stream()?, device.stream()?];
        for (stream, half) in streams.iter().zip([0..512, 512..1024]) {
            let (x, mut y) = (x.slice(half.clone())?, y.slice_mut(half.clone())?);
            stream.copy(&mut y, &pinned.slice(half.clone())?)?;
            cuf_kernel!(basic::add<<<2, 256, 0, stream>>>(512, 3, &x, &mut y))?;
            stream.copy(&mut pinned.slice_mut(half)?, &y)?;
        }
        let results = pinned.as_slice()?; // waits for both halves
        assert_eq!(results, [5; 1024]);
        Ok(())
    });
}

#[test]
fn replay() {
    on_every_device(|device| {
        let (mut x, mut y) = (device.upload(&[1; 1024])?, device.zeros(1024)?);
        let step = device.record(|| {
            cuf_kernel!(basic::add<<<4, 256>>>(1024, 1, &x, &mut y))?;
            cuf_kernel!(basic::add<<<4, 256>>>(1024, 1, &y, &mut x))
        })?;
        for _ in 0..10 {
            step.replay()?;
        }
        // The 21st Fibonacci number.
        assert_eq!(x.to_vec()?, [10946; 1024]);
        Ok(())
    });
}

/// Stands for a library on the `cpu` device, where the stream is null and the addresses are the host's.
unsafe fn library_copy(stream: *mut std::ffi::c_void, to: *mut i32, from: *const i32, len: usize) {
    assert!(stream.is_null());
    // SAFETY: the caller's promise.
    unsafe { to.copy_from(from, len) }
}

#[test]
fn another_library() -> Result<()> {
    let device = Device::cpu()?;
    let (stream, x, mut y) = (device.stream()?, device.upload(&[1, 2, 3, 4])?, device.zeros::<i32>(4)?);
    stream.with_raw(|raw| {
        let (handle, x, y) = (raw.handle(), raw.read(&x)?, raw.write(&mut y)?);
        // SAFETY: both arrays have 4 elements, and the work goes to the lent stream.
        unsafe { library_copy(handle, y, x, 4) };
        Ok::<_, cuf_rt::Error>(())
    })?;
    assert_eq!(y.to_vec()?, [1, 2, 3, 4]);
    Ok(())
}
