//! The PTX target.
//!
//! Each kernel is compiled once, for the lowest GPU that has what it needs. Such text is valid for every later GPU too,
//! so a tier is just the pieces that fit it, under one header.

mod entries;
mod kernel;
mod link;
mod loads;
mod merge;
mod needs;
mod ready;
mod target;
mod unroll;

use std::ops::Range;

use super::emit::Unit;
use super::{Compiler, PtxTier, workers};
use crate::llvm::{Job, Product};
use crate::source::Diagnostic;
pub use entries::Entries;
use link::Piece;
use needs::Needs;

const GLOBAL: u32 = 1;
const SHARED: u32 = 3;
const CONSTANT: u32 = 4;

fn compile(compiler: &Compiler, product: Product) -> Result<Vec<Piece>, Diagnostic> {
    let Compiler { program, settings, .. } = compiler;
    let floor = Needs::floor(settings.arch)?;
    let needs: Vec<Needs> = program.kernels.iter().map(|&id| Needs::of(program.function(id)).max(floor)).collect();
    let pieces: Vec<Range<usize>> = compiler.pieces(&program.kernels, |n| needs[n].sm * 1000 + needs[n].version);
    workers::each(pieces.len(), settings.jobs, |number| {
        let kernels = pieces[number].clone();
        let needs = needs[kernels.start];
        let unit = Unit::new(program, &target::Gpu, number);
        kernel::declare_shared_parts(&unit);
        let entries = || compiler.entries[kernels.clone()].iter().flat_map(Entries::all);
        entries().for_each(|entry| kernel::write(&unit, entry, settings.max_registers, needs));
        // The optimiser sees the tables' contents, but the tier's header defines them.
        let (text, tables) = unit.finish("available_externally");
        let job = Job {
            text: &text,
            triple: "nvptx64-nvidia-cuda",
            processor: &format!("sm_{}", needs.sm),
            features: &format!("+ptx{}", needs.version),
            passes: "default<O3>",
            level: 3,
            product,
        };
        let text = String::from_utf8_lossy(&compiler.compile(&job)?).into_owned();
        if product == Product::Assembly {
            for entry in entries() {
                kernel::check_directives(&entry.function, settings.max_registers, needs, &text)?;
            }
        }
        Ok(Piece { needs, text, kernels, tables })
    })
}

pub fn optimised_text(compiler: &Compiler) -> Result<String, Diagnostic> {
    Ok(compile(compiler, Product::OptimisedText)?.into_iter().map(|piece| piece.text).collect())
}

pub fn tiers(compiler: &Compiler) -> Result<Vec<PtxTier>, Diagnostic> {
    let pieces = compile(compiler, Product::Assembly)?;
    // A library without kernels still has a tier, for its constants.
    let floor = Needs::floor(compiler.settings.arch)?;
    let mut targets: Vec<u32> = pieces.iter().map(|piece| piece.needs.sm).collect();
    if targets.is_empty() {
        targets.push(floor.sm);
    }
    targets.sort_unstable();
    targets.dedup();
    let tier = |sm| {
        let fitting: Vec<&Piece> = pieces.iter().filter(|piece| piece.needs.sm <= sm).collect();
        let needs = fitting.iter().fold(floor, |needs, piece| needs.max(piece.needs));
        let kernels = fitting.iter().flat_map(|piece| piece.kernels.clone()).collect();
        PtxTier { sm, version: needs.version, text: link::link(compiler.program.module, needs, &fitting), kernels }
    };
    Ok(targets.into_iter().map(tier).collect())
}
