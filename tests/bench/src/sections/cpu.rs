//! The `cpu` and `opencl` devices beside OpenCL C on each runtime, and gfortran.

use std::time::Duration;

use cuf_rt::Device;

use super::{Skipped, checked};
use crate::run::cuf::{Loaded, guarded, unchecked, unproved_on_cpu};
use crate::run::{opencl, openmp, race};
use crate::suite::{Benchmark, Size};
use crate::table::{Kind, Table};
use crate::{Result, tools};

const ROUNDS: usize = 8;
const PAUSE: Duration = Duration::from_millis(15);

pub fn run(kernels: &[&Benchmark]) -> Result<()> {
    let device = Device::cpu()?;
    println!("- cuf: {device}");
    let runtimes = opencl::runtimes().unwrap_or_else(|error| {
        println!("- OpenCL: {}", Skipped::because(error));
        Vec::new()
    });
    runtimes.iter().for_each(|runtime| println!("- {}: {}", runtime.name, runtime.description));
    let devices: Vec<Device> = (0..).map_while(|ordinal| Device::opencl(ordinal).ok()).collect();
    let on_runtime = |(number, runtime): (usize, &opencl::Runtime)| {
        Some((number, devices.iter().find(|device| device.properties().name == runtime.device_name)?))
    };
    let through_opencl: Vec<_> = runtimes.iter().enumerate().filter_map(on_runtime).collect();
    if !cfg!(feature = "opencl") {
        println!("- the `opencl` device: {}", Skipped::because("run it with `--features opencl`"));
    }
    let fortran = match tools::version("gfortran") {
        Ok(version) => {
            println!("- gfortran: {version}, {}", openmp::FLAGS.join(" "));
            Some(openmp::Twins::compile()?)
        }
        Err(error) => {
            println!("- gfortran: {}", Skipped::because(error));
            None
        }
    };

    let mut table = Table::new("milliseconds");
    let peers = runtimes.iter().map(|runtime| runtime.name.as_str()).chain(fortran.as_ref().map(|_| "gfortran"));
    for name in ["guarded", "unchecked", "unproved"].into_iter().chain(peers) {
        table.column(name, Kind::Figure(2));
    }
    table.column("guarded / best OpenCL", Kind::Ratio).column("guarded / gfortran", Kind::Ratio);
    table.column("unproved / guarded", Kind::Ratio);
    for &(number, _) in &through_opencl {
        table.column(format!("`opencl` / {}", runtimes[number].name), Kind::Ratio);
    }

    let unproved = unproved_on_cpu()?;
    for benchmark in kernels {
        let (name, problem) = (benchmark.name, &benchmark.problem(Size::Cpu));
        let mut runners = Vec::new();
        for library in [guarded::LIBRARY, unchecked::LIBRARY, unproved] {
            runners.push(checked(library.name, benchmark, problem, Loaded::new(&device, library, name, problem))?);
        }
        for runtime in &runtimes {
            runners.push(checked(&runtime.name, benchmark, problem, runtime.load(name, problem))?);
        }
        if let Some(twins) = &fortran {
            runners.push(checked("gfortran", benchmark, problem, twins.load(name, problem))?);
        }
        let shown = runners.len();
        for (_, device) in &through_opencl {
            runners.push(checked("opencl", benchmark, problem, Loaded::new(device, guarded::LIBRARY, name, problem))?);
        }
        let times = race(&mut runners, ROUNDS, PAUSE)?;
        let (times, ours) = times.split_at(shown);
        let (opencl, gfortran) = times[3..].split_at(runtimes.len());
        let ratios = [opencl, gfortran].map(|peers| times[0] / peers.iter().copied().fold(f64::NAN, f64::min));
        let over_twins = through_opencl.iter().zip(ours).map(|(&(number, _), ours)| ours / opencl[number]);
        table.row(
            name,
            times.iter().map(|seconds| seconds * 1e3).chain(ratios).chain([times[2] / times[0]]).chain(over_twins),
        );
    }
    println!("\n{table}");
    Ok(())
}
