//! The library that calls code from other compilers, where those are installed.

use std::path::Path;
use std::process::Command;
use std::{env, io};

/// Sets `cfg(external)` if everything could be compiled for the target.
pub fn compile(out_dir: &Path) {
    if env::var_os("TARGET") != env::var_os("HOST") || env::var_os("CARGO_CFG_UNIX").is_none() {
        return;
    }
    let mut objects = Vec::new();
    for (compiler, source) in [("gfortran", "callees.f90"), ("cc", "callees.c")] {
        let object = out_dir.join(format!("{source}.o"));
        let mut command = Command::new(compiler);
        command.args(["-c", "-O2", "-fPIC", "-o"]).arg(&object).arg(Path::new("external").join(source));
        match command.status() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return,
            status => assert!(status.unwrap().success(), "{compiler} could not compile {source}"),
        }
        objects.push(object);
    }
    for object in objects {
        println!("cargo::rustc-link-arg-tests={}", object.display());
    }
    cuf_build::Build::new().file("external/callers.cuf").link_externals().compile("external");
    cuf_build::Build::new().files(["external/whole.cuf", "external/total.c", "external/doubled.cpp"]).compile("whole");
    let mut build = cuf_build::Build::new();
    build.file("external/rivals.cuf").link_externals().compile("unaware");
    build.linked_symbol("counter_").linked_symbol("second_").compile("solver");
    println!("cargo::rustc-cfg=external");
}
