//! The CPU target: native code behind [`cuf_abi::native`], in one variant for each instruction set.

mod block;
mod machine;
mod target;
mod warp;

use super::emit::{Program, Unit, join, quoted};
use super::{Compiler, workers};
use crate::llvm::{Job, Product};
use crate::source::Diagnostic;
use block::Scratch;
use machine::Machine;

/// The emitter has vectorised already. What is left is to unroll short loops, so that local arrays become registers.
const PASSES: &str = "default<O2>";

/// For the variant that hardly any processor falls back to.
const QUICK_PASSES: &str = "function(sroa,early-cse,simplifycfg)";

/// Host procedures mostly launch kernels, so their loops are not worth unrolling.
const HOST_PASSES: &str = "function(sroa,early-cse),always-inline,\
    function(simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)";

pub fn objects(compiler: &Compiler) -> Result<Vec<Vec<u8>>, Diagnostic> {
    let Compiler { program, settings, .. } = compiler;
    let (triple, machines) = machine::for_triple(&settings.host_triple);
    let baseline = &machines[machines.len() - 1];
    let compile = |text: &str, &Machine { processor, features, .. }: &Machine, (passes, level)| {
        compiler.compile(&Job { text, triple: &triple, processor, features, passes, level, product: Product::Object })
    };

    let (kernels, hosts) = (compiler.pieces(&program.kernels, |_| 0), compiler.pieces(&program.host_procedures, |_| 0));
    let kernel_tasks = machines.len() * kernels.len();
    let compiled = workers::each(kernel_tasks + hosts.len(), settings.jobs, |task| {
        let machine = if task < kernel_tasks { &machines[task / kernels.len()] } else { baseline };
        let (unit, mut scratch) = (Unit::new(program, machine, task), Vec::new());
        let effort = if let Some(piece) = task.checked_sub(kernel_tasks) {
            program.host_procedures[hosts[piece].clone()].iter().for_each(|&id| unit.function(id, 1));
            (HOST_PASSES, 1)
        } else {
            let piece = &program.kernels[kernels[task % kernels.len()].clone()];
            scratch.extend(piece.iter().map(|&id| block::write(&unit, machine, id)));
            if machine.is_fallback { (QUICK_PASSES, 0) } else { (PASSES, 2) }
        };
        Ok((compile(&unit.finish("private unnamed_addr").0, machine, effort)?, scratch))
    })?;
    let (mut objects, scratch): (Vec<_>, Vec<_>) = compiled.into_iter().unzip();
    objects.push(compile(&table(program, &machines, scratch.into_iter().flatten()), baseline, (QUICK_PASSES, 0))?);
    Ok(objects)
}

/// The [`cuf_abi::native::Table`], given what each kernel of each variant needs.
fn table(program: &Program, machines: &[Machine], mut scratch: impl Iterator<Item = Scratch>) -> String {
    let (mut declarations, mut arrays) = (String::new(), String::new());
    let mut array = |name: &str, ty: &str, items: Vec<String>| {
        let (length, items) = (items.len(), join(items.iter().map(|item| format!("{ty} {item}"))));
        arrays += &format!("@{name} = private constant [{length} x {ty}] [{items}], align 8\n");
        length
    };
    let mut declared = |name: String| {
        declarations += &format!("declare hidden void {name}()\n");
        name
    };

    let mut variants = Vec::new();
    for Machine { needs, .. } in machines {
        let variant = format!("{needs:?}");
        let kernel = |(&id, Scratch { block_bytes, gang_bytes, gang })| {
            let (entry, spans_rows) = (declared(program.shared_name(id, &variant)), u32::from(gang.spans_rows));
            format!("{{ ptr {entry}, i64 {block_bytes}, i64 {gang_bytes}, i32 {}, i32 {spans_rows} }}", gang.lanes)
        };
        array(&variant, "{ ptr, i64, i64, i32, i32 }", program.kernels.iter().zip(&mut scratch).map(kernel).collect());
        variants.push(format!("{{ ptr @{variant}, i32 {} }}", *needs as u32));
    }
    let procedures = program.host_procedures.iter().map(|&id| declared(program.shared_name(id, "host"))).collect();
    let (variants, procedures) = (array("variants", "{ ptr, i32 }", variants), array("procedures", "ptr", procedures));
    let counts = format!("i32 {variants}, i32 {}, i32 {procedures}", program.kernels.len());
    let table = format!("{{ ptr, ptr, i32, i32, i32 }} {{ ptr @variants, ptr @procedures, {counts} }}");
    format!("{declarations}{arrays}@{} = constant {table}, align 8\n", quoted(program.symbol.as_bytes()))
}
