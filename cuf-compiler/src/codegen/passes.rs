//! In this crate's tests, the IR is validated after every pass, so that a fault is found in the pass that makes it.

use crate::ir::{self, Function, Module};

/// Gives back what a pass has made.
pub fn after(pass: &str, module: &Module, function: Function) -> Function {
    if cfg!(test)
        && let Err(broken) = ir::validate_function(module, &function)
    {
        panic!("`{pass}` broke a rule: {}\n{}", broken.rule, ir::function_text(module, &function));
    }
    function
}

/// Runs a pass that changes a function in place.
pub fn run(pass: &str, module: &Module, mut function: Function, change: fn(&mut Function)) -> Function {
    change(&mut function);
    after(pass, module, function)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::codegen::emit::Program;
    use crate::codegen::{cpu, ptx, spirv};
    use crate::compile::{Checked, Options, check, with_large_stack};
    use crate::workers::Workers;

    fn run_every_pass(Checked { module, report, .. }: &Checked) {
        let program = Program::new(module, &report.sources, "table", &Workers::new(1)).unwrap();
        for &id in &program.kernels {
            let kernel = program.function(id);
            ptx::Entries::new(module, kernel);
            cpu::Forms::new(&program, id);
            if spirv::refusal(kernel).is_none() {
                spirv::prepare(module, kernel);
            }
        }
    }

    #[test]
    fn every_pass_keeps_the_rules() {
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests");
        let mut kernels = 0;
        for folder in ["cases/language", "cases/simt", "cases/host", "cases/fault", "kernels", "bench/suite"] {
            for entry in std::fs::read_dir(tests.join(folder)).unwrap() {
                let path = entry.unwrap().path();
                if path.extension().is_none_or(|extension| extension != "cuf") {
                    continue;
                }
                // A few need other files or settings.
                let Ok(checked) = check(&Options { files: vec![path.clone()], ..Options::default() }) else { continue };
                kernels += checked.library.kernels.len();
                let outcome = with_large_stack(|| {
                    run_every_pass(&checked);
                    Ok(())
                });
                assert!(outcome.is_ok(), "a pass fails on {}", path.display());
            }
        }
        assert!(kernels > 300, "only {kernels} kernels were compiled");
    }

    #[test]
    #[should_panic(expected = "`careless` broke a rule")]
    fn a_broken_rule_names_its_pass() {
        let kind = ir::FunctionKind::Pure { is_noinline: false };
        let function = ir::Builder::new("f".to_owned(), Default::default(), kind).function;
        run("careless", &Module::default(), function, |function| {
            let kind = ir::StatementKind::Break(ir::Label(7));
            function.body.push(ir::Statement { kind, span: function.span });
        });
    }
}
