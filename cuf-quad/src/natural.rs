//! Whole numbers of any size. It depends on nothing.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Sub};

/// The least word comes first, and the last is not 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Natural(Vec<u64>);

/// The decimal digits that a word always holds.
const WORD_DIGITS: usize = 19;

impl Natural {
    pub fn new(value: u128) -> Self {
        Self::trimmed(vec![value as u64, (value >> 64) as u64])
    }

    fn trimmed(mut words: Vec<u64>) -> Self {
        while words.pop_if(|last| *last == 0).is_some() {}
        Self(words)
    }

    fn word(&self, position: usize) -> u64 {
        self.0.get(position).copied().unwrap_or(0)
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bits(&self) -> i64 {
        self.0.last().map_or(0, |last| 64 * self.0.len() as i64 - i64::from(last.leading_zeros()))
    }

    /// The lowest 128 bits.
    pub fn low(&self) -> u128 {
        u128::from(self.word(1)) << 64 | u128::from(self.word(0))
    }

    /// The product with 2^`count`, without its fraction.
    pub fn shifted(&self, count: i64) -> Self {
        let words = count.div_euclid(64);
        let bits = count.rem_euclid(64);
        let from = |position: i64| usize::try_from(position - words).map_or(0, |position| self.word(position));
        let word =
            |position| ((u128::from(from(position)) << 64 | u128::from(from(position - 1))) >> (64 - bits)) as u64;
        Self::trimmed((0..=self.0.len() as i64 + words).map(word).collect())
    }

    pub fn power(base: u128, exponent: u64) -> Self {
        let mut power = Self::new(1);
        for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
            power = &power * &power;
            if exponent >> bit & 1 == 1 {
                power = &power * &Self::new(base);
            }
        }
        power
    }

    pub fn divided_by_word(&self, divisor: u64) -> (Self, u64) {
        let divisor = u128::from(divisor);
        let mut quotient = self.0.clone();
        let mut rest = 0;
        for word in quotient.iter_mut().rev() {
            let both = rest << 64 | u128::from(*word);
            *word = (both / divisor) as u64;
            rest = both % divisor;
        }
        (Self::trimmed(quotient), rest as u64)
    }

    /// The quotient and the remainder, for a divisor that is not 0.
    pub fn divided_by(&self, divisor: &Self) -> (Self, Self) {
        if let [word] = divisor.0[..] {
            let (quotient, rest) = self.divided_by_word(word);
            return (quotient, Self::new(rest.into()));
        }
        // Once the divisor's highest bit is set, a guess from the leading words is at most 2 too large.
        let shift = (-divisor.bits()).rem_euclid(64);
        let divisor = divisor.shifted(shift);
        let last = divisor.0.len() - 1;
        let mut quotient = self.shifted(shift).0;
        let mut rest = Self::trimmed(quotient.split_off(quotient.len().saturating_sub(last)));
        for word in quotient.iter_mut().rev() {
            rest.0.insert(0, *word);
            rest = Self::trimmed(rest.0);
            let leading = u128::from(rest.word(last + 1)) << 64 | u128::from(rest.word(last));
            let mut guess = (leading / u128::from(divisor.word(last))).min(u64::MAX.into());
            let mut taken = &divisor * &Self::new(guess);
            while taken > rest {
                taken = &taken - &divisor;
                guess -= 1;
            }
            rest = &rest - &taken;
            *word = guess as u64;
        }
        (Self::trimmed(quotient), rest.shifted(-shift))
    }

    /// The square root without its fraction, by Newton's method from above.
    pub fn root(&self) -> Self {
        let spare = (self.bits() - 125).max(0) / 2;
        let mut root = Self::new(self.shifted(-2 * spare).low().isqrt() + 1).shifted(spare);
        while &root * &root > *self {
            root = (&root + &self.divided_by(&root).0).shifted(-1);
        }
        root
    }

    /// From ASCII digits.
    pub fn from_decimal(digits: &[u8]) -> Self {
        let mut value = Self::new(0);
        for group in digits.chunks(WORD_DIGITS) {
            let own = group.iter().fold(0, |own, digit| own * 10 + u128::from(digit & 15));
            value = &(&value * &Self::new(10u128.pow(group.len() as u32))) + &Self::new(own);
        }
        value
    }

    /// ASCII digits, of which 0 has none.
    pub fn to_decimal(&self) -> Vec<u8> {
        let mut digits = Vec::new();
        let mut left = self.clone();
        while !left.is_zero() {
            let (quotient, group) = left.divided_by_word(10u64.pow(WORD_DIGITS as u32));
            digits.extend(format!("{group:0WORD_DIGITS$}").bytes().rev());
            left = quotient;
        }
        while digits.pop_if(|last| *last == b'0').is_some() {}
        digits.reverse();
        digits
    }
}

impl Ord for Natural {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.len().cmp(&other.0.len()).then_with(|| self.0.iter().rev().cmp(other.0.iter().rev()))
    }
}

impl PartialOrd for Natural {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Add for &Natural {
    type Output = Natural;

    fn add(self, other: Self) -> Natural {
        let mut words = Vec::with_capacity(self.0.len().max(other.0.len()) + 1);
        let mut carry = 0;
        for position in 0..=self.0.len().max(other.0.len()) {
            let sum = carry + u128::from(self.word(position)) + u128::from(other.word(position));
            words.push(sum as u64);
            carry = sum >> 64;
        }
        Natural::trimmed(words)
    }
}

/// The second operand must not be the greater.
impl Sub for &Natural {
    type Output = Natural;

    fn sub(self, other: Self) -> Natural {
        let mut words = self.0.clone();
        let mut borrow = 0;
        for (position, word) in words.iter_mut().enumerate() {
            let difference = i128::from(*word) - i128::from(other.word(position)) - borrow;
            *word = difference as u64;
            borrow = i128::from(difference < 0);
        }
        Natural::trimmed(words)
    }
}

impl Mul for &Natural {
    type Output = Natural;

    fn mul(self, other: Self) -> Natural {
        let mut words = vec![0; self.0.len() + other.0.len()];
        for (row, &own) in self.0.iter().enumerate() {
            let mut carry = 0;
            for (word, &theirs) in words[row..].iter_mut().zip(&other.0) {
                let sum = carry + u128::from(*word) + u128::from(own) * u128::from(theirs);
                *word = sum as u64;
                carry = sum >> 64;
            }
            words[row + other.0.len()] = carry as u64;
        }
        Natural::trimmed(words)
    }
}
