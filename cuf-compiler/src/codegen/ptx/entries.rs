//! The one or two PTX entries of a kernel, as IR.

use std::collections::BTreeSet;

use cuf_abi::PROVED_SUFFIX;

use super::loads::{join_neighbours, load_early};
use super::merge::merge_checks;

use super::wide::wanted_alignments;
use crate::codegen::Guards;
use crate::codegen::emit::Prepared;
use crate::codegen::prove::{Device, Proved, prove};
use crate::codegen::unroll::hint_unrolling;
use crate::ir::{self, Binary, Compare, Function, Op, StatementKind, Type};

/// They take the same parameters.
pub struct Entries {
    /// For every launch.
    pub general: Prepared,
    pub shortcut: Option<Shortcut>,
}

/// An entry for the launches in which the host can prove that some checks pass, and that some arrays are aligned.
pub struct Shortcut {
    pub proof: Prepared,
    pub kernel: Prepared,
}

impl Entries {
    pub fn new(module: &ir::Module, kernel: &Function) -> Self {
        let mut proved = prove(module, kernel, Device::Gpu);
        let alignments = wanted_alignments(&proved.kernel);
        for (&parameter, &align) in &alignments {
            proved.kernel.parameters[parameter as usize].align = align;
            proved.require(|b| {
                let address = b.node(Type::I64, Op::Parameter(parameter));
                let excess = b.binary_constant(Binary::And, address, i64::from(align) - 1);
                b.compare_constant(Compare::Equal, excess, 0)
            });
        }
        let Proved { proof, kernel: proved } = proved;
        let shortcut = (sites(&proved).len() < sites(kernel).len() || !alignments.is_empty()).then(|| Shortcut {
            proof: Prepared::new(proof),
            kernel: prepare(Function { symbol: format!("{}{PROVED_SUFFIX}", kernel.symbol), ..proved }),
        });
        Self { general: prepare(kernel.clone()), shortcut }
    }

    pub fn guards(&self) -> Guards {
        let fastest = self.shortcut.as_ref().map_or(&self.general, |shortcut| &shortcut.kernel);
        let [all, remaining] = [&self.general, fastest].map(|entry| BTreeSet::from_iter(sites(&entry.function)));
        Guards { proved: &all - &remaining, remaining }
    }
}

fn prepare(mut function: Function) -> Prepared {
    hint_unrolling(&mut function);
    merge_checks(&mut function);
    load_early(&mut function);
    join_neighbours(&mut function);
    Prepared::new(function)
}

/// The site of each check.
fn sites(function: &Function) -> Vec<u32> {
    let mut sites = Vec::new();
    ir::walk(&function.body, &mut |statement| {
        if let StatementKind::Check { site, .. } = statement.kind {
            sites.push(site);
        }
    });
    sites
}
