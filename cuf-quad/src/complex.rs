//! The functions of finite complex numbers, on their principal branches. It may depend on `exact` and `series`.

use crate::exact::Exact;
use crate::series::{Precision, one};

pub(crate) type Complex = (Exact, Exact);

pub(crate) fn product((a, b): &Complex, (c, d): &Complex) -> Complex {
    (&(a * c) - &(b * d), &(a * d) + &(b * c))
}

/// `f(iz) / i`.
pub(crate) fn rotated((x, y): &Complex, function: impl Fn(&Complex) -> Option<Complex>) -> Option<Complex> {
    let (u, v) = function(&(-y, x.clone()))?;
    Some((v, -&u))
}

impl Precision {
    pub fn quotient(self, dividend: &Complex, (c, d): &Complex) -> Option<Complex> {
        let norm = &(c * c) + &(d * d);
        let (x, y) = product(dividend, &(c.clone(), -d));
        (!norm.is_zero()).then(|| (self.divide(&x, &norm), self.divide(&y, &norm)))
    }

    pub fn complex_sqrt(self, (x, y): &Complex) -> Complex {
        let larger = (&x.abs() + &self.hypot(x, y)).scaled(-1).root(self.0);
        let smaller = if larger.is_zero() { Exact::new(0) } else { self.divide(&y.abs(), &larger).scaled(-1) };
        let (u, v) = if x.is_negative { (smaller, larger) } else { (larger, smaller) };
        (u, v.signed(y.is_negative))
    }

    pub fn complex_exp(self, (x, y): &Complex) -> Option<Complex> {
        let (sin, cos) = self.sin_cos(y)?;
        let size = self.exp(x);
        Some((&size * &cos, &size * &sin))
    }

    pub fn complex_log(self, (x, y): &Complex) -> Option<Complex> {
        Some((self.log(&(&(x * x) + &(y * y)))?.scaled(-1), self.atan2(y, x)))
    }

    pub fn complex_sinh_cosh(self, (x, y): &Complex) -> Option<(Complex, Complex)> {
        let (sinh, cosh) = self.sinh_cosh(x);
        let (sin, cos) = self.sin_cos(y)?;
        Some(((&sinh * &cos, &cosh * &sin), (&cosh * &cos, &sinh * &sin)))
    }

    pub fn complex_tanh(self, (x, y): &Complex) -> Option<Complex> {
        let (sinh, cosh) = self.sinh_cosh(x);
        let (sin, cos) = self.sin_cos(y)?;
        let norm = &(&sinh * &sinh) + &(&cos * &cos);
        Some((self.divide(&(&sinh * &cosh), &norm), self.divide(&(&sin * &cos), &norm)))
    }

    pub fn complex_power(self, base: &Complex, exponent: &Complex) -> Option<Complex> {
        let (count, imaginary) = exponent;
        if imaginary.is_zero() && count.size() < 64 && count.remainder(&one()).is_zero() {
            return self.whole_power(base, count.to_integer());
        }
        if base.0.is_zero() && base.1.is_zero() {
            return (!count.is_negative && !count.is_zero()).then(|| (Exact::new(0), Exact::new(0)));
        }
        self.complex_exp(&product(exponent, &self.complex_log(base)?))
    }

    /// By squaring, so that a result on an axis is exactly there.
    fn whole_power(self, base: &Complex, count: i64) -> Option<Complex> {
        let unit = (one(), Exact::new(0));
        let bounded = |part: Exact| match part.size() {
            _ if part.is_infinite() => Exact::infinity().signed(part.is_negative),
            size if size < -Exact::infinity().size() => Exact::new(0),
            _ => part.cut(self.0),
        };
        let magnitude = count.unsigned_abs();
        let mut power = unit.clone();
        for bit in (0..u64::BITS - magnitude.leading_zeros()).rev() {
            power = product(&power, &power);
            if magnitude >> bit & 1 == 1 {
                power = product(&power, base);
            }
            power = (bounded(power.0), bounded(power.1));
        }
        if count < 0 { self.quotient(&unit, &power) } else { Some(power) }
    }

    /// `asin` and `acos`. Going through square roots puts each cut on the right side of a signed zero.
    pub fn complex_asin_acos(self, (x, y): &Complex) -> Option<(Complex, Complex)> {
        let (a, b) = self.complex_sqrt(&(&one() - x, -y));
        let (c, d) = self.complex_sqrt(&(&one() + x, y.clone()));
        let height = self.asinh(&(&(&a * &d) - &(&b * &c)))?;
        let asin = (self.atan2(x, &(&(&a * &c) - &(&b * &d))), height.clone());
        Some((asin, (self.atan2(&a, &c).scaled(1), -&height)))
    }

    pub fn complex_atanh(self, (x, y): &Complex) -> Option<Complex> {
        let (a, b) = self.complex_log(&(&one() + x, y.clone()))?;
        let (c, d) = self.complex_log(&(&one() - x, -y))?;
        Some(((&a - &c).scaled(-1), (&b - &d).scaled(-1)))
    }
}
