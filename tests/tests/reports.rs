//! What the `sim` device says about mistakes in Fortran, word for word.

use cuf_rt::{Device, ErrorKind, cuf_kernel};

mod kernels {
    cuf_rt::include_kernels!("unchecked_mistakes");
}

/// Launches a kernel on the first 64 of 128 zeros.
macro_rules! reports {
    ($($kernel:ident<<<$grid:literal, $block:literal>>> $message:literal)*) => {$(
        #[test]
        fn $kernel() {
            let mut x = Device::sim().unwrap().zeros::<i32>(128).unwrap();
            let mut view = x.slice_mut(0..64).unwrap();
            // SAFETY: the simulator stops a kernel before it leaves its view.
            let error = unsafe { cuf_kernel!(kernels::mistakes::$kernel<<<$grid, $block>>>(&mut view)) }.unwrap_err();
            assert_eq!(format!("\n{error}").replace("unchecked_mistakes", "k"), $message);
            assert_eq!(error.kind(), ErrorKind::Fault);
            assert_eq!(x.to_vec().unwrap()[64..], [0; 64]);
        }
    )*};
}

reports! {
    no_barrier<<<1, 64>>> "
`mistakes::no_barrier`: race on shared `tile` (4 bytes at offset 128)
  kernels/k.cuf:10: thread (32, 1, 1) of block (1, 1, 1) reads it
  kernels/k.cuf:9: thread (33, 1, 1) of block (1, 1, 1) writes it
  help: put a barrier between the two, make both atomic, or give each thread its own element"

    no_atomic<<<2, 1>>> "
`mistakes::no_atomic`: race on `mistakes::total` (4 bytes at offset 0)
  kernels/k.cuf:15: thread (1, 1, 1) of block (1, 1, 1) writes it
  kernels/k.cuf:15: thread (1, 1, 1) of block (2, 1, 1) reads it
  help: a block barrier does not order different blocks: use atomics, a grid barrier, or two launches"

    unset_shared<<<1, 64>>> "
`mistakes::unset_shared`: read of shared `tile` where nothing has written
  kernels/k.cuf:28: thread (64, 1, 1) of block (1, 1, 1) reads 4 bytes at offset 252
  help: shared and local variables start with no value: assign to each element before reading it"

    unset_local<<<1, 1>>> "
`mistakes::unset_local`: read of local memory where nothing has written
  kernels/k.cuf:35: thread (1, 1, 1) of block (1, 1, 1) reads 4 bytes at offset 4
  help: shared and local variables start with no value: assign to each element before reading it"

    past_the_view<<<1, 65>>> "
`mistakes::past_the_view`: access outside `x`, which has 256 bytes
  kernels/k.cuf:40: thread (65, 1, 1) of block (1, 1, 1) writes 4 bytes at offset 256
  help: check the index, and the size of the array that the launch was given"

    barrier_in_branch<<<1, 64>>> "
`mistakes::barrier_in_branch`: threads of one block wait at different barriers
  kernels/k.cuf:47: thread (1, 1, 1) of block (1, 1, 1) waits at this barrier, with 31 other threads
  kernels/k.cuf:49: thread (33, 1, 1) of block (1, 1, 1) waits at this barrier, with 31 other threads
  help: all threads of a block that have not returned must reach the same barrier: move it out of the branch"

    never_unlocks<<<1, 2>>> "
`mistakes::never_unlocks`: deadlock
  kernels/k.cuf:54: thread (2, 1, 1) of block (1, 1, 1) loops here
  help: every thread waits for something that no thread will do: check the barriers, masks and locks at these lines"
}
