//! `cufc report`, with ptxas and without.

use std::process::Command;

const SOURCE: &str = "attributes(global) subroutine gather(n, places, x, y)
  integer, value :: n
  integer :: places(n), i
  real :: x(n), y(n)
  real, shared :: tile(64)
  i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
  if (i <= n) tile(threadIdx%x) = x(places(i))
  call syncthreads()
  if (i <= n) y(i) = tile(65 - threadIdx%x)
  if (tile(1) > 0) y(i) = 0
end subroutine
";

const GUARDS: &str = "    guards left to the launch's proof:
        k.cuf:7  `places`, `tile`
        k.cuf:9  `tile`, `y`
        k.cuf:10  `y`: must hold whatever the condition on a value in `tile` gives
    guards that the kernel tests:
        k.cuf:7  `x`: depends on a value in `places`
    the proof fails if:
        a guard that is left to it could fail, or one of those arrays is not allocated
";

fn report(has_path: bool) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cuf"), SOURCE).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cufc"));
    if !has_path {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let others = std::env::split_paths(&path).filter(|folder| !folder.join("ptxas").exists());
        command.env("PATH", std::env::join_paths(others).unwrap());
    }
    String::from_utf8(command.args(["report", "k.cuf"]).current_dir(&folder).output().unwrap().stdout).unwrap()
}

#[test]
fn it_lists_memory_and_the_lines_of_guards() {
    let advice = "For registers and spills, put ptxas on PATH: `pip install nvidia-cuda-nvcc` has it.";
    assert_eq!(
        report(false),
        format!("gather\n    shared: 256 bytes\n    local: 0 bytes declared\n{GUARDS}\n{advice}\n")
    );
}

#[test]
fn ptxas_adds_the_registers_of_both_entries() {
    if cuf_skip::tool("ptxas").is_none() {
        return;
    }
    let report = report(true);
    for start in ["    sm_90: ", "    sm_90, if the proof fails: "] {
        let (registers, rest) = report.split_once(start).unwrap().1.split_once(' ').unwrap();
        assert!((4..=255).contains(&registers.parse().unwrap()), "{report}");
        assert!(rest.starts_with("registers, 0 bytes of stack, 0 bytes spilled\n"), "{report}");
    }
    assert!(report.ends_with(GUARDS), "{report}");
}
