#[test]
fn mistakes_are_refused_by_cargo_check() {
    trybuild::TestCases::new().compile_fail("fail/*/*.rs");
}

/// With a passing case, trybuild runs `cargo build`, which evaluates `const` blocks too.
#[test]
fn correct_programs_build_and_run() {
    let cases = trybuild::TestCases::new();
    cases.pass("pass/*.rs");
    cases.compile_fail("fail/*.rs");
}
