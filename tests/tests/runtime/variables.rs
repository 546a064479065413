use std::thread;

use cuf_rt::{Device, DeviceKind, ErrorKind, Result, cuf_kernel};
use cuf_tests::on_every_device;

use crate::kernels::{basic, state};
use crate::refusal;

#[test]
fn fixed_variables_exist_once_on_each_device() {
    on_every_device(|device| {
        let (mut before, mut after) = (device.zeros::<i32>(3)?, device.zeros::<i32>(3)?);
        let stream = device.stream()?;
        cuf_kernel!(state::weigh<<<1, 3, 0, &stream>>>(&mut before))?;
        state::WEIGHTS.set(device, &[4, 5, 6])?;
        state::OFFSET.set(device, 200)?;
        cuf_kernel!(state::weigh<<<1, 3, 0, &stream>>>(&mut after))?;
        cuf_kernel!(basic::add<<<1, 3>>>(3, 1000, &state::WEIGHTS.view(device)?, &mut after))?;
        assert_eq!((before.to_vec()?, after.to_vec()?), (vec![101, 102, 103], vec![4204, 5205, 6206]));
        assert_eq!((state::CALLS.get(device)?, state::WEIGHTS.bounds(device)?), (6, [0..=2]));
        assert_eq!(state::WEIGHTS.get(&Device::new(DeviceKind::Cpu, 9)?)?, [1, 2, 3]);
        assert_eq!(
            refusal(state::WEIGHTS.set(device, &[1])),
            "`state::weights` has 3 elements, but `set` was given 1; give a value for each"
        );
        Ok(())
    });
}

#[test]
fn an_allocatable_has_the_bounds_that_it_was_given() {
    on_every_device(|device| {
        assert_eq!(
            refusal(state::GRID.get(device)),
            format!("`state::grid` is not allocated on {device:?}; call its `allocate` first")
        );
        let stream = device.stream()?;
        let unallocated = cuf_kernel!(state::mark<<<1, 1, 0, &stream>>>(1, 1)).and_then(|()| stream.synchronize());
        assert_eq!(unallocated.unwrap_err().kind(), ErrorKind::Fault);

        state::GRID.allocate(device, [-1..=0, 2..=3])?;
        cuf_kernel!(state::mark<<<1, 1, 0, device>>>(0, 2))?;
        let earlier = state::GRID.view(device)?;
        state::GRID.allocate(device, [1..=1, 1..=1])?;
        assert_eq!((earlier.to_vec()?, state::GRID.get(device)?), (vec![0, -7, 0, 0], vec![0]));

        let mut target = device.zeros::<i32>(2)?.reshape([1, 2])?;
        state::GRID.associate(&mut target)?;
        cuf_kernel!(state::mark<<<1, 1, 0, device>>>(1, 2))?;
        assert_eq!(target.to_vec()?, [0, 12]);

        assert_eq!(
            refusal(state::GRID.allocate(device, [1..=65536, 1..=32768])),
            "cannot allocate `state::grid(1:65536, 1:32768)`: neither a bound nor the number of elements may exceed \
             2147483647; build the library with `large_arrays(true)`"
        );
        assert!(state::GRID.is_allocated(device));
        state::GRID.deallocate(device);
        assert!(!state::GRID.is_allocated(device));
        Ok(())
    });
}

/// Were storage freed under a launch, the simulator and the stand-in driver would both say so.
#[test]
fn a_launch_keeps_its_storage_while_another_thread_reallocates() {
    on_every_device(|device| {
        state::CONTESTED.allocate(device, [1..=1])?;
        thread::scope(|scope| {
            let launcher = scope.spawn(|| -> Result<()> {
                let stream = device.stream()?;
                (0..300).try_for_each(|_| cuf_kernel!(state::sweep<<<2, 8, 0, &stream>>>()))?;
                stream.synchronize()
            });
            for size in (1..40).cycle().take_while(|_| !launcher.is_finished()) {
                state::CONTESTED.allocate(device, [1..=size])?;
                assert_eq!(state::CONTESTED.get(device)?.len(), size);
            }
            launcher.join().unwrap()
        })
    });
}
