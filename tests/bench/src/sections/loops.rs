//! A dot product written as a kernel loop, beside the hand-written kernel. Both end with the number on the host.

use std::time::Duration;

use cuf_rt::{Device, cuf_kernel};

use super::{Skipped, checked};
use crate::Result;
use crate::problem::Data;
use crate::run::cuf::guarded;
use crate::run::{Runner, race};
use crate::suite::{Benchmark, Size};
use crate::table::{Kind, Table};

const ROUNDS: usize = 16;

pub fn run(kernels: &[&Benchmark]) -> Result<()> {
    let dot = kernels.iter().find(|kernel| kernel.name == "dot");
    let dot = dot.ok_or_else(|| Skipped::because("only `dot` is written as a kernel loop"))?;
    let mut devices = vec![(Device::cpu()?, Size::Cpu)];
    match Device::cuda(0) {
        Ok(gpu) => devices.push((gpu, Size::Gpu)),
        Err(error) => println!("- cuda: {}", Skipped::because(error)),
    }

    let mut table = Table::new("microseconds");
    table.column("kernel", Kind::Figure(1)).column("loop", Kind::Figure(1)).column("loop / kernel", Kind::Figure(2));
    for (device, size) in devices {
        println!("- {device}");
        let [kernel, looped] = times(dot, &device, size, ROUNDS)?;
        table.row(device.kind().to_string(), [kernel * 1e6, looped * 1e6, looped / kernel]);
    }
    println!("\n{table}");
    Ok(())
}

/// The least seconds of the kernel and of the loop, by the host's clock, over the same two arrays.
fn times(dot: &Benchmark, device: &Device, size: Size, rounds: usize) -> Result<[f64; 2]> {
    let problem = dot.problem(size);
    let (Data::F64(a), Data::F64(b)) = (problem.arguments[1].data(), problem.arguments[2].data()) else {
        return Err("`dot` should take two arrays of `real(8)`".into());
    };
    let (n, a, b) = (i32::try_from(a.len())?, device.upload(a)?, device.upload(b)?);
    let (blocks, threads) = (problem.grid[0], problem.block[0]);
    let (mut partial, mut on_host) = (device.zeros::<f64>(blocks)?, vec![0.0; blocks]);

    let kernel = Total::of(|| {
        cuf_kernel!(guarded::stream::dot<<<blocks, threads, 0, device>>>(n, &a, &b, &mut partial))?;
        partial.copy_to(&mut on_host)?;
        Ok(on_host.iter().sum())
    });
    let looped = Total::of(|| Ok(guarded::loops::dot_loop(device, n, &a, &b)?));
    let mut runners = [checked("kernel", dot, &problem, Ok(kernel))?, checked("loop", dot, &problem, Ok(looped))?];
    let least = race(&mut runners, rounds, Duration::ZERO)?;
    Ok([least[0], least[1]])
}

/// Work whose one output is a number on the host.
struct Total<F> {
    work: F,
    last: f64,
}

impl<F: FnMut() -> Result<f64>> Total<F> {
    fn of(work: F) -> Self {
        Self { work, last: f64::NAN }
    }
}

impl<F: FnMut() -> Result<f64>> Runner for Total<F> {
    fn run(&mut self) -> Result<()> {
        (self.work)().map(|total| self.last = total)
    }

    fn read(&mut self, _: usize) -> Result<Data> {
        Ok(vec![self.last].into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loop_and_the_kernel_give_the_reference_answer() {
        let dot = crate::suite::SUITE.iter().find(|kernel| kernel.name == "dot").unwrap();
        for device in [Device::cpu().unwrap(), Device::sim().unwrap()] {
            times(dot, &device, Size::Simulator, 0).unwrap();
        }
    }
}
