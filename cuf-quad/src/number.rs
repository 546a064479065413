//! The binary128 format of IEEE 754. It may depend on `exact` and `natural`.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::exact::Exact;
use crate::natural::Natural;

const FRACTION_BITS: i64 = 112;
const SIGN: u128 = 1 << 127;
/// The exponent of the least number above zero.
const LEAST_EXPONENT: i64 = -16494;
/// Enough bits for a quotient or a root to be rounded rightly.
pub(crate) const ROUNDING_BITS: i64 = 116;
/// No quad, and no point halfway between two, has this many significant decimal digits.
const DECIMAL_DIGITS: usize = 11_600;
/// Beyond 10 to this power and its inverse, all numbers round alike.
const DECIMAL_RANGE: i64 = 5000;

/// A `real(16)`. It compares as an `f64` does.
///
/// ```
/// use cuf_quad::{Quad, Rounding};
///
/// let tenth = Quad::from_decimal(b"1", -1, Rounding::Nearest);
/// assert_eq!(Quad::from(1_i64) / Quad::from(10_i64), tenth);
/// assert!(tenth < Quad::from(0.1) && tenth.to_f64() == 0.1);
/// ```
#[derive(Clone, Copy, Debug, Default)]
// The alignment of a `u128` would make every constant of the compiler larger.
#[repr(C, packed(8))]
pub struct Quad(pub u128);

/// What becomes of a magnitude between two quads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// Ties go to the even one.
    Nearest,
    /// Towards zero.
    Inwards,
    /// Away from zero.
    Outwards,
}

/// A binary format of IEEE 754.
#[derive(Clone, Copy)]
struct Format {
    fraction_bits: i64,
    least_exponent: i64,
    infinity: u128,
}

impl Format {
    const SINGLE: Self = Self { fraction_bits: 23, least_exponent: -149, infinity: 0xff << 23 };
    const DOUBLE: Self = Self { fraction_bits: 52, least_exponent: -1074, infinity: 0x7ff << 52 };
    const QUAD: Self =
        Self { fraction_bits: FRACTION_BITS, least_exponent: LEAST_EXPONENT, infinity: Quad::INFINITY.0 };

    /// The bits of a magnitude.
    fn encode(self, value: &Exact, rounding: Rounding) -> u128 {
        if value.is_zero() {
            return 0;
        }
        let unit = (value.size() - 1 - self.fraction_bits).max(self.least_exponent);
        let halves = value.digits.shifted(value.exponent - unit + 1);
        let has_more = halves.shifted(unit - 1 - value.exponent) != value.digits;
        let has_half = halves.low() & 1 == 1;
        let kept = halves.low() >> 1;
        let grows = match rounding {
            Rounding::Nearest => has_half && (has_more || kept & 1 == 1),
            Rounding::Inwards => false,
            Rounding::Outwards => has_half || has_more,
        };
        // The leading bit adds 1 to the exponent, and so does a carry out of the fraction.
        let exponent = ((unit - self.least_exponent) as u128).min(self.infinity >> self.fraction_bits);
        let bits = (exponent << self.fraction_bits) + kept + u128::from(grows);
        bits.min(self.infinity - u128::from(rounding == Rounding::Inwards))
    }

    fn decode(self, magnitude: u128) -> Exact {
        if magnitude >= self.infinity {
            return Exact::infinity();
        }
        let exponent = (magnitude >> self.fraction_bits).saturating_sub(1);
        let digits = Natural::new(magnitude - (exponent << self.fraction_bits));
        Exact { is_negative: false, digits, exponent: exponent as i64 + self.least_exponent }
    }
}

impl Quad {
    /// Above every number.
    pub const INFINITY: Self = Self(0x7fff << FRACTION_BITS);
    /// A quiet NaN.
    pub const NAN: Self = Self(0xffff << (FRACTION_BITS - 1));
    /// Fortran's `huge`.
    pub const HUGE: Self = Self(Self::INFINITY.0 - 1);
    /// Fortran's `tiny`.
    pub const TINY: Self = Self(1 << FRACTION_BITS);

    pub(crate) fn nearest(value: &Exact) -> Self {
        Self(Format::QUAD.encode(value, Rounding::Nearest)).signed(value.is_negative)
    }

    /// Its value, unless it is a NaN.
    pub(crate) fn exact(self) -> Exact {
        Format::QUAD.decode(self.abs().0).signed(self.is_negative())
    }

    /// The whole number with these ASCII digits, of which the first is not 0, times 10^`exponent`.
    pub fn from_decimal(digits: &[u8], exponent: i64, rounding: Rounding) -> Self {
        let (kept, dropped) = digits.split_at(digits.len().min(DECIMAL_DIGITS));
        let sticky = if dropped.iter().all(|digit| *digit == b'0') { b"0" } else { b"1" };
        let size = exponent.saturating_add(digits.len() as i64).clamp(-DECIMAL_RANGE, DECIMAL_RANGE);
        let exponent = size - kept.len() as i64 - 1;
        let whole = Exact { digits: Natural::from_decimal(&[kept, sticky].concat()), ..Exact::new(0) };
        let power = Exact { digits: Natural::power(10, exponent.unsigned_abs()), ..Exact::new(0) };
        let value = if exponent < 0 { whole.over(&power, ROUNDING_BITS) } else { &whole * &power };
        Self(Format::QUAD.encode(&value, rounding))
    }

    /// All the ASCII digits of a finite magnitude, and the power of 10 that they are multiplied by. Zero has none.
    pub fn to_decimal(self) -> (Vec<u8>, i64) {
        let Exact { digits, exponent, .. } = self.exact();
        match exponent {
            _ if digits.is_zero() => (Vec::new(), 0),
            0.. => (digits.shifted(exponent).to_decimal(), 0),
            _ => ((&digits * &Natural::power(5, exponent.unsigned_abs())).to_decimal(), exponent),
        }
    }

    /// The quad nearest to `digits` × 2^`exponent`.
    pub fn from_binary(digits: u128, exponent: i64) -> Self {
        let exponent = exponent.clamp(2 * LEAST_EXPONENT, -2 * LEAST_EXPONENT);
        Self::nearest(&Exact { is_negative: false, digits: Natural::new(digits), exponent })
    }

    /// The inverse of [`Self::from_binary`] for a finite magnitude. The digits have 113 bits, unless they are 0.
    pub fn to_binary(self) -> (u128, i64) {
        let Exact { digits, exponent, .. } = self.exact();
        let shift = FRACTION_BITS + 1 - digits.bits();
        (digits.low() << shift, exponent - shift)
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        let magnitude = f64::from_bits(Format::DOUBLE.encode(&self.exact(), Rounding::Nearest) as u64);
        if self.is_nan() { f64::NAN } else { magnitude.copysign(self.stand_in()) }
    }

    /// The nearest `f32`.
    pub fn to_f32(self) -> f32 {
        let magnitude = f32::from_bits(Format::SINGLE.encode(&self.exact(), Rounding::Nearest) as u32);
        if self.is_nan() { f32::NAN } else { magnitude.copysign(self.stand_in() as f32) }
    }

    /// Its whole part, if that fits.
    pub fn to_integer(self) -> Option<i64> {
        (Self::from(i64::MIN) <= self && self < -Self::from(i64::MIN)).then(|| self.exact().to_integer())
    }

    /// An `f64` of the same class: a zero, a one, an infinity or a NaN, with its sign.
    pub fn stand_in(self) -> f64 {
        let magnitude = match self.abs().0 {
            0 => 0.0,
            _ if self.is_finite() => 1.0,
            _ if self.is_nan() => f64::NAN,
            _ => f64::INFINITY,
        };
        if self.is_negative() { -magnitude } else { magnitude }
    }

    /// Its magnitude.
    pub fn abs(self) -> Self {
        Self(self.0 & !SIGN)
    }

    /// Its magnitude with this sign.
    pub fn signed(self, is_negative: bool) -> Self {
        if is_negative { -self.abs() } else { self.abs() }
    }

    /// Whether its sign is set, as that of -0 is.
    pub fn is_negative(self) -> bool {
        self.0 & SIGN != 0
    }

    /// Whether it is neither an infinity nor a NaN.
    pub fn is_finite(self) -> bool {
        self.abs().0 < Self::INFINITY.0
    }

    /// Whether it is a NaN.
    pub fn is_nan(self) -> bool {
        self.abs().0 > Self::INFINITY.0
    }

    /// An operation on finite numbers. On any others it gives what it does for `f64`.
    fn combined(self, other: Self, finite: fn(&Exact, &Exact) -> Exact, special: fn(f64, f64) -> f64) -> Self {
        let class = special(self.stand_in(), other.stand_in());
        match self.is_finite() && other.is_finite() && class.is_finite() {
            true => Self::nearest(&finite(&self.exact(), &other.exact())),
            false => Self::from(class),
        }
    }
}

impl From<f64> for Quad {
    fn from(value: f64) -> Self {
        let magnitude = Self::nearest(&Format::DOUBLE.decode(value.abs().to_bits().into()));
        if value.is_nan() { Self::NAN } else { magnitude }.signed(value.is_sign_negative())
    }
}

impl From<i64> for Quad {
    fn from(value: i64) -> Self {
        Self::nearest(&Exact::new(value))
    }
}

impl PartialEq for Quad {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Quad {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let rank = |value: &Self| value.abs().0 as i128 * if value.is_negative() { -1 } else { 1 };
        (!self.is_nan() && !other.is_nan()).then(|| rank(self).cmp(&rank(other)))
    }
}

impl Neg for Quad {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0 ^ SIGN)
    }
}

impl Add for Quad {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combined(other, |a, b| a + b, f64::add)
    }
}

impl Sub for Quad {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combined(other, |a, b| a - b, f64::sub)
    }
}

impl Mul for Quad {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.combined(other, |a, b| a * b, f64::mul)
    }
}

impl Div for Quad {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self.combined(other, |a, b| a.over(b, ROUNDING_BITS), f64::div)
    }
}
