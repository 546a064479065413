//! A mistake in code that no kernel needs: an error for `cufc check`, and a warning where it costs a procedure.

use std::fs;
use std::process::{Command, Output};

const BESIDE_A_LAUNCH: &str = "module m
contains
  attributes(global) subroutine fill(a)
    a = 1
  end subroutine
  subroutine run(a)
    real, device :: a
    threads = 4 + 4 *
    call fill<<<1, 8>>>(a)
  end subroutine
  subroutine twice(a)
    real, device :: a
    call run(a)
  end subroutine
end module
";

fn run(arguments: &str, source: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.cuf"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cufc"));
    command.args(arguments.split_whitespace()).arg("m.cuf").current_dir(&folder).output().unwrap()
}

/// The exit status, and what was said on standard error.
fn cufc(arguments: &str, source: &str) -> (i32, String) {
    let output = run(arguments, source);
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap().trim_end().to_owned())
}

#[test]
fn a_syntax_error_in_host_code_fails_check_and_draws_a_warning_from_a_build() {
    let mistake = "expected an expression, found the end of the statement
 --> m.cuf:8:21
  |
8 |     threads = 4 + 4 *
  |                     ^";
    assert_eq!(cufc("check", BESIDE_A_LAUNCH), (1, format!("error: {mistake}")));
    let note = "  |\n  = note: `run` is left out for this mistake, and so is whatever calls it";
    assert_eq!(cufc("list", BESIDE_A_LAUNCH), (0, format!("warning: {mistake}\n{note}")));
    assert_eq!(cufc("check --only fill", BESIDE_A_LAUNCH), (0, String::new()));
}

#[test]
fn check_finds_mistakes_wherever_they_are() {
    let source = "module m
  use iso_c_binding
  implicit none
  type(absent) :: unused ! <-
contains
  attributes(device) subroutine uncalled(a)
    real :: a(2)
    a(1, 2) = 0 ! <-
  end subroutine
  subroutine host(unit)
    integer :: unit
    unit = 1
    open (unit, file='a' ! <-
    read (unit, *) unit, ! <-
    call host(1, 2) ! <-
    critical
      unit = 0
      unit = = 1 ! <-
    end critical
  contains
    subroutine inner
      unit = 'one' ! <-
    end subroutine
  end subroutine
end module
module other
  integer :: present
end module
program main
  use other, only: absent ! <-
  implicit none
  misspelt = 1 ! <-
  if (.true.) then ! <-
end program
module last
  real :: broken( ! <-
end module
";
    let (status, said) = cufc("check", source);
    let reported: Vec<usize> = said
        .lines()
        .filter_map(|line| line.trim().strip_prefix("--> m.cuf:")?.split(':').next()?.parse().ok())
        .collect();
    let marked: Vec<_> = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("<-")).map(|(at, _)| at).collect();
    assert_eq!((status, reported), (1, marked), "{said}");
}

#[test]
fn what_is_only_unsupported_or_missing_is_no_mistake() {
    let source = "subroutine solve(f, n, text)
  use mpi
  use elsewhere, only: setting
  implicit none
  external :: f
  integer :: n, status, first
  character(*) :: text
  character(n) :: copy
  real(10) :: wide
  common /state/ first
  namelist /input/ n
  call mpi_barrier(mpi_comm_world, status)
  open (newunit=status, file=text(1:n) // '.txt')
  read (status, nml=input)
  copy = adjustl(text)
  call dgemm(setting)
  call scaled(1d0)
end subroutine
subroutine scaled(x)
  real :: x
end subroutine
program main
  use cudafor
  use iso_fortran_env
  type(team_type) :: team
  type(cudaDeviceProp) :: properties
  external :: scaled
  do x = 0., 1., .5
  end do
  call solve(scaled, 2, 'ab')
  print *, properties%asyncEngineCount, cudaGraphLaunch(0, 0)
end program
";
    assert_eq!(cufc("check", source), (0, String::new()));
    assert_eq!(cufc("list", source), (0, String::new()));
}

#[test]
fn each_feature_that_only_parses_is_named_and_is_no_mistake() {
    let cases = [
        ("print *, 4_'a'", "a string of this kind"),
        ("integer :: n[*]", "a coarray"),
        ("codimension n[*]", "a coarray"),
        ("type t; real, allocatable :: c[:]; end type; type(t) :: v; v%c = 1", "a coarray"),
        ("n = m[1]", "a coarray reference"),
        ("sync all", "`sync all`"),
        ("critical; end critical", "`critical`"),
        ("change team (n); end team", "`change team`"),
        ("type t(k); integer, kind :: k = 4; end type; type(t) :: v; n = v%k", "a type parameter"),
    ];
    let procedures = cases.iter().enumerate().map(|(at, (body, _))| format!("subroutine p{at:02}(n); {body}; end\n"));
    let source = procedures.collect::<String>() + "subroutine s(n); end\n";
    assert_eq!(cufc("check", &source), (0, String::new()));

    let listed = String::from_utf8(run("list", &source).stdout).unwrap();
    let reasons: Vec<_> = listed.lines().filter_map(|line| line.trim().strip_prefix("left out: ")).collect();
    let expected: Vec<_> =
        (1..).zip(cases).map(|(line, (_, what))| format!("m.cuf:{line}: {what} is not supported")).collect();
    assert_eq!(reasons, expected);
}
