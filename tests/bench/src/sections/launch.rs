//! What the host pays for a launch.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

use cuf_rt::{Device, Stream, cuf_kernel};

use super::Skipped;
use crate::Result;
use crate::run::cuf::{find, guarded};
use crate::run::seconds;
use crate::suite::Benchmark;
use crate::table::{Kind, Table};

/// Few enough that the driver's queue never fills, which would time the GPU instead.
const BATCH: usize = 200;
const ROUNDS: usize = 200;

struct Counting(AtomicUsize);

#[global_allocator]
static ALLOCATIONS: Counting = Counting(AtomicUsize::new(0));

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

type Launcher<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

pub fn run(_: &[&Benchmark]) -> Result<()> {
    let mut table = Table::new("an empty kernel");
    table.column("nanoseconds", Kind::Figure(0)).column("allocations", Kind::Figure(0));
    let cpu = Device::cpu()?.stream()?;
    let launchers = vec![("cpu, 1 block", through_cuf(&cpu, 1)?), ("cpu, 64 blocks", through_cuf(&cpu, 64)?)];
    measure(&mut table, &cpu, launchers)?;
    match Device::cuda(0) {
        Ok(device) => {
            let stream = device.stream()?;
            let launchers = vec![("cuda", through_cuf(&stream, 1)?), ("bare cuLaunchKernel", bare(&stream)?)];
            measure(&mut table, &stream, launchers)?;
        }
        Err(error) => println!("- cuda: {}\n", Skipped::because(error)),
    }
    println!("{table}");
    Ok(())
}

fn measure(table: &mut Table, stream: &Stream, mut launchers: Vec<(&str, Launcher)>) -> Result<()> {
    let mut results = vec![(f64::INFINITY, 0); launchers.len()];
    for round in 0..ROUNDS {
        for ((_, launch), (least, allocations)) in launchers.iter_mut().zip(&mut results) {
            let before = ALLOCATIONS.0.load(Ordering::Relaxed);
            *least = least.min(seconds(|| (0..BATCH).try_for_each(|_| launch()))?);
            // The first launch loads the kernel.
            *allocations += if round == 0 { 0 } else { ALLOCATIONS.0.load(Ordering::Relaxed) - before };
            stream.synchronize()?;
        }
    }
    for ((name, _), (least, allocations)) in launchers.iter().zip(results) {
        table.row(*name, [least * 1e9 / BATCH as f64, allocations as f64]);
    }
    Ok(())
}

fn through_cuf(stream: &Stream, blocks: u32) -> Result<Launcher<'_>> {
    let (x, y) = (stream.device().zeros::<f32>(256)?, stream.device().zeros::<f32>(256)?);
    Ok(Box::new(move || Ok(cuf_kernel!(guarded::nothing::empty<<<blocks, 256, 0, stream>>>(256, 2.0, &x, &y))?)))
}

/// Launches the same PTX on the same stream, with nothing between the caller and the driver.
fn bare(stream: &Stream) -> Result<Launcher<'static>> {
    type Handle = *mut c_void;
    type Load = unsafe extern "C" fn(*mut Handle, *const c_char) -> u32;
    type Find = unsafe extern "C" fn(*mut Handle, Handle, *const c_char) -> u32;
    type Launch =
        unsafe extern "C" fn(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut Handle, *mut Handle) -> u32;
    let check = |code: u32| if code == 0 { Ok(()) } else { Err(format!("the driver returned error {code}")) };

    let kernel = &guarded::LIBRARY.kernels[find(guarded::LIBRARY, "empty")?];
    let ptx = CString::new(guarded::LIBRARY.ptx.first().ok_or("the library has no PTX")?.text)?;
    let symbol = CString::new(kernel.symbol)?;
    let (mut module, mut function) = (null_mut(), null_mut());
    // SAFETY: `cuf-rt` keeps the driver loaded and has made its context current, and the types are those of cuda.h.
    let launch = unsafe {
        let driver = libloading::Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })?;
        check(driver.get::<Load>(b"cuModuleLoadData")?(&mut module, ptx.as_ptr()))?;
        check(driver.get::<Find>(b"cuModuleGetFunction")?(&mut function, module, symbol.as_ptr()))?;
        *driver.get::<Launch>(b"cuLaunchKernel")?
    };
    let handle = stream.with_raw(|raw| raw.handle());
    // The driver is given real addresses, as it is through cuf.
    let array = stream.device().zeros::<f32>(256)?;
    let address = array.as_device_ptr()?.addr() as u64;
    let mut values: Vec<u64> =
        kernel.parameters.iter().map(|it| if it.source.is_address() { address } else { 1 }).collect();
    let mut parameters: Vec<Handle> = values.iter_mut().map(|value| std::ptr::from_mut(value).cast()).collect();
    Ok(Box::new(move || {
        let _kept_alive = (&array, &values);
        // SAFETY: each parameter has at most 8 bytes, which the driver only reads, and the kernel uses none.
        Ok(check(unsafe { launch(function, 1, 1, 1, 256, 1, 1, 0, handle, parameters.as_mut_ptr(), null_mut()) })?)
    }))
}
