//! Compiles the random programs that also run on the `cpu` device, whose code has to be linked.

mod generator;

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=generator");
    println!("cargo::rerun-if-env-changed=CUF_CPU_PROGRAMS");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let programs: Vec<_> = generator::seeds("CUF_CPU_PROGRAMS", 0..12).map(generator::program).collect();
    fs::write(out_dir.join("programs.cuf"), generator::file(&programs)).unwrap();
    cuf_build::Build::new().file(out_dir.join("programs.cuf")).cargo_warnings(false).compile("programs");
    let entry = |&generator::Program { seed, .. }| {
        format!("({seed}, |config, a, b| kernels::p{seed}::run::launch(config, a, b)),\n")
    };
    fs::write(out_dir.join("table.rs"), format!("&[\n{}]", programs.iter().map(entry).collect::<String>())).unwrap();
}
