//! Many launches from many threads leak nothing, and a launch does not allocate. Memory is counted for the whole
//! process, so this is one test.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use cuf_rt::{Device, DeviceKind, Event, Result, cuf_kernel};
use kernels::basic;

mod kernels {
    cuf_rt::include_kernels!("runtime");
}

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const THREADS: usize = 8;
const BATCH: i32 = 125;

/// Launches on two streams in turn, with short-lived arrays, events and graphs.
fn batch(device: &Device, all_hold_streams: Option<&Barrier>) -> Result<()> {
    let (stream, x, mut y) = (device.stream()?, device.upload(&[1, 2])?, device.zeros::<i32>(2)?);
    for round in 1..BATCH {
        if round % 8 == 0 {
            cuf_kernel!(basic::add<<<2, 1, 0, &stream>>>(2, 1, &x, &mut y))?;
        } else {
            cuf_kernel!(basic::add<<<2, 1>>>(2, 1, &x, &mut y))?;
        }
    }
    let graph = device.record(|| cuf_kernel!(basic::add<<<2, 1>>>(2, 1, &x, &mut y)))?;
    graph.replay()?;
    Event::record(&stream)?.synchronize()?;
    assert_eq!(y.to_vec()?, [BATCH, 2 * BATCH]);
    all_hold_streams.map(Barrier::wait);
    Ok(())
}

/// Streams are kept for reuse, so the first batch of each round has as many alive as there will ever be.
fn round(device: &Device, batches: usize) {
    let barrier = Barrier::new(THREADS);
    let work = || (0..batches).for_each(|number| batch(device, (number == 0).then_some(&barrier)).unwrap());
    thread::scope(|scope| [(); THREADS].map(|()| scope.spawn(work)).into_iter().for_each(|t| t.join().unwrap()));
}

#[test]
fn launches_leave_nothing_behind() -> Result<()> {
    for device in cuf_tests::devices() {
        let is_stand_in = device.kind() == DeviceKind::Cuda && std::env::var_os("CUF_STAND_IN").is_some();
        let driver = is_stand_in.then(stand_in_driver::Control::open);
        let count = |what| driver.as_ref().map_or(0, |driver| driver.count(what));
        let held = || ["allocations", "streams", "events", "graphs", "modules"].map(count);

        // The simulator keeps a record of the last few thousand arrays freed.
        (0..5000).try_for_each(|_| device.zeros::<i8>(1).map(drop))?;
        round(&device, 2);
        let (bytes, objects) = (LIVE_BYTES.load(Relaxed), held());
        round(&device, 100_000 / THREADS / BATCH as usize);
        let grown = LIVE_BYTES.load(Relaxed).saturating_sub(bytes);
        assert_eq!(held(), objects, "on {device}");
        // One byte for each launch would be more than this.
        assert!(grown < 64_000, "{grown} bytes more on {device}");

        // The simulator does allocate. Within the stand-in it has an allocator of its own.
        if device.kind() != DeviceKind::Sim {
            let (x, mut y) = (device.zeros::<i32>(64)?, device.zeros::<i32>(64)?);
            let mut launch = || cuf_kernel!(basic::add<<<4, 16>>>(64, 1, &x, &mut y));
            cuf_kernel!(basic::put<<<1, 64>>>(1, &mut device.zeros::<i32>(1)?))?;
            launch()?;
            let before = ALLOCATIONS.get();
            (0..100).try_for_each(|_| launch())?;
            assert_eq!(ALLOCATIONS.get(), before, "on {device}");
        }
    }
    Ok(())
}
