//! Working beside other crates, each behind the feature of its name.

#[cfg(feature = "cudarc")]
pub mod cudarc;
#[cfg(feature = "cust")]
pub mod cust;
#[cfg(any(feature = "cudarc", feature = "cust"))]
pub(crate) mod foreign;
#[cfg(feature = "ndarray")]
mod ndarray;
