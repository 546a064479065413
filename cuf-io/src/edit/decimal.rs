//! The decimal digits of a real number, in any rounding mode. Rust's own printing finds them.

use std::fmt::Write;

use cuf_quad::Quad;

use crate::modes::Round;

/// No `f64` has more significant digits than this, or more digits after the point than the next.
const EXACT_DIGITS: usize = 767;
const EXACT_DECIMALS: i64 = 1074;

/// The magnitude 0.d₁d₂… × 10^`exponent`. It is reused, so that a number costs no allocation.
#[derive(Default)]
pub(crate) struct Decimal {
    /// The first is not 0, so zero has none.
    pub digits: Vec<u8>,
    pub exponent: i64,
    pub text: String,
}

impl Decimal {
    /// Rounds to `count` significant digits, at least one.
    pub fn set_significant(&mut self, value: f64, count: usize, round: Round) {
        if matches!(round, Round::Default | Round::Nearest) {
            self.print(value, count.min(EXACT_DIGITS));
        } else {
            self.set_exact(value);
            self.round(count as i64, round, value < 0.0);
        }
    }

    /// Rounds to a multiple of 10^-`decimals`.
    pub fn set_fixed(&mut self, value: f64, decimals: i64, round: Round) {
        if decimals < 0 || !matches!(round, Round::Default | Round::Nearest) {
            self.set_exact(value);
            return self.round(self.exponent + decimals, round, value < 0.0);
        }
        let decimals = decimals.min(EXACT_DECIMALS);
        self.text.clear();
        // Writing to a string cannot fail.
        _ = write!(self.text, "{:.*}", decimals as usize, value.abs());
        self.digits.clear();
        self.digits.extend(self.text.bytes().filter(|byte| *byte != b'.').skip_while(|digit| *digit == b'0'));
        self.exponent = self.digits.len() as i64 - decimals;
    }

    /// All the digits, without trailing zeros.
    pub fn set_exact(&mut self, value: f64) {
        self.print(value, EXACT_DIGITS);
        self.trim();
    }

    /// As [`Self::set_exact`].
    pub fn set_quad(&mut self, value: Quad) {
        let (digits, exponent) = value.to_decimal();
        self.exponent = exponent + digits.len() as i64;
        self.digits = digits;
        self.trim();
    }

    pub fn trim(&mut self) {
        while self.digits.last() == Some(&b'0') {
            self.digits.pop();
        }
    }

    fn print(&mut self, value: f64, count: usize) {
        self.digits.clear();
        self.exponent = 0;
        if value == 0.0 {
            return;
        }
        self.text.clear();
        _ = write!(self.text, "{:.*e}", count - 1, value.abs());
        let mantissa_length = if count == 1 { 1 } else { count + 1 };
        let (mantissa, exponent) = self.text.split_at(mantissa_length);
        self.digits.push(mantissa.as_bytes()[0]);
        self.digits.extend_from_slice(mantissa.as_bytes().get(2..).unwrap_or_default());
        self.exponent = exponent[1..].parse().unwrap_or(0) + 1;
    }

    /// Keeps the first `count` of the exact digits. A count below 1 rounds at a place to the left of them all.
    pub fn round(&mut self, count: i64, round: Round, is_negative: bool) {
        if self.digits.is_empty() || count >= self.digits.len() as i64 {
            return;
        }
        let first_dropped = self.digit(count);
        let is_tie = first_dropped == b'5' && count + 1 == self.digits.len() as i64;
        let grows = match round {
            Round::Up => !is_negative,
            Round::Down => is_negative,
            Round::Zero => false,
            Round::Default | Round::Nearest if is_tie => self.digit(count - 1) % 2 == 1,
            Round::Default | Round::Nearest | Round::Compatible => first_dropped >= b'5',
        };
        self.digits.truncate(count.max(0) as usize);
        if !grows {
            return;
        }
        while self.digits.last() == Some(&b'9') {
            self.digits.pop();
        }
        if let Some(last) = self.digits.last_mut() {
            *last += 1;
        } else {
            self.digits.push(b'1');
            self.exponent += 1 - count.min(0);
        }
    }

    fn digit(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(b'0')
    }

    /// Appends `count` digits from the index `first` on. Zeros lie on both sides of the stored ones.
    pub fn append(&self, first: i64, count: usize, out: &mut Vec<u8>) {
        let end = out.len() + count;
        let leading_zeros = ((-first).max(0) as usize).min(count);
        out.resize(out.len() + leading_zeros, b'0');
        let stored = self.digits.get(first.max(0) as usize..).unwrap_or_default();
        out.extend_from_slice(&stored[..stored.len().min(count - leading_zeros)]);
        out.resize(end, b'0');
    }
}
