//! The one or two PTX entries of a kernel, as IR.

use std::collections::BTreeSet;

use cuf_abi::PROVED_SUFFIX;

use super::loads::load_early;
use super::merge::merge_checks;
use super::unroll::hint_unrolling;
use crate::codegen::Guards;
use crate::codegen::emit::Prepared;
use crate::codegen::prove::{Device, Proved, prove};
use crate::ir::{self, Function, StatementKind};

/// They take the same parameters.
pub struct Entries {
    /// For every launch.
    pub general: Prepared,
    pub shortcut: Option<Shortcut>,
}

/// An entry that lacks some checks, for the launches in which the host can prove that they pass.
pub struct Shortcut {
    pub proof: Prepared,
    pub kernel: Prepared,
}

impl Entries {
    pub fn new(module: &ir::Module, kernel: &Function) -> Self {
        let Proved { proof, kernel: proved } = prove(module, kernel, Device::Gpu);
        let shortcut = (sites(&proved).len() < sites(kernel).len()).then(|| Shortcut {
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
