//! Binary numbers of any length, whose sums and products are exact. It may depend on `natural`.

use std::ops::{Add, Mul, Neg, Sub};

use crate::natural::Natural;

/// 2 to this power stands for infinity. No product of two finite quads comes near it.
const INFINITE: i64 = 80_000;

/// ±`digits` × 2^`exponent`. Zero has a sign.
#[derive(Clone, Debug)]
pub(crate) struct Exact {
    pub is_negative: bool,
    pub digits: Natural,
    pub exponent: i64,
}

impl Exact {
    pub fn new(value: i64) -> Self {
        Self { is_negative: value < 0, digits: Natural::new(value.unsigned_abs().into()), exponent: 0 }
    }

    pub fn infinity() -> Self {
        Self::new(1).scaled(INFINITE)
    }

    /// Whether it has come from [`Self::infinity`].
    pub fn is_infinite(&self) -> bool {
        self.size() > INFINITE / 2
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_zero()
    }

    pub fn is_below_zero(&self) -> bool {
        self.is_negative && !self.is_zero()
    }

    /// The least `n` for which the magnitude is below 2^n.
    pub fn size(&self) -> i64 {
        if self.is_zero() { i64::from(i32::MIN) } else { self.digits.bits() + self.exponent }
    }

    /// The product with 2^`count`.
    pub fn scaled(self, count: i64) -> Self {
        Self { exponent: self.exponent + count, ..self }
    }

    pub fn signed(self, is_negative: bool) -> Self {
        Self { is_negative, ..self }
    }

    pub fn abs(&self) -> Self {
        self.clone().signed(false)
    }

    /// Its first `bits` bits.
    pub fn cut(self, bits: i64) -> Self {
        let excess = (self.digits.bits() - bits).max(0);
        Self { digits: self.digits.shifted(-excess), exponent: self.exponent + excess, ..self }
    }

    /// Without its fraction.
    pub fn whole(&self) -> Self {
        Self { digits: self.digits.shifted(self.exponent), exponent: 0, ..*self }
    }

    /// The nearest whole number. Halves go away from zero.
    pub fn nearest_whole(&self) -> Self {
        (self + &Self::new(1).scaled(-1).signed(self.is_negative)).whole()
    }

    /// A whole number as an integer, or at least its lowest bits.
    pub fn to_integer(&self) -> i64 {
        let magnitude = self.whole().digits.low() as i64;
        if self.is_negative { magnitude.wrapping_neg() } else { magnitude }
    }

    /// Digits that have been cut, with one more that says if anything was lost. So they round as the whole would.
    fn with_sticky_bit(digits: &Natural, exponent: i64, is_exact: bool) -> Self {
        let digits = &digits.shifted(1) + &Natural::new(u128::from(!is_exact));
        Self { is_negative: false, digits, exponent: exponent - 1 }
    }

    /// The quotient, to at least `bits` bits.
    pub fn over(&self, divisor: &Self, bits: i64) -> Self {
        let is_negative = self.is_negative != divisor.is_negative;
        if divisor.is_zero() {
            return Self::infinity().signed(is_negative);
        }
        let shift = (bits + divisor.digits.bits() - self.digits.bits()).max(0);
        let (quotient, rest) = self.digits.shifted(shift).divided_by(&divisor.digits);
        Self::with_sticky_bit(&quotient, self.exponent - shift - divisor.exponent, rest.is_zero()).signed(is_negative)
    }

    /// What is left of it by a whole multiple of a divisor that is not 0, with its own sign.
    pub fn remainder(&self, divisor: &Self) -> Self {
        let exponent = self.exponent.min(divisor.exponent);
        let digits = self.digits_at(exponent).divided_by(&divisor.digits_at(exponent)).1;
        Self { digits, exponent, ..*self }
    }

    /// The square root of its magnitude, to at least `bits` bits.
    pub fn root(&self, bits: i64) -> Self {
        let exponent = (self.exponent + self.digits.bits() - 2 * bits).div_euclid(2);
        let square = self.digits_at(2 * exponent);
        let root = square.root();
        let is_exact = &root * &root == square && square.shifted(2 * exponent - self.exponent) == self.digits;
        Self::with_sticky_bit(&root, exponent, is_exact)
    }

    fn digits_at(&self, exponent: i64) -> Natural {
        self.digits.shifted(self.exponent - exponent)
    }
}

impl Neg for &Exact {
    type Output = Exact;

    fn neg(self) -> Exact {
        self.clone().signed(!self.is_negative)
    }
}

impl Add for &Exact {
    type Output = Exact;

    fn add(self, other: Self) -> Exact {
        match (self.is_zero(), other.is_zero()) {
            (true, true) => return Exact::new(0).signed(self.is_negative && other.is_negative),
            (true, false) => return other.clone(),
            (false, true) => return self.clone(),
            (false, false) => {}
        }
        let exponent = self.exponent.min(other.exponent);
        let own = self.digits_at(exponent);
        let theirs = other.digits_at(exponent);
        if self.is_negative == other.is_negative {
            Exact { is_negative: self.is_negative, digits: &own + &theirs, exponent }
        } else if own > theirs {
            Exact { is_negative: self.is_negative, digits: &own - &theirs, exponent }
        } else {
            Exact { is_negative: other.is_negative && own != theirs, digits: &theirs - &own, exponent }
        }
    }
}

impl Sub for &Exact {
    type Output = Exact;

    fn sub(self, other: Self) -> Exact {
        self + &-other
    }
}

impl Mul for &Exact {
    type Output = Exact;

    fn mul(self, other: Self) -> Exact {
        Exact {
            is_negative: self.is_negative != other.is_negative,
            digits: &self.digits * &other.digits,
            exponent: self.exponent + other.exponent,
        }
    }
}
