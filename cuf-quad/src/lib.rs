//! Quadruple precision: the constants of `real(16)`, its functions, and its decimal digits. It has no stable API.
//!
//! Everything is worked out exactly, or with hundreds of bits to spare, and rounded once. That is slow, but simple, and
//! gives the same bits on every machine. Compiled code does its own `+`, `-`, `*` and `/`.

mod complex;
mod exact;
mod function;
mod natural;
mod number;
mod series;

pub use function::Function;
pub use number::{Quad, Rounding};
