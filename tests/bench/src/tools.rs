//! Runs other programs.

use std::path::Path;
use std::process::Command;

use crate::Result;

/// Runs a program in a folder, and gives what it printed on both its outputs.
pub fn run(folder: &Path, program: &str, arguments: &[&str]) -> Result<String> {
    run_with(folder, program, arguments, &[])
}

/// As [`run`], with further variables in its environment.
pub fn run_with(folder: &Path, program: &str, arguments: &[&str], variables: &[(&str, &str)]) -> Result<String> {
    let output = Command::new(program).args(arguments).envs(variables.iter().copied()).current_dir(folder).output();
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(said) } else { Err(format!("{program} failed:\n{said}").into()) }
}

/// The line in which a program on PATH gives its version.
pub fn version(program: &str) -> Result<String> {
    let said = run(Path::new("."), program, &["--version"]).map_err(|_| format!("{program} is not on PATH"))?;
    let line = said.lines().find(|line| line.contains("release")).or(said.lines().next());
    Ok(line.unwrap_or_default().to_owned())
}
