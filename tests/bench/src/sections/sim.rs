//! The `sim` device, with its checks on, running our PTX and nvcc's.

use std::time::Duration;

use cuf_rt::__private::simulated_instructions;
use cuf_rt::Device;

use super::{Skipped, checked};
use crate::run::cuf::{Loaded, guarded, twins};
use crate::run::race;
use crate::suite::{Benchmark, Size};
use crate::table::{Kind, Table};
use crate::{Result, tools};

pub fn run(kernels: &[&Benchmark]) -> Result<()> {
    let device = Device::sim()?;
    let mut libraries = vec![guarded::LIBRARY];
    match tools::version("nvcc") {
        Ok(_) => libraries.push(twins(90)?),
        Err(error) => println!("- The CUDA C twins: {}\n", Skipped::because(error)),
    }

    let mut table = Table::new("million thread-instructions a second");
    for library in &libraries {
        table.column(library.name, Kind::Figure(0));
    }
    for benchmark in kernels {
        let (name, problem) = (benchmark.name, &benchmark.problem(Size::Simulator));
        let mut rates = Vec::new();
        for library in &libraries {
            let before = simulated_instructions();
            let runner = checked(library.name, benchmark, problem, Loaded::new(&device, library, name, problem))?;
            let instructions = simulated_instructions() - before;
            rates.push(instructions as f64 / race(&mut [runner], 2, Duration::ZERO)?[0] / 1e6);
        }
        table.row(name, rates);
    }
    println!("{table}");
    Ok(())
}
