//! The processors that code is made for.

use std::env::consts::{ARCH, OS};

use cuf_abi::native::InstructionSet;

#[derive(Clone, Copy)]
pub struct Machine {
    pub needs: InstructionSet,
    pub processor: &'static str,
    pub features: &'static str,
    /// The threads in a gang, unless the kernel needs a whole warp or a single thread.
    pub lanes: u32,
    /// The intrinsic that picks each `i32` of a vector from any lane of another.
    pub permutation: Option<&'static str>,
    pub has_masks: bool,
    pub masks_are_free: bool,
    /// Whether it only has to be right, and quick to compile.
    pub is_fallback: bool,
    /// Windows probes the stack in its own way.
    pub probes_stack: bool,
}

const GENERIC: Machine = Machine {
    needs: InstructionSet::Baseline,
    processor: "generic",
    features: "",
    lanes: 8,
    permutation: None,
    has_masks: false,
    masks_are_free: false,
    is_fallback: false,
    probes_stack: true,
};

const X86_64: [Machine; 3] = [
    Machine {
        needs: InstructionSet::Avx512,
        processor: "x86-64-v4",
        lanes: 16,
        permutation: Some("x86.avx512.permvar.si.512"),
        has_masks: true,
        masks_are_free: true,
        ..GENERIC
    },
    // Without `fast-gather`, a masked gather becomes a branch for each lane. Its masked accesses can take twice as long.
    Machine {
        needs: InstructionSet::Avx2,
        processor: "x86-64-v3",
        features: "+fast-gather",
        permutation: Some("x86.avx2.permd"),
        has_masks: true,
        ..GENERIC
    },
    Machine { processor: "x86-64", lanes: 1, is_fallback: true, ..GENERIC },
];

/// LLVM's name for a Rust target, and its variants with the fastest first.
pub fn for_triple(triple: &str) -> (String, Vec<Machine>) {
    let triple = match (triple, OS) {
        ("", "macos") => format!("{ARCH}-apple-darwin"),
        ("", "windows") => format!("{ARCH}-pc-windows-{}", if cfg!(target_env = "gnu") { "gnu" } else { "msvc" }),
        ("", _) => format!("{ARCH}-unknown-{OS}"),
        _ => triple.to_owned(),
    };
    let machines = if triple.starts_with("x86_64") { X86_64.to_vec() } else { vec![GENERIC] };
    let probes_stack = !triple.contains("windows");
    let machines = machines.into_iter().map(|machine| Machine { probes_stack, ..machine }).collect();
    // The linker warns of an object that does not name the oldest system that it runs on.
    (triple.replace("apple-darwin", "apple-macosx11.0.0"), machines)
}
