//! What cuf's compiler and run time agree on: parameters, fault records and limits. It has no stable API.

pub mod limits;
mod parameter;
mod status;

pub use parameter::*;
pub use status::*;
