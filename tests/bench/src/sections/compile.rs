//! The compiler's own time and memory. It runs as a build script does, and makes PTX, native code and stubs.

use std::fmt::Write;
use std::path::Path;

use super::Skipped;
use crate::run::seconds;
use crate::suite::{Benchmark, CUDA_C, CUDA_FORTRAN, SUITE};
use crate::table::{Kind, Table};
use crate::{Result, tools};

const COMPILER: &str = env!("BUILD_SCRIPT");
/// What Cargo tells a build script under `cargo build`.
const DEVELOPMENT: [(&str, &str); 1] = [("OPT_LEVEL", "0")];

/// The seconds and the peak megabytes that a source takes.
fn compile(source: &str) -> Result<[f64; 2]> {
    compile_in(tempfile::tempdir()?.path(), source)
}

/// The folder keeps what an earlier build has left in it.
fn compile_in(folder: &Path, source: &str) -> Result<[f64; 2]> {
    if !Path::new(COMPILER).exists() || tools::version("rustc").is_err() {
        return Err(Skipped::because("this needs the Rust toolchain and the folder in which Cargo built it").into());
    }
    std::fs::write(folder.join("source.cuf"), source)?;
    let mut said = String::new();
    let seconds =
        seconds(|| tools::run_with(folder, COMPILER, &["source.cuf", "."], &DEVELOPMENT).map(|text| said = text))?;
    let kilobytes = said.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    Ok([seconds, kilobytes.unwrap_or(f64::NAN) / 1024.0])
}

pub fn beside_nvcc(_: &[&Benchmark]) -> Result<()> {
    tools::version("nvcc").map_err(Skipped::because)?;
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("twins.cu"), CUDA_C)?;
    let nvcc =
        |mode| seconds(|| tools::run(folder.path(), "nvcc", &["-O3", "-arch=sm_90", mode, "twins.cu"]).map(drop));
    let mut least = [f64::INFINITY; 3];
    for _ in 0..3 {
        let times = [compile(CUDA_FORTRAN)?[0], nvcc("-c")?, nvcc("--ptx")?];
        least = std::array::from_fn(|n| least[n].min(times[n]));
    }
    let mut table = Table::new("seconds");
    for title in ["cuf", "nvcc -c", "nvcc --ptx"] {
        table.column(title, Kind::Figure(2));
    }
    table.column("cuf / nvcc -c", Kind::Ratio);
    table.row(format!("{} kernels", SUITE.len()), least.into_iter().chain([least[0] / least[1]]));
    println!("{table}");
    Ok(())
}

pub fn after_an_edit(_: &[&Benchmark]) -> Result<()> {
    let mut table = Table::new("seconds");
    table.column("first", Kind::Figure(2)).column("again", Kind::Figure(2)).column("again / first", Kind::Ratio);
    let programs =
        include_str!("../../suite/solvers/timing.f90").to_owned() + include_str!("../../suite/solvers/loops.cuf");
    let libraries =
        [("copies of the suite", copies(2000), "if (i <= n)"), ("the solvers' loops", programs, "rhs(i, j, k) = 0.2")];
    for (name, source, line) in libraries {
        // A new statement with a guard, early in the file, moves all the later lines and guards.
        let place = source.find(line).ok_or("the line to edit is gone")?;
        let mut edited = source.clone();
        edited.insert_str(place, "if (i == -7) error stop\n");
        let folder = tempfile::tempdir()?;
        let [first, _] = compile_in(folder.path(), &source)?;
        let [again, _] = compile_in(folder.path(), &edited)?;
        table.row(format!("{name}, {} lines", source.lines().count()), [first, again, again / first]);
    }
    println!("{table}");
    Ok(())
}

pub fn growth(_: &[&Benchmark]) -> Result<()> {
    let mut table = Table::new("source");
    table.column("lines", Kind::Figure(0)).column("seconds", Kind::Figure(1)).column("MB", Kind::Figure(0));
    table.column("ms per line", Kind::Figure(2));
    let sources = [
        ("copies of the suite", copies(2000)),
        ("copies of the suite", copies(20_000)),
        ("one kernel", long_kernel(3000)?),
    ];
    for (name, source) in sources {
        let (lines, [seconds, megabytes]) = (source.lines().count() as f64, compile(&source)?);
        table.row(name, [lines, seconds, megabytes, 1e3 * seconds / lines]);
    }
    println!("{table}");
    Ok(())
}

/// The suite over and over, under other module names, to at least this many lines.
fn copies(lines: usize) -> String {
    let copy = |number| CUDA_FORTRAN.replace("\nmodule ", &format!("\nmodule copy{number}_"));
    (0..lines.div_ceil(CUDA_FORTRAN.lines().count())).map(copy).collect()
}

/// A kernel like those that a computer algebra system writes: neighbours, arithmetic, branches and stores.
fn long_kernel(lines: usize) -> Result<String> {
    let mut text = String::from(
        "attributes(global) subroutine long(nx, ny, nv, u, v)
  integer, value :: nx, ny, nv
  real(8), intent(in) :: u(-3:nx + 4, -3:ny + 4, nv)
  real(8), intent(inout) :: v(nx, ny, nv)
  real(8) :: a, b, c
  integer :: i, j
  i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
  j = (blockIdx%y - 1) * blockDim%y + threadIdx%y
  if (i > nx .or. j > ny) return
  c = 1
",
    );
    for step in 0..lines / 5 {
        let (reach, field, weight) = (step % 4 + 1, step / 4 + 1, step + 2);
        writeln!(text, "  a = (u(i + {reach}, j, {field}) - u(i - {reach}, j, {field})) * {weight}.5d0")?;
        writeln!(text, "  b = (u(i, j + {reach}, {field}) - u(i, j - {reach}, {field})) / {weight}.0d0")?;
        writeln!(text, "  c = 0.5d0 * c + a * b - max(a, b)\n  if (c < 0) c = a * a - c")?;
        writeln!(text, "  v(i, j, {field}) = v(i, j, {field}) + c")?;
    }
    Ok(text + "end subroutine\n")
}
