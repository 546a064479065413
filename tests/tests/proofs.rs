//! The `cpu` device drops the guards that it can prove for a launch. It must still fault exactly where PTX does.

use cuf_rt::{Device, ErrorKind, cuf_kernel};

mod kernels {
    cuf_rt::include_kernels!("proofs");
}

const NUMBERS: [i32; 14] = [i32::MIN, -1, 0, 1, 2, 3, 17, 31, 32, 33, 63, 64, 1 << 30, i32::MAX];

macro_rules! agree {
    ($($kernel:ident)*) => {$(
        #[test]
        fn $kernel() {
            let devices = [Device::cpu().unwrap(), Device::sim().unwrap()];
            let mut outcomes = [0; 2];
            for (n, p, q) in [32, 64].into_iter().flat_map(|n| NUMBERS.map(|p| NUMBERS.map(|q| (n, p, q)))).flatten() {
                let [cpu, sim] = devices.each_ref().map(|device| {
                    let mut a = device.zeros::<i32>(n as usize).unwrap();
                    let launch = cuf_kernel!(kernels::proofs::$kernel<<<2, 32>>>(n, p, q, &mut a));
                    launch.and_then(|()| a.to_vec()).map_err(|error| error.kind())
                });
                assert_eq!(cpu, sim, "n = {n}, p = {p}, q = {q}");
                outcomes[usize::from(cpu == Err(ErrorKind::Fault))] += 1;
            }
            assert!(!outcomes.contains(&0), "some launches should fault, and some should not");
        }
    )*};
}

agree!(neighbours scaled wide tiles strides periodic clamped);
