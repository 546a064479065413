//! Turns the IR into PTX, SPIR-V and native object code, through LLVM.

mod analysis;
mod cpu;
mod divergence;
mod emit;
mod passes;
mod prove;
mod ptx;
mod simplify;
mod spirv;
#[cfg(test)]
mod tests;
mod unroll;

use std::collections::BTreeSet;
use std::ops::Range;

use crate::arena::Id;
use crate::ir;
use crate::llvm::{Compiled, Job, Llvm};
use crate::source::{Diagnostic, Sources};
use crate::workers::{self, Workers};
pub use cpu::passes_structures;
use emit::Program;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The lowest `sm` to target. By default, the lowest that the code needs.
    pub arch: Option<u32>,
    pub max_registers: Option<u32>,
    /// The Rust or LLVM target of the object file; empty for this machine.
    pub host_triple: String,
    /// The name under which the object file exports its [`cuf_abi::native::Table`].
    pub table_symbol: String,
    /// The most threads to compile on.
    pub jobs: usize,
}

/// The parts of [`Code`] to make.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    pub ptx: bool,
    pub objects: bool,
    pub processors: Processors,
    pub llvm: bool,
    pub spirv: bool,
    pub whole_spirv: bool,
}

/// The processors on which the `cpu` device can run the kernels of the objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Processors {
    /// Any of the target's.
    #[default]
    All,
    /// Those with the instructions of this machine.
    LikeThis,
    /// None: the objects have host procedures and proofs alone.
    None,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// From the lowest `sm` up. A device loads the last one that it can run and that its driver can read.
    pub tiers: Vec<PtxTier>,
    /// Object files, compiled side by side, that belong in one archive.
    pub objects: Vec<Vec<u8>>,
    /// The optimised LLVM modules from which the PTX is made, one after another.
    pub llvm: String,
    /// For each kernel.
    pub guards: Vec<Guards>,
    /// One for each kernel.
    pub spirv: Vec<SpirvKernel>,
    /// One SPIR-V module with every kernel, or nothing if there are none.
    pub whole_spirv: Vec<u8>,
}

#[derive(Clone, Debug)]
pub enum SpirvKernel {
    Module(Vec<u8>),
    /// What the kernel does that OpenCL cannot, to follow its name in a message.
    Refused(&'static str),
}

/// What becomes of a kernel's checks on a GPU, by their sites.
#[derive(Clone, Debug, Default)]
pub struct Guards {
    /// Those that a launch leaves out if its proof holds.
    pub proved: BTreeSet<u32>,
    pub remaining: BTreeSet<u32>,
}

/// One PTX module, with every kernel that fits its target.
#[derive(Clone, Debug)]
pub struct PtxTier {
    pub sm: u32,
    /// Ten times the `.version`.
    pub version: u32,
    pub text: String,
    /// Its kernels, as positions among the IR's kernels.
    pub kernels: Vec<usize>,
    /// Whether the next tier has the same `sm`, and adds the kernels that need a newer driver.
    pub is_for_old_drivers: bool,
}

/// The result does not depend on [`Settings::jobs`].
pub fn generate(
    module: &ir::Module,
    sources: &Sources,
    settings: &Settings,
    wanted: Wanted,
) -> Result<Code, Diagnostic> {
    let llvm = Llvm::get()?;
    workers::with_deep_stack(|| {
        let workers = Workers::new(settings.jobs);
        let program = Program::new(module, sources, &settings.table_symbol, &workers)?;
        let entries = workers
            .each(program.kernels.len(), |n| Ok(ptx::Entries::new(module, program.function(program.kernels[n]))))?;
        let compiler = Compiler { program, entries, settings, llvm, workers };
        let mut code = Code { guards: compiler.entries.iter().map(ptx::Entries::guards).collect(), ..Code::default() };
        if wanted.llvm {
            code.llvm = ptx::optimised_text(&compiler)?;
        }
        (code.tiers, code.objects) = compiler.workers.both(
            || if wanted.ptx { ptx::tiers(&compiler) } else { Ok(Vec::new()) },
            || if wanted.objects { cpu::objects(&compiler, wanted.processors) } else { Ok(Vec::new()) },
        )?;
        if wanted.spirv {
            code.spirv = spirv::kernels(&compiler)?;
        }
        if wanted.whole_spirv {
            code.whole_spirv = spirv::whole(&compiler)?;
        }
        Ok(code)
    })
}

struct Compiler<'a> {
    program: Program<'a>,
    /// For each kernel.
    entries: Vec<ptx::Entries>,
    settings: &'a Settings,
    llvm: &'a Llvm,
    workers: Workers,
}

impl Compiler<'_> {
    /// The IR nodes that make a piece worth the fixed cost of an LLVM module.
    const PIECE_NODES: usize = 750;

    /// Cuts a list of functions into runs to compile side by side. Those of a run are alike by `class`.
    fn pieces(&self, functions: &[Id<ir::Function>], class: impl Fn(usize) -> u32) -> Vec<Range<usize>> {
        let mut pieces: Vec<Range<usize>> = Vec::new();
        let mut nodes = 0;
        for (n, &function) in functions.iter().enumerate() {
            match pieces.last_mut() {
                Some(piece) if nodes < Self::PIECE_NODES && class(piece.start) == class(n) => piece.end += 1,
                _ => {
                    nodes = 0;
                    pieces.push(n..n + 1);
                }
            }
            nodes += self.program.function(function).nodes.len();
        }
        pieces
    }

    fn compile(&self, job: &Job) -> Result<Compiled, Diagnostic> {
        self.llvm.compile(job).map_err(|message| {
            Diagnostic::general(format!("LLVM could not compile the kernels for `{}`", job.triple)).note(message)
        })
    }
}
