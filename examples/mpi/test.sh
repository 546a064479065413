#!/bin/sh
# Runs the example on 2 and on 4 ranks. On Debian: apt-get install libopenmpi-dev openmpi-bin libclang-dev
set -eu
cd "$(dirname "$0")/../.."
if ! command -v mpirun > /dev/null; then
    echo "skipped the MPI example: mpirun is not on PATH" >&2
    [ -z "${CI:-}" ]
    exit
fi
cargo build -p halo --features mpi
export CUF_DEVICE="${CUF_DEVICE:-cpu:0,cpu:1}" OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
for ranks in 2 4; do
    mpirun --oversubscribe -n "$ranks" "${CARGO_TARGET_DIR:-target}/debug/halo"
done
