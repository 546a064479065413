//! The elementary functions of real numbers, by their series and the formulas of the textbooks. It may depend on `exact`.
//!
//! A function gives `None` outside its domain.

use std::sync::OnceLock;

use crate::exact::Exact;

/// How many bits the intermediate results keep.
#[derive(Clone, Copy)]
pub(crate) struct Precision(pub i64);

/// The bits of the constants that are kept once they have been worked out.
const KEPT_BITS: i64 = 1024;

pub(crate) fn one() -> Exact {
    Exact::new(1)
}

impl Precision {
    /// No quad comes so close to a multiple of π that a reduction would lose more than 140 bits.
    const PLAIN: i64 = 288;

    /// Enough for formulas that lose no bits to cancellation.
    pub fn plain() -> Self {
        Self(Self::PLAIN)
    }

    /// Enough to reduce a large number by π, and to see a small one beside 1.
    pub fn to_suit(numbers: &[&Exact]) -> Self {
        let finite = numbers.iter().filter(|number| !number.is_zero() && !number.is_infinite());
        Self(Self::PLAIN + finite.map(|number| number.size().abs()).sum::<i64>())
    }

    pub fn divide(self, a: &Exact, b: &Exact) -> Exact {
        a.clone().cut(self.0).over(&b.clone().cut(self.0), self.0)
    }

    pub fn sqrt(self, x: &Exact) -> Option<Exact> {
        (!x.is_below_zero()).then(|| x.root(self.0).signed(x.is_negative))
    }

    pub fn hypot(self, x: &Exact, y: &Exact) -> Exact {
        (&(x * x) + &(y * y)).root(self.0)
    }

    /// The sum of terms that each come from the one before and their number, from 1 on, until they vanish.
    fn sum(self, first: Exact, mut next: impl FnMut(&Exact, i64) -> Exact) -> Exact {
        let mut sum = first.clone();
        let mut term = first;
        for number in 1.. {
            term = next(&term, number).cut(self.0);
            if term.is_zero() || term.size() < sum.size() - self.0 {
                break;
            }
            sum = (&sum + &term).cut(self.0);
        }
        sum
    }

    /// x + x·r/3 + x·r²/5 + ..., which is `atanh` for r = x² and `atan` for r = -x².
    fn odd_series(self, x: Exact, ratio: &Exact) -> Exact {
        self.sum(x, |term, n| self.divide(&(&(term * ratio) * &Exact::new(2 * n - 1)), &Exact::new(2 * n + 1)))
    }

    /// `atan(1/n)`, or `atanh(1/n)` if the sign is 1.
    fn of_inverse(self, n: i64, sign: i64) -> Exact {
        let next =
            |term: &Exact, k| self.divide(&(term * &Exact::new(sign * (2 * k - 1))), &Exact::new(n * n * (2 * k + 1)));
        self.sum(self.divide(&one(), &Exact::new(n)), next)
    }

    fn constant(self, kept: &OnceLock<Exact>, work_out: fn(Self) -> Exact) -> Exact {
        if self.0 > KEPT_BITS {
            work_out(self)
        } else {
            kept.get_or_init(|| work_out(Self(KEPT_BITS))).clone().cut(self.0)
        }
    }

    /// By Machin's formula.
    pub fn pi(self) -> Exact {
        static KEPT: OnceLock<Exact> = OnceLock::new();
        self.constant(&KEPT, |it| &it.of_inverse(5, -1).scaled(4) - &it.of_inverse(239, -1).scaled(2))
    }

    fn ln2(self) -> Exact {
        static KEPT: OnceLock<Exact> = OnceLock::new();
        self.constant(&KEPT, |it| it.of_inverse(3, 1).scaled(1))
    }

    pub fn exp(self, x: &Exact) -> Exact {
        if x.size() > 15 {
            return if x.is_negative { Exact::new(0) } else { Exact::infinity() };
        }
        let ln2 = self.ln2();
        let count = x.over(&ln2, 32).nearest_whole();
        let rest = (x - &(&count * &ln2)).cut(self.0);
        self.sum(one(), |term, n| self.divide(&(term * &rest), &Exact::new(n))).scaled(count.to_integer())
    }

    pub fn log(self, x: &Exact) -> Option<Exact> {
        if x.is_below_zero() {
            return None;
        }
        if x.is_zero() || x.is_infinite() {
            return Some(Exact::infinity().signed(x.is_zero()));
        }
        // This leaves from 2/3 to 4/3.
        let count = (x * &Exact::new(3)).size() - 2;
        let rest = x.clone().scaled(-count);
        let ratio = self.divide(&(&rest - &one()), &(&rest + &one())).cut(self.0);
        let square = (&ratio * &ratio).cut(self.0);
        Some(&self.odd_series(ratio, &square).scaled(1) + &(&Exact::new(count) * &self.ln2()))
    }

    pub fn sin_cos(self, x: &Exact) -> Option<(Exact, Exact)> {
        if x.is_infinite() {
            return None;
        }
        let right_angle = self.pi().scaled(-1);
        let count = x.over(&right_angle, x.size().max(0) + 32).nearest_whole();
        let rest = if count.is_zero() { x.clone() } else { (x - &(&count * &right_angle)).cut(self.0) };
        let plain = Self::plain();
        let square = -&(&rest * &rest).cut(plain.0);
        let sin = plain.sum(rest, |term, n| plain.divide(&(term * &square), &Exact::new(2 * n * (2 * n + 1))));
        let cos = (&one() - &(&sin * &sin)).root(plain.0);
        Some(match count.to_integer() & 3 {
            0 => (sin, cos),
            1 => (cos, -&sin),
            2 => (-&sin, -&cos),
            _ => (-&cos, sin),
        })
    }

    pub fn sinh_cosh(self, x: &Exact) -> (Exact, Exact) {
        let large = self.exp(&x.abs());
        let small = self.divide(&one(), &large);
        ((&large - &small).scaled(-1).cut(self.0).signed(x.is_negative), (&large + &small).scaled(-1).cut(self.0))
    }

    pub fn atan2(self, y: &Exact, x: &Exact) -> Exact {
        let mut tangent = if y.is_zero() { Exact::new(0) } else { self.divide(y, x).abs() };
        const HALVINGS: i64 = 4;
        for _ in 0..HALVINGS {
            tangent = self.divide(&tangent, &(&one() + &self.hypot(&one(), &tangent).cut(self.0)).cut(self.0));
        }
        let square = -&(&tangent * &tangent).cut(self.0);
        let angle = self.odd_series(tangent, &square).scaled(HALVINGS);
        if x.is_negative { &self.pi() - &angle } else { angle }.signed(y.is_negative)
    }

    pub fn asinh(self, x: &Exact) -> Option<Exact> {
        Some(self.log(&(&x.abs() + &self.hypot(&one(), x)))?.signed(x.is_negative))
    }

    /// The sum of x^n / (a·(a + 1)···(a + n)), which is the incomplete gamma function over x^a·e^-x.
    fn gamma_series(self, a: &Exact, x: &Exact) -> Exact {
        self.sum(self.divide(&one(), a), |term, n| self.divide(&(term * x), &(a + &Exact::new(n))))
    }

    /// The logarithm of the gamma function's magnitude, and whether that is negative.
    pub fn log_gamma(self, x: &Exact) -> Option<(Exact, bool)> {
        if x.is_infinite() {
            return Some((Exact::infinity(), false));
        }
        if x.is_negative {
            let turn = x.remainder(&Exact::new(2));
            if turn.remainder(&one()).is_zero() {
                return Some((Exact::infinity(), true));
            }
            let (sin, _) = self.sin_cos(&(&turn * &self.pi()))?;
            let (reflected, _) = self.log_gamma(&(&one() - x))?;
            return Some((&self.log(&self.divide(&self.pi(), &sin.abs()))? - &reflected, sin.is_negative));
        }
        if x.size() > 12 {
            return self.stirling(x).map(|value| (value, false));
        }
        if (x - &one()).is_zero() || (x - &Exact::new(2)).is_zero() {
            return Some((Exact::new(0), false));
        }
        // What the integral has beyond this limit is below 2^-256 of the whole.
        let limit = Exact::new(2 * x.to_integer() + 256);
        let factor = &(x * &self.log(&limit)?) - &limit;
        Some((&factor + &self.log(&self.gamma_series(x, &limit))?, false))
    }

    /// Stirling's series, whose first terms give 170 bits from 4,096 on.
    fn stirling(self, x: &Exact) -> Option<Exact> {
        const TERMS: [(i64, i64); 6] = [(1, 12), (-1, 360), (1, 1260), (-1, 1680), (1, 1188), (-691, 360360)];
        let leading = &(&(x - &one().scaled(-1)) * &self.log(x)?) - x;
        let mut sum = &leading + &self.log(&self.pi().scaled(1))?.scaled(-1);
        let mut power = x.clone();
        for (numerator, denominator) in TERMS {
            sum = (&sum + &self.divide(&Exact::new(numerator), &(&power * &Exact::new(denominator)))).cut(self.0);
            power = (&power * &(x * x)).cut(self.0);
        }
        Some(sum)
    }

    /// `erf` and `erfc`.
    pub fn error_functions(self, x: &Exact) -> (Exact, Exact) {
        let square = x * x;
        let factor = &self.divide(&self.exp(&-&square), &self.pi().root(self.0)) * &x.abs();
        let erf = if x.size() <= 3 {
            &factor * &self.gamma_series(&one().scaled(-1), &square)
        } else {
            // From 8 on, this many steps of Legendre's continued fraction give 200 bits.
            let mut tail = square.clone().cut(self.0);
            for step in (1..=80).rev() {
                let inner = &one() + &self.divide(&Exact::new(step), &tail);
                tail = (&square + &self.divide(&Exact::new(2 * step - 1).scaled(-1), &inner.cut(self.0))).cut(self.0);
            }
            &one() - &self.divide(&factor, &tail)
        };
        let erf = erf.signed(x.is_negative);
        (erf.clone(), &one() - &erf)
    }
}
