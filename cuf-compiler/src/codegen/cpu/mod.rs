//! The CPU target: native code behind [`cuf_abi::native`], in one variant for each instruction set.

mod block;
mod machine;
mod plan;
mod target;
mod warp;

pub use machine::passes_structures;
pub use target::saturating_conversion;
pub use warp::shuffle_sources;

use std::collections::BTreeSet;
use std::ops::Range;

use super::analysis::contains;
use super::divergence::{InStep, schedule_lanes};
use super::emit::{Prepared, Program, Unit, join, quoted};
use super::passes;
use super::prove::{Device, prove};
use super::{Compiler, Processors};
use crate::arena::Id;
use crate::ir::{CVariable, Callee, Function, FunctionKind, StatementKind};
use crate::llvm::{Job, Product};
use crate::source::Diagnostic;
use block::Scratch;
use machine::{ComplexResults, Machine};

/// The emitter has vectorised already. What is left is to unroll short loops, so that local arrays become registers.
const PASSES: &str = "function(sroa,early-cse,simplifycfg),always-inline,\
    function(instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm,loop-rotate,licm),\
    loop(indvars,loop-deletion,loop-unroll-full),sroa,early-cse<memssa>,jump-threading,\
    instcombine<no-verify-fixpoint>,dse,loop-mssa(licm),loop-unroll<O2>,adce,simplifycfg)";

/// For large kernels without loops. Only the loops over gangs are left to improve, and analysing those is slow.
const STRAIGHT_PASSES: &str = "function(sroa,early-cse,simplifycfg),always-inline,\
    function(instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm,loop-rotate,licm),\
    sroa,early-cse<memssa>,jump-threading,instcombine<no-verify-fixpoint>,dse,loop-mssa(licm),adce,simplifycfg)";

/// LLVM's time grows faster than a kernel does. From this many IR nodes on, masked accesses get no plain form.
const LARGE_NODES: usize = 1500;
/// From this many on, the code for launches that cannot take a shortcut is not optimised.
const HUGE_NODES: usize = 8000;

/// For the variant that hardly any processor falls back to.
const QUICK_PASSES: &str = "function(sroa,early-cse,simplifycfg)";

/// For host procedures, which mostly launch kernels, and for the launches that cannot take a shortcut.
const LIGHT_PASSES: &str = "function(sroa,early-cse),always-inline,\
    function(simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)";

/// One way to compile all the kernels.
struct Version {
    machine: Machine,
    /// Whether it is for launches whose proof holds.
    is_shortcut: bool,
    name: String,
}

/// The fastest comes first, and each shortcut leads to the next. Only the last optimised machine also gets code for
/// every launch, which the wider ones share.
fn versions(machines: &[Machine]) -> Vec<Version> {
    let version = |&machine: &Machine, is_shortcut| Version {
        machine,
        is_shortcut,
        name: format!("{:?}{}", machine.needs, if is_shortcut { "" } else { "General" }),
    };
    let (optimised, fallback) = machines.split_at(machines.iter().take_while(|machine| !machine.is_fallback).count());
    let general = optimised.last().into_iter().chain(fallback).map(|machine| version(machine, false));
    optimised.iter().map(|machine| version(machine, true)).chain(general).collect()
}

/// A kernel as the CPU's versions take it.
pub(super) struct Forms {
    proof: Prepared,
    shortcut: Prepared,
    /// Only if it differs from what every device shares.
    general: Option<Prepared>,
}

impl Forms {
    pub(super) fn new(module: &crate::ir::Module, kernel: &crate::ir::Function) -> Self {
        let schedule =
            |kernel| schedule_lanes(kernel, InStep::Warp).map(|it| passes::after("schedule_lanes", module, it));
        let proved = prove(module, kernel, Device::Cpu);
        let scheduled = schedule(&proved.kernel);
        Self {
            general: schedule(kernel).map(Prepared::new),
            shortcut: Prepared::new(scheduled.unwrap_or(proved.kernel)),
            proof: Prepared::new(proved.proof),
        }
    }
}

/// What goes into one object file.
enum Task<'a> {
    Kernels(&'a Version, Range<usize>),
    HostProcedures(Range<usize>),
    Proofs,
}

pub fn objects(compiler: &Compiler, processors: Processors) -> Result<Vec<Vec<u8>>, Diagnostic> {
    let Compiler { program, settings, .. } = compiler;
    let (triple, machines) = machine::for_triple(&settings.host_triple)?;
    let baseline = &machines[machines.len() - 1];
    let versions = match processors {
        Processors::All => versions(&machines),
        Processors::LikeThis => versions(&[*machines.iter().find(|it| it.needs.is_available()).unwrap_or(baseline)]),
        Processors::None => Vec::new(),
    };
    let complex_function = program.module.externals.iter().find(|(_, it)| it.signature.results.len() > 1);
    if let (Some((_, function)), ComplexResults::Structure) = (complex_function, baseline.complex_results) {
        let message = format!("cuf cannot take the complex result of `{}` on `{triple}`", function.symbol);
        return Err(Diagnostic::general(message).help("call a subroutine that stores the result"));
    }
    let compile = |text: &str, &Machine { processor, features, abi, .. }: &Machine, (passes, level)| {
        compiler.compile(&Job {
            text,
            triple: &triple,
            processor,
            features,
            abi,
            passes,
            level,
            product: Product::Object,
        })
    };
    let forms_of = |n: usize| Ok(Forms::new(program.module, program.function(program.kernels[n])));
    let forms = compiler.workers.each(program.kernels.len(), forms_of)?;

    let has = |nodes: usize, n: usize| program.function(program.kernels[n]).nodes.len() >= nodes;
    let is_large_and_straight = |n| has(LARGE_NODES, n) && !has_loops(program, program.kernels[n]);
    let pieces = compiler.pieces(&program.kernels, |n| u32::from(has(LARGE_NODES, n)) + u32::from(has(HUGE_NODES, n)));
    let kernels =
        versions.iter().flat_map(|version| pieces.iter().map(move |piece| Task::Kernels(version, piece.clone())));
    let hosts = compiler.pieces(&program.host_procedures, |_| 0).into_iter().map(Task::HostProcedures);
    let tasks: Vec<Task> = kernels.chain(hosts).chain((!program.kernels.is_empty()).then_some(Task::Proofs)).collect();
    let compiled = compiler.workers.each(tasks.len(), |number| {
        let machine = &match &tasks[number] {
            Task::Kernels(Version { machine, .. }, piece) if has(LARGE_NODES, piece.start) => {
                Machine { masks_are_free: machine.has_masks, ..*machine }
            }
            Task::Kernels(version, _) => version.machine,
            _ => *baseline,
        };
        let (unit, mut scratch) = (Unit::new(program, machine, number), Vec::new());
        let effort = match &tasks[number] {
            Task::Kernels(Version { is_shortcut, name, .. }, piece) => {
                for (n, &id) in piece.clone().zip(&program.kernels[piece.clone()]) {
                    let general = forms[n].general.as_ref().unwrap_or(&program.functions[id.index()]);
                    let kernel = if *is_shortcut { &forms[n].shortcut } else { general };
                    scratch.push(block::write(&unit, kernel, machine, *is_shortcut, &program.shared_name(id, name)));
                }
                match (is_shortcut, machine.is_fallback || has(HUGE_NODES, piece.start)) {
                    (true, _) if piece.clone().all(is_large_and_straight) => (STRAIGHT_PASSES, 2),
                    (true, _) => (PASSES, 2),
                    (false, false) => (LIGHT_PASSES, 1),
                    (false, true) => (QUICK_PASSES, 0),
                }
            }
            Task::HostProcedures(piece) => {
                unit.export(&program.host_procedures[piece.clone()]);
                program.host_procedures[piece.clone()].iter().for_each(|&id| unit.function(id, 1));
                (LIGHT_PASSES, 1)
            }
            Task::Proofs => {
                for (&id, Forms { proof, .. }) in program.kernels.iter().zip(&forms) {
                    block::write_proof(&unit, proof, &program.shared_name(id, "proof"));
                }
                for (&id, entries) in program.kernels.iter().zip(&compiler.entries) {
                    for (number, shortcut) in entries.shortcuts.iter().enumerate() {
                        block::write_proof(
                            &unit,
                            &shortcut.proof,
                            &program.shared_name(id, &format!("gpu_proof{number}")),
                        );
                    }
                }
                (QUICK_PASSES, 0)
            }
        };
        Ok((compile(&unit.finish("private unnamed_addr").0, machine, effort)?, scratch))
    })?;
    let (mut objects, mut kernel_needs, mut host_stack_bytes) = (Vec::new(), Vec::new(), 0);
    for (task, (object, scratch)) in tasks.iter().zip(compiled) {
        let stack_bytes = stack_bytes(&object.warnings);
        if !matches!(task, Task::Kernels(..)) {
            host_stack_bytes = host_stack_bytes.max(stack_bytes);
        }
        kernel_needs.extend(scratch.into_iter().map(|scratch| (scratch, stack_bytes)));
        objects.push(object.product);
    }
    let table = table(compiler, &versions, kernel_needs.into_iter(), host_stack_bytes);
    objects.push(compile(&table, baseline, (QUICK_PASSES, 0))?.product);
    Ok(objects)
}

/// The frames of all the functions in an object, which no chain of calls without recursion can exceed. Only LLVM knows
/// them, spills included, and it reports each as "stack frame size (N) exceeds limit (0)".
fn stack_bytes(warnings: &str) -> u64 {
    let sizes = warnings.split("stack frame size (").skip(1);
    sizes.filter_map(|rest| rest.split_once(')')?.0.parse::<u64>().ok()).sum()
}

/// Whether there is a loop in the function, or in one that is inlined into it.
fn has_loops(program: &Program, id: Id<Function>) -> bool {
    contains(&program.function(id).body, &|statement| match statement.kind {
        StatementKind::Loop { .. } | StatementKind::Count { .. } => true,
        StatementKind::Call { callee: Callee::Function(function), .. } => {
            matches!(program.function(function).kind, FunctionKind::Pure { is_noinline: false })
                && has_loops(program, function)
        }
        _ => false,
    })
}

/// The [`cuf_abi::native::Table`], given the scratch and the stack that each kernel of each version needs.
fn table(
    compiler: &Compiler,
    versions: &[Version],
    mut needs: impl Iterator<Item = (Scratch, u64)>,
    host_stack_bytes: u64,
) -> String {
    const KERNEL: &str = "{ ptr, i64, i64, i64, i32, i32, ptr }";
    const SHORTCUT: &str = "{ ptr, ptr, i32 }";
    let program = &compiler.program;
    let (mut functions, mut text) = (BTreeSet::new(), String::new());
    let mut array = |name: &str, ty: &str, items: Vec<String>| {
        let (length, items) = (items.len(), join(items.iter().map(|item| format!("{ty} {item}"))));
        text += &format!("@table.{name} = private constant [{length} x {ty}] [{items}], align 8\n");
        length
    };
    let mut function = |id, version: &str| {
        let name = program.shared_name(id, version);
        functions.insert(name.clone());
        name
    };

    for (position, Version { name, is_shortcut, .. }) in versions.iter().enumerate() {
        let (mut kernels, mut shortcuts) = (Vec::new(), Vec::new());
        for (n, (&id, (Scratch { block_bytes, gang_bytes, gang, is_full }, stack_bytes))) in
            program.kernels.iter().zip(&mut needs).enumerate()
        {
            let mut shortcut = "null".to_owned();
            if *is_shortcut {
                let otherwise =
                    format!("getelementptr ({KERNEL}, ptr @table.{}, i32 {n})", versions[position + 1].name);
                let ragged_from = match &versions[position + 1] {
                    _ if is_full => u32::MAX,
                    next if next.is_shortcut => next.machine.lanes + 1,
                    _ => 1,
                };
                let proof = function(id, "proof");
                shortcuts.push(format!("{{ ptr {proof}, ptr {otherwise}, i32 {} }}", ragged_from as i32));
                shortcut = format!("getelementptr ({SHORTCUT}, ptr @table.{name}Shortcuts, i32 {n})");
            }
            let (entry, lanes, spans_rows) = (function(id, name), gang.lanes, u32::from(gang.spans_rows));
            let sizes =
                format!("i64 {block_bytes}, i64 {gang_bytes}, i64 {stack_bytes}, i32 {lanes}, i32 {spans_rows}");
            kernels.push(format!("{{ ptr {entry}, {sizes}, ptr {shortcut} }}"));
        }
        array(name, KERNEL, kernels);
        array(&format!("{name}Shortcuts"), SHORTCUT, shortcuts);
    }
    let mut gpu_proofs = Vec::new();
    for (n, (&id, entries)) in program.kernels.iter().zip(&compiler.entries).enumerate() {
        let proofs = (0..entries.shortcuts.len()).map(|number| function(id, &format!("gpu_proof{number}")));
        let count = array(&format!("gpu_proofs{n}"), "ptr", proofs.collect());
        gpu_proofs.push(format!("{{ ptr @table.gpu_proofs{n}, i32 {count} }}"));
    }
    array("gpu_proofs", "{ ptr, i32 }", gpu_proofs);
    let firsts = versions.chunk_by(|a, b| a.machine.needs == b.machine.needs).map(|same| &same[0]);
    let variants =
        firsts.map(|version| format!("{{ ptr @table.{}, i32 {} }}", version.name, version.machine.needs as u32));
    let procedures = program.module.entries.iter().map(|&id| function(id, "host")).collect();
    let (variants, procedures) =
        (array("variants", "{ ptr, i32 }", variants.collect()), array("procedures", "ptr", procedures));
    let mut c_variables = Vec::new();
    for CVariable { symbol, numbers, .. } in &program.module.c_variables {
        c_variables
            .extend(numbers.iter().map(|number| format!("{{ ptr @{}, i64 {number} }}", quoted(symbol.as_bytes()))));
    }
    let c_variables = array("c_variables", "{ ptr, i64 }", c_variables);
    let mut rivals = Vec::new();
    for (number, symbol) in program.module.rivals.iter().enumerate() {
        rivals.push(format!(
            "{{ ptr @{}, ptr @table.rival{number}, i64 {} }}",
            quoted(symbol.as_bytes()),
            symbol.len()
        ));
    }
    let rivals = array("rivals", "{ ptr, ptr, i64 }", rivals);
    for (number, symbol) in program.module.rivals.iter().enumerate() {
        let (length, symbol) = (symbol.len(), quoted(symbol.as_bytes()));
        text += &format!("@{symbol} = extern_weak global i8\n");
        text += &format!("@table.rival{number} = private constant [{length} x i8] c{symbol}\n");
    }
    let kernels = program.kernels.len();
    let counts = format!(
        "i64 {host_stack_bytes}, i32 {variants}, i32 {kernels}, i32 {procedures}, i32 {c_variables}, i32 {rivals}"
    );
    let table = format!(
        "{{ ptr, ptr, ptr, ptr, ptr, i64, i32, i32, i32, i32, i32 }} \
         {{ ptr @table.variants, ptr @table.procedures, ptr @table.gpu_proofs, ptr @table.c_variables, \
         ptr @table.rivals, {counts} }}"
    );
    text.extend(program.module.c_variables.iter().map(c_variable));
    text.extend(functions.iter().map(|name| format!("declare hidden void {name}()\n")));
    text + &format!("@{} = constant {table}, align 8\n", quoted(program.symbol.as_bytes()))
}

/// A definition in C takes the place of this one.
fn c_variable(CVariable { symbol, bytes, initial, .. }: &CVariable) -> String {
    let (linkage, contents) = match initial[..] {
        [] => ("common", "zeroinitializer".to_owned()),
        _ => ("weak", format!("c{}", quoted(&Vec::from_iter(initial.iter().copied().cycle().take(*bytes as usize))))),
    };
    format!("@{} = {linkage} global [{bytes} x i8] {contents}, align 16\n", quoted(symbol.as_bytes()))
}
