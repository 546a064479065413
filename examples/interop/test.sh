#!/bin/sh
# Runs the three examples without a GPU. cudarc and cust look for libcuda themselves, so the stand-in takes its names.
set -eu
cd "$(dirname "$0")/../.."
cargo build -p stand-in-driver
target=$(realpath "${CARGO_TARGET_DIR:-target}")
libraries=$target/stand-in-toolkit/lib64
mkdir -p "$libraries"
for name in libcuda.so libcuda.so.1; do
    ln -sf "$target/debug/libstand_in_driver.so" "$libraries/$name"
done

export CUDA_LIBRARY_PATH="$target/stand-in-toolkit" LD_LIBRARY_PATH="$libraries" CUF_STAND_IN="devices=2 abort=1"
for crate in ndarray cudarc cust; do
    cargo run -p interop --features ndarray,cudarc,cust --bin "with-$crate"
done
cargo test -p interop --features ndarray,cudarc,cust --test contexts
