//! `CUresult`.

use std::ffi::CStr;

/// Why a call failed.
pub enum Failure {
    /// Something that a correct program can meet.
    Status(i32),
    /// The caller broke a rule.
    Misuse(i32, String),
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

macro_rules! statuses {
    ($($name:ident $code:literal $text:literal,)*) => {
        $(#[allow(dead_code)] pub const $name: i32 = $code;)*

        /// The name and the description of a status.
        pub fn describe(code: i32) -> Option<(&'static CStr, &'static CStr)> {
            let (name, text) = match code {
                0 => ("CUDA_SUCCESS\0", "no error\0"),
                $($code => (concat!("CUDA_ERROR_", stringify!($name), "\0"), concat!($text, "\0")),)*
                _ => return None,
            };
            CStr::from_bytes_with_nul(name.as_bytes()).ok().zip(CStr::from_bytes_with_nul(text.as_bytes()).ok())
        }
    };
}

statuses! {
    INVALID_VALUE 1 "invalid argument",
    OUT_OF_MEMORY 2 "out of memory",
    NOT_INITIALIZED 3 "initialization error",
    DEINITIALIZED 4 "driver shutting down",
    STUB_LIBRARY 34 "CUDA driver is a stub library",
    NO_DEVICE 100 "no CUDA-capable device is detected",
    INVALID_DEVICE 101 "invalid device ordinal",
    INVALID_CONTEXT 201 "invalid device context",
    ECC_UNCORRECTABLE 214 "uncorrectable ECC error encountered",
    INVALID_PTX 218 "a PTX JIT compilation failed",
    UNSUPPORTED_PTX_VERSION 222 "the provided PTX was compiled with an unsupported toolchain.",
    INVALID_HANDLE 400 "invalid resource handle",
    NOT_FOUND 500 "named symbol not found",
    NOT_READY 600 "device not ready",
    ILLEGAL_ADDRESS 700 "an illegal memory access was encountered",
    LAUNCH_OUT_OF_RESOURCES 701 "too many resources requested for launch",
    LAUNCH_TIMEOUT 702 "the launch timed out and was terminated",
    PEER_ACCESS_ALREADY_ENABLED 704 "peer access is already enabled",
    MISALIGNED_ADDRESS 716 "misaligned address",
    LAUNCH_FAILED 719 "unspecified launch failure",
    COOPERATIVE_LAUNCH_TOO_LARGE 720 "too many blocks in cooperative launch",
    NOT_SUPPORTED 801 "operation not supported",
    SYSTEM_DRIVER_MISMATCH 803 "system has unsupported display driver / cuda driver combination",
    STREAM_CAPTURE_UNSUPPORTED 900 "operation not permitted when stream is capturing",
    INVALID_CLUSTER_SIZE 912 "a kernel launch error has occurred due to cluster misconfiguration",
    UNKNOWN 999 "unknown error",
}

/// Refuses the call as misuse unless the condition holds.
macro_rules! require {
    ($condition:expr, $status:expr, $($rule:tt)*) => {
        if !$condition {
            return Err($crate::status::Failure::Misuse($status, format!($($rule)*)));
        }
    };
}
pub(crate) use require;
