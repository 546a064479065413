//! Small files that stand for enormous programs are refused quickly.

use std::fs;

use cuf_compiler::compile::{self, Options};

fn numbered(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|number| line(number + 1, number) + "\n").collect()
}

/// The report on a kernel with this body, in a module with these declarations and procedures.
fn check(declarations: &str, procedures: &str, body: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.cuf");
    let kernel = format!("attributes(global) subroutine k(a)\nreal a(*)\n{body}\nend");
    fs::write(&path, format!("module m\n{declarations}\ncontains\n{procedures}\n{kernel}\nend")).unwrap();
    let outcome = compile::check(&Options { files: vec![path], ..Options::default() });
    outcome.map_or_else(|report| report.to_string(), |checked| checked.report.to_string())
}

#[test]
fn huge_constants_and_arrays_are_refused() {
    let cases = [
        ("integer, parameter :: p(2000000000) = 1", "`p` is a constant of more than 67108864 bytes"),
        ("real, device :: p(2000000000 * 4_8)", "`p` has 8000000000 elements, more than 32-bit offsets reach"),
        (
            "integer, parameter :: p(1) = sum(spread(1, 1, 2000000))",
            "the value of `p` must be a constant, but this has more than the limit of 262144 elements",
        ),
    ];
    for (declaration, expected) in cases {
        assert_eq!(check(declaration, "", "a(1) = p(int(a(2)))").lines().next(), Some(&*format!("error: {expected}")));
    }
}

#[test]
fn calls_that_double_forty_times_are_refused() {
    let doubling = numbered(40, |n, m| format!("attributes(device) subroutine s{n}; call s{m}; call s{m}; end"));
    let report = check("", &format!("attributes(device) subroutine s0; end\n{doubling}"), "call s40");
    assert_eq!(report.lines().next(), Some("error: `m::k` has more than 200000 statements once its calls are inlined"));
}

#[test]
fn types_that_double_forty_times_are_refused() {
    let doubling = numbered(40, |n, m| format!("type t{n}; type(t{m}) a, b; end type"));
    let report =
        check(&format!("type t0; real x(0); end type\n{doubling}"), "", "type(t40) v\ntype(t16) w\nv = v\nw = w");
    let expected = "error: `t16` has more than 100000 components, counting its parts' own";
    assert_eq!(report.lines().next(), Some(expected));
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let report = check("implicit none", "", &numbered(1_000, |n, _| format!("a(1) = x{n}")));
    assert_eq!(report.matches("error: ").count(), 200);
    assert!(report.ends_with("\nnote: 800 more errors and warnings are not shown\n\n"), "{report}");
}
