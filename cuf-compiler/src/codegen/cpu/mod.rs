//! The CPU target: native code behind [`cuf_abi::native`], in one variant for each instruction set.

mod block;
mod machine;
mod target;
mod warp;

use cuf_abi::native::InstructionSet;

use super::emit::{Unit, join, quoted};
use super::{Compiler, workers};
use crate::llvm::{Job, Product};
use crate::source::Diagnostic;
use block::Scratch;
use machine::Machine;

/// The emitter has vectorised already. What is left is to unroll short loops, so that local arrays become registers.
const PASSES: &str = "default<O2>";

/// For the variant that hardly any processor falls back to.
const QUICK_PASSES: &str = "function(sroa,early-cse,simplifycfg)";

fn symbol(compiler: &Compiler, needs: InstructionSet, kernel: usize) -> String {
    format!("{}.{needs:?}.{kernel}", compiler.settings.table_symbol)
}

pub fn objects(compiler: &Compiler) -> Result<Vec<Vec<u8>>, Diagnostic> {
    let Compiler { program, settings, .. } = compiler;
    let (triple, machines) = machine::for_triple(&settings.host_triple);
    let compile = |text: &str, machine: &Machine| {
        let Machine { processor, features, is_fallback, .. } = *machine;
        let (passes, level) = if is_fallback { (QUICK_PASSES, 0) } else { (PASSES, 2) };
        compiler.compile(&Job { text, triple: &triple, processor, features, passes, level, product: Product::Object })
    };

    let pieces = compiler.pieces(|_| 0);
    let compiled = workers::each(machines.len() * pieces.len(), settings.jobs, |task| {
        let (machine, number) = (&machines[task / pieces.len()], task % pieces.len());
        let unit = Unit::new(program, machine, number);
        let write = |n| block::write(&unit, machine, program.kernels[n], &symbol(compiler, machine.needs, n));
        let scratch: Vec<Scratch> = pieces[number].clone().map(write).collect();
        Ok((compile(&unit.finish("private unnamed_addr").0, machine)?, scratch))
    })?;
    let (mut objects, scratch): (Vec<_>, Vec<_>) = compiled.into_iter().unzip();
    let table = table(compiler, &machines, scratch.into_iter().flatten());
    objects.push(compile(&table, &machines[machines.len() - 1])?);
    Ok(objects)
}

/// The [`cuf_abi::native::Table`], given what each kernel of each variant needs.
fn table(compiler: &Compiler, machines: &[Machine], mut scratch: impl Iterator<Item = Scratch>) -> String {
    const KERNEL: &str = "{ ptr, i64, i64, i32, i32 }";
    const VARIANT: &str = "{ ptr, ptr, i32 }";
    let count = compiler.program.kernels.len();
    let (mut text, mut variants) = (String::new(), Vec::new());
    for &Machine { needs, .. } in machines {
        let mut kernels = Vec::new();
        for (n, Scratch { block_bytes, gang_bytes, gang }) in scratch.by_ref().take(count).enumerate() {
            let (entry, spans_rows) = (quoted(symbol(compiler, needs, n).as_bytes()), u32::from(gang.spans_rows));
            text += &format!("declare hidden i32 @{entry}(ptr, ptr, i64, i64, i32)\n");
            let lanes = gang.lanes;
            kernels.push(format!(
                "{KERNEL} {{ ptr @{entry}, i64 {block_bytes}, i64 {gang_bytes}, i32 {lanes}, i32 {spans_rows} }}"
            ));
        }
        text += &format!("@{needs:?} = private constant [{count} x {KERNEL}] [{}], align 8\n", join(kernels));
        variants.push(format!("{VARIANT} {{ ptr @{needs:?}, ptr @none, i32 {} }}", needs as u32));
    }
    let (symbol, length) = (quoted(compiler.settings.table_symbol.as_bytes()), variants.len());
    text += "@none = private constant i64 0, align 8\n";
    text += &format!("@variants = private constant [{length} x {VARIANT}] [{}], align 8\n", join(variants));
    text + &format!(
        "@{symbol} = constant {{ ptr, i32, i32, i32 }} {{ ptr @variants, i32 {length}, i32 {count}, i32 0 }}\n"
    )
}
