//! Whether the tests are compiled to SPIR-V too: with the `opencl` feature, where an LLVM for that is installed.

use std::sync::LazyLock;

pub static IS_ON: LazyLock<bool> = LazyLock::new(|| {
    println!("cargo::rustc-check-cfg=cfg(spirv)");
    if !cfg!(feature = "opencl") {
        return false;
    }
    match cuf_build::Build::new().file("opencl/modes.cuf").spirv(true).try_compile("modes") {
        Ok(()) => println!("cargo::rustc-cfg=spirv"),
        Err(error) if error.to_string().starts_with("error: cannot find LLVM") => return false,
        Err(error) => panic!("{error}"),
    }
    true
});
