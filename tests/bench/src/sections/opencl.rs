//! The `opencl` device beside the OpenCL C twins, on each runtime.

use std::time::Duration;

use cuf_rt::Device;

use super::{Skipped, checked};
use crate::Result;
use crate::run::cuf::{Loaded, guarded, unchecked};
use crate::run::{opencl, race};
use crate::suite::{Benchmark, Size};
use crate::table::{Kind, Table};

const ROUNDS: usize = 5;
const PAUSE: Duration = Duration::from_millis(15);

pub fn run(kernels: &[&Benchmark]) -> Result<()> {
    if !cfg!(feature = "opencl") {
        return Err(Skipped::because("run it with `--features opencl`").into());
    }
    let devices: Vec<Device> = (0..).map_while(|ordinal| Device::opencl(ordinal).ok()).collect();
    for runtime in opencl::runtimes().map_err(Skipped::because)? {
        let is_same = |device: &&Device| device.properties().name == runtime.device_name;
        let Some(device) = devices.iter().find(is_same) else { continue };
        println!("- {}: {}", runtime.name, runtime.description);
        let mut table = Table::new("milliseconds");
        for name in ["guarded", "unchecked", "OpenCL C"] {
            table.column(name, Kind::Figure(2));
        }
        table.column("guarded / OpenCL C", Kind::Ratio).column("unchecked / OpenCL C", Kind::Ratio);
        for benchmark in kernels {
            let (name, problem) = (benchmark.name, &benchmark.problem(Size::Cpu));
            let mut runners = Vec::new();
            for library in [guarded::LIBRARY, unchecked::LIBRARY] {
                runners.push(checked(library.name, benchmark, problem, Loaded::new(device, library, name, problem))?);
            }
            runners.push(checked(&runtime.name, benchmark, problem, runtime.load(name, problem))?);
            let times = race(&mut runners, ROUNDS, PAUSE)?;
            table.row(name, times.iter().map(|seconds| seconds * 1e3).chain([0, 1].map(|n| times[n] / times[2])));
        }
        println!("\n{table}");
    }
    Ok(())
}
