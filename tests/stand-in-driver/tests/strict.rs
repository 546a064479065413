//! The stand-in notices the mistakes that it exists to catch.

use libloading::Library;

/// Calls an entry point with each argument as a machine word, as the C conventions of 64-bit targets allow.
macro_rules! call {
    ($library:ident.$name:ident($($argument:expr),*)) => {{
        // SAFETY: the arguments are those of `cuda.h`, and each pointer is to a live place.
        unsafe {
            let entry = $library.get::<unsafe extern "C" fn($(call!(@word $argument)),*) -> i32>(stringify!($name).as_bytes());
            entry.unwrap()($($argument as usize),*)
        }
    }};
    (@word $argument:expr) => { usize };
}

#[test]
#[cfg(target_pointer_width = "64")]
fn it_is_as_strict_as_the_header() {
    // SAFETY: the stand-in runs no code when it is loaded.
    let cuda = &unsafe { Library::new(stand_in_driver::path()) }.unwrap();
    let [mut context, mut memory, mut stream, mut module, mut function] = [0usize; 5];
    assert_eq!(call!(cuda.cuMemAlloc_v2(&raw mut memory, 4)), 3, "before cuInit");
    assert_eq!(call!(cuda.cuInit(0)), 0);
    assert_eq!(call!(cuda.cuDevicePrimaryCtxRetain(&raw mut context, 0)), 0);
    assert_eq!(call!(cuda.cuMemAlloc_v2(&raw mut memory, 4)), 201, "retaining does not make a context current");
    assert_eq!(call!(cuda.cuCtxSetCurrent(context)), 0);
    assert_eq!(call!(cuda.cuMemAlloc_v2(&raw mut memory, 0)), 1, "no bytes");
    assert_eq!(call!(cuda.cuMemAlloc_v2(&raw mut memory, 4)), 0);
    let elsewhere = std::thread::scope(|scope| scope.spawn(|| call!(cuda.cuMemFree_v2(memory))).join());
    assert_eq!(elsewhere.unwrap(), 201, "another thread");

    let mut word = 0u32;
    assert_eq!(call!(cuda.cuStreamCreate(&raw mut stream, 1)), 0);
    assert_eq!(call!(cuda.cuMemsetD8Async(memory, 7, 4, stream)), 0);
    assert_eq!((call!(cuda.cuMemcpyDtoH_v2(&raw mut word, memory, 4)), word), (0, 0xA5A5_A5A5), "nothing has waited");
    assert_eq!(call!(cuda.cuMemFree_v2(memory)), 1, "still in use");
    assert_eq!(call!(cuda.cuStreamSynchronize(stream)), 0);
    assert_eq!((call!(cuda.cuMemcpyDtoH_v2(&raw mut word, memory, 4)), word), (0, 0x0707_0707));
    assert_eq!(call!(cuda.cuMemcpyDtoH_v2(&raw mut word, memory + 1, 4)), 1, "past the end");

    let ptx = c".version 7.0 .target sm_80 .address_size 64 .entry k() { trap; }";
    assert_eq!(call!(cuda.cuModuleLoadData(&raw mut module, ptx.as_ptr())), 0);
    assert_eq!(call!(cuda.cuModuleGetFunction(&raw mut function, module, c"k".as_ptr())), 0);
    // One word each is wrong for arguments on the stack of some targets, so the shape goes in a `CUlaunchConfig`.
    let config: [u64; 7] = [1 << 32 | 1, 1 << 32 | 1, 1 << 32 | 1, 49153, stream as u64, 0, 0];
    assert_eq!(call!(cuda.cuLaunchKernelEx(&raw const config, function, 0, 0)), 1, "without the opt-in");
    assert_eq!(call!(cuda.cuFuncSetAttribute(function, 8, 49153)), 0);
    assert_eq!(call!(cuda.cuLaunchKernelEx(&raw const config, function, 0, 0)), 0);
    assert_eq!([call!(cuda.cuStreamSynchronize(stream)), call!(cuda.cuMemAlloc_v2(&raw mut memory, 4))], [719; 2]);
}
