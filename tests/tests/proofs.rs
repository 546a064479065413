//! A launch drops the guards that it can prove. It must still fault exactly where the code with all its guards does.

use cuf_rt::__private::{Argument, Library, Loaded, launch};
use cuf_rt::{Array, Device, ErrorKind, LaunchConfig, cuf_kernel};

mod kernels {
    cuf_rt::include_kernels!("proofs");
    pub static COMPILED: &super::Library = &__cuf::LIBRARY;
}

/// The PTX without the proofs, which are native code.
fn unproved() -> &'static Library {
    Box::leak(Box::new(Library { native: None, loaded: Loaded::new(), ..*kernels::COMPILED }))
}

fn launch_by_name(
    library: &'static Library,
    name: &str,
    [n, p, q]: [i32; 3],
    a: &mut Array<i32>,
) -> cuf_rt::Result<()> {
    let index = library.kernels.iter().position(|kernel| kernel.rules.name == name).unwrap();
    let arguments = [Argument::value(&n), Argument::value(&p), Argument::value(&q), Argument::output(a)];
    // SAFETY: every kernel here has these dummies, and guards.
    unsafe { launch(library, index, LaunchConfig::new(2, 32), &arguments) }
}

const NUMBERS: [i32; 14] = [i32::MIN, -1, 0, 1, 2, 3, 17, 31, 32, 33, 63, 64, 1 << 30, i32::MAX];

macro_rules! agree {
    ($($kernel:ident)*) => {$(
        #[test]
        fn $kernel() {
            let devices = [Device::cpu().unwrap(), Device::sim().unwrap()];
            let (unproved, mut outcomes) = (unproved(), [0; 2]);
            for (n, p, q) in [32, 64].into_iter().flat_map(|n| NUMBERS.map(|p| NUMBERS.map(|q| (n, p, q)))).flatten() {
                let [cpu, sim] = devices.each_ref().map(|device| {
                    let mut a = device.zeros::<i32>(n as usize).unwrap();
                    let launch = cuf_kernel!(kernels::proofs::$kernel<<<2, 32>>>(n, p, q, &mut a));
                    launch.and_then(|()| a.to_vec()).map_err(|error| error.kind())
                });
                let mut a = devices[1].zeros::<i32>(n as usize).unwrap();
                let launch = launch_by_name(unproved, concat!("proofs::", stringify!($kernel)), [n, p, q], &mut a);
                let right = launch.and_then(|()| a.to_vec()).map_err(|error| error.kind());
                assert_eq!([&cpu, &sim], [&right; 2], "n = {n}, p = {p}, q = {q}");
                outcomes[usize::from(cpu == Err(ErrorKind::Fault))] += 1;
            }
            assert!(!outcomes.contains(&0), "some launches should fault, and some should not");
        }
    )*};
}

agree!(neighbours scaled wide tiles strides periodic clamped);
