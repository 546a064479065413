//! Matching arguments to the parameters of a kernel from another compiler.

/// What a parameter holds, as far as PTX tells. An address is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// `.u32`, `.s64` and the like.
    Integer,
    /// `.f32` or `.f64`.
    Real,
    /// `.b32` and the like, which may be either.
    Bits,
    /// An array of bytes, as a struct is passed.
    Aggregate,
}

impl Passed {
    /// Whether such an argument suits a parameter of the same size.
    pub const fn fits(self, parameter: Self) -> bool {
        matches!((self, parameter), (Self::Integer | Self::Real, Self::Bits)) || self as u8 == parameter as u8
    }
}
