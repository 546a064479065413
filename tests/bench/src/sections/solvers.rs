//! Code in the style of real solvers, under cuf and under gfortran. Both compile the same files.

use std::fs;
use std::path::Path;

use cuf_rt::Device;
use tempfile::TempDir;

use super::Skipped;
use crate::run::openmp::FLAGS;
use crate::suite::Benchmark;
use crate::table::{Kind, Table};
use crate::{Result, tools};

const ROUNDS: usize = 3;
const TIMING: &str = include_str!("../../suite/solvers/timing.f90");
/// gfortran fuses other products, and orders a parallel sum in its own way.
const TOLERANCE: f64 = 1e-9;

struct Program {
    name: &'static str,
    source: &'static str,
    run: fn(&Device, [&str; 3]) -> cuf_rt::Result<()>,
    cases: &'static [&'static str],
}

macro_rules! program {
    ($name:ident, $library:literal, $file:literal, $cases:expr) => {{
        mod stubs {
            cuf_rt::include_kernels!($library);
        }
        let source = include_str!(concat!("../../suite/solvers/", $file));
        Program { name: $library, source, run: |device, arguments| stubs::$name(device, arguments), cases: $cases }
    }};
}

const PARALLEL: [Program; 3] = [
    program!(
        loops,
        "loops",
        "loops.cuf",
        &["time_step", "sparse_product", "lines", "riemann", "pair_forces", "wide_stencil", "rates", "diagnostics"]
    ),
    program!(flood, "flood", "flood.cuf", &["flood"]),
    program!(multigrid, "multigrid", "multigrid.cuf", &["multigrid"]),
];

const SERIAL: Program = program!(
    serial,
    "serial",
    "serial.f90",
    &["factorise", "multiply", "array_syntax", "relax", "diffuse", "particles", "sort", "chemistry"]
);

/// What a run of one case writes.
#[derive(Clone, Copy)]
struct Report {
    seconds: f64,
    checksum: f64,
}

/// A folder to build and run in.
struct Bench {
    folder: TempDir,
    /// `full` or `tiny`.
    size: &'static str,
}

impl Bench {
    fn new(size: &'static str) -> Result<Self> {
        Ok(Self { folder: tempfile::tempdir()?, size })
    }

    fn path(&self, name: &str) -> String {
        self.folder.path().join(name).to_string_lossy().into_owned()
    }

    fn report(&self) -> Result<Report> {
        let text = fs::read_to_string(self.path("report"))?;
        fs::remove_file(self.path("report"))?;
        match text.split_whitespace().map(str::parse).collect::<std::result::Result<Vec<f64>, _>>()?[..] {
            [seconds, checksum] => Ok(Report { seconds, checksum }),
            _ => Err(format!("{text:?} is not a time and a checksum").into()),
        }
    }

    fn ours(&self, program: &Program, case: &str, device: &Device) -> Result<Report> {
        (program.run)(device, [case, self.size, &self.path("report")])?;
        self.report()
    }

    /// Another device has to give the very bits that the CPU does.
    fn ours_elsewhere(&self, program: &Program, case: &str, device: &Device) -> Result<Report> {
        let wanted = self.ours(program, case, &Device::cpu()?)?.checksum;
        let report = self.ours(program, case, device)?;
        if report.checksum != wanted {
            return Err(format!("{case}: the checksum is {} on {device}, but {wanted} on cpu", report.checksum).into());
        }
        Ok(report)
    }

    /// Adds a row for each case.
    fn beside_gfortran(&self, program: &Program, rounds: usize, table: &mut Table) -> Result<()> {
        fs::write(self.path("timing.f90"), TIMING)?;
        fs::write(self.path("main.f90"), program.source.replace(", device", ""))?;
        let files = ["-ffree-line-length-none", "timing.f90", "main.f90", "-o", program.name];
        tools::run(self.folder.path(), "gfortran", &[&FLAGS[..], &files].concat())?;
        let device = Device::cpu()?;
        for &case in program.cases {
            let mut least = [f64::INFINITY; 2];
            for _ in 0..rounds {
                let ours = self.ours(program, case, &device)?;
                tools::run(Path::new("."), &self.path(program.name), &[case, self.size, &self.path("report")])?;
                let theirs = self.report()?;
                let agrees = (ours.checksum - theirs.checksum).abs() <= TOLERANCE * theirs.checksum.abs();
                if !agrees {
                    let [ours, theirs] = [ours.checksum, theirs.checksum];
                    return Err(format!("{case}: the checksum is {ours}, but {theirs} under gfortran").into());
                }
                least = [least[0].min(ours.seconds), least[1].min(theirs.seconds)];
            }
            table.row(case, [least[0] * 1e3, least[1] * 1e3, least[0] / least[1]]);
        }
        Ok(())
    }
}

fn beside_gfortran(programs: &[Program], size: &'static str, rounds: usize) -> Result<Table> {
    let bench = Bench::new(size)?;
    let mut table = Table::new("milliseconds");
    table.column("cuf", Kind::Figure(2)).column("gfortran", Kind::Figure(2)).column("cuf / gfortran", Kind::Ratio);
    for program in programs {
        bench.beside_gfortran(program, rounds, &mut table)?;
    }
    Ok(table)
}

fn print_beside_gfortran(programs: &[Program]) -> Result<()> {
    let version = tools::version("gfortran").map_err(Skipped::because)?;
    println!("- cuf: {}\n- gfortran: {version}, {}\n", Device::cpu()?, FLAGS.join(" "));
    println!("{}", beside_gfortran(programs, "full", ROUNDS)?);
    Ok(())
}

pub fn on_cpu(_: &[&Benchmark]) -> Result<()> {
    print_beside_gfortran(&PARALLEL)
}

pub fn serial(_: &[&Benchmark]) -> Result<()> {
    print_beside_gfortran(&[SERIAL])
}

pub fn on_gpu(_: &[&Benchmark]) -> Result<()> {
    let device = Device::cuda(0).map_err(Skipped::because)?;
    println!("- {device}\n\n{}", elsewhere(&device, "full")?);
    Ok(())
}

fn elsewhere(device: &Device, size: &'static str) -> Result<Table> {
    let bench = Bench::new(size)?;
    let mut table = Table::new("milliseconds");
    table.column("cuf", Kind::Figure(2));
    for program in &PARALLEL {
        for &case in program.cases {
            table.row(case, [bench.ours_elsewhere(program, case, device)?.seconds * 1e3]);
        }
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_agrees_with_gfortran() {
        if cuf_skip::tool("gfortran").is_some() {
            beside_gfortran(&PARALLEL, "tiny", 1).unwrap();
            beside_gfortran(&[SERIAL], "tiny", 1).unwrap();
        }
    }

    #[test]
    fn the_simulator_gives_the_bits_that_the_cpu_does() {
        let _turn = crate::run::SIMULATOR.lock();
        elsewhere(&Device::sim().unwrap(), "tiny").unwrap();
    }
}
