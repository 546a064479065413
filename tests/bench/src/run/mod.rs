//! The ways to run a problem, and the race between them.

pub mod cuf;
pub mod opencl;
pub mod openmp;

use std::ffi::c_void;
use std::time::{Duration, Instant};

use cuf_rt::{Array, Device};

use crate::Result;
use crate::problem::{Argument, Data, Problem, any_type};

/// An argument in a device's memory. The peers on the CPU work in it too, so that all have the same pages and alignment.
enum OnDevice {
    I32(Array<i32>),
    F32(Array<f32>),
    F64(Array<f64>),
}

impl OnDevice {
    fn arguments(device: &Device, problem: &Problem) -> Result<Vec<Self>> {
        let upload = |argument: &Argument| {
            Ok(match argument.data() {
                Data::I32(values) => Self::I32(device.upload(values)?),
                Data::F32(values) => Self::F32(device.upload(values)?),
                Data::F64(values) => Self::F64(device.upload(values)?),
            })
        };
        problem.arguments.iter().map(upload).collect()
    }

    fn address(&mut self) -> Result<*mut c_void> {
        Ok(any_type!(Self, self, array => array.as_device_ptr_mut()?.cast()))
    }

    fn read(&self) -> Result<Data> {
        Ok(any_type!(Self, self, array => array.to_vec()?.into()))
    }
}

/// A problem that is loaded and ready to run.
pub trait Runner {
    /// Runs the kernel and waits for it.
    fn run(&mut self) -> Result<()>;

    /// The present contents of the array at this position among the arguments.
    fn read(&mut self, position: usize) -> Result<Data>;

    /// The seconds of one run.
    fn time(&mut self) -> Result<f64> {
        seconds(|| self.run())
    }
}

pub fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// Runs a freshly loaded problem once, and holds every output against the reference.
pub fn check(runner: &mut dyn Runner, problem: &Problem) -> Result<()> {
    runner.run()?;
    problem.outputs().try_for_each(|(position, _)| problem.check(position, &runner.read(position)?))
}

/// The least time of each runner. They take turns, so that a busy spell of the machine does not fall on one alone.
///
/// `pause` lets the last runner's threads stop spinning before the next one starts.
pub fn race(runners: &mut [Box<dyn Runner + '_>], rounds: usize, pause: Duration) -> Result<Vec<f64>> {
    const RUNS_PER_TURN: usize = 3;
    let mut least = vec![f64::INFINITY; runners.len()];
    for _ in 0..rounds {
        for (runner, least) in runners.iter_mut().zip(&mut least) {
            std::thread::sleep(pause);
            for _ in 0..RUNS_PER_TURN {
                *least = least.min(runner.time()?);
            }
        }
    }
    Ok(least)
}

/// The simulator has one count of instructions, so the tests that use it take turns.
#[cfg(test)]
pub static SIMULATOR: std::sync::Mutex<()> = std::sync::Mutex::new(());
