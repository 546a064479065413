//! Arithmetic in the rounding modes and formats that the host lacks. Operands arrive as `f64`, which holds every
//! narrower format exactly. Each result is computed in integers and rounded once.

use cuf_ptx::Type;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Mode {
    Nearest,
    Zero,
    Down,
    Up,
}

/// A format and a way to round into it.
#[derive(Clone, Copy)]
pub(crate) struct Rounding {
    exponent_bits: u32,
    fraction_bits: u32,
    mode: Mode,
}

/// `mantissa * 2^exponent`. An inexact mantissa is much longer than any format's, and has its low bit set.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    mantissa: u128,
    exponent: i32,
}

impl Exact {
    fn of(x: f64) -> Self {
        let (biased, fraction) = ((x.to_bits() >> 52 & 0x7FF) as i32, x.to_bits() % (1 << 52));
        let mantissa = (fraction | u64::from(biased != 0) << 52).into();
        Self { negative: x.is_sign_negative(), mantissa, exponent: biased.max(1) - 1075 }
    }

    /// The same non-zero value, with its highest bit moved up to bit `top`.
    fn with_top(self, top: u32) -> Self {
        let shift = top - self.mantissa.ilog2();
        Self { mantissa: self.mantissa << shift, exponent: self.exponent - shift as i32, ..self }
    }
}

/// Shifts right, and sets the low bit if any bit was lost.
fn shift_sticky(value: u128, by: u32) -> u128 {
    if by >= 128 { u128::from(value != 0) } else { value >> by | u128::from(value >> by << by != value) }
}

impl Rounding {
    pub fn new(ty: Type, mode: Mode) -> Self {
        let (exponent_bits, fraction_bits) = match ty {
            Type::F16 => (5, 10),
            Type::Bf16 => (8, 7),
            Type::F32 => (8, 23),
            _ => (11, 52),
        };
        Self { exponent_bits, fraction_bits, mode }
    }

    /// A form that fits in a register, since formulas capture nothing.
    pub fn pack(self) -> u64 {
        u64::from(self.exponent_bits << 16 | self.fraction_bits << 8 | self.mode as u32)
    }

    pub fn unpack(bits: u64) -> Self {
        let mode = [Mode::Nearest, Mode::Zero, Mode::Down, Mode::Up][bits as usize & 3];
        Self { exponent_bits: (bits >> 16) as u32, fraction_bits: (bits >> 8 & 0xFF) as u32, mode }
    }

    fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    fn sign(self, negative: bool) -> u64 {
        u64::from(negative) << (self.exponent_bits + self.fraction_bits)
    }

    /// The exponent of the smallest subnormal.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    fn round(self, Exact { negative, mantissa, exponent }: Exact) -> u64 {
        let Some(top) = mantissa.checked_ilog2() else { return self.sign(negative) };
        let unit = (exponent + top as i32 - self.fraction_bits as i32).max(self.least_exponent());
        // Two bits stay below the last place: the half, and whether anything lies beyond it.
        let excess = unit - 2 - exponent;
        let kept = if excess >= 0 { shift_sticky(mantissa, excess as u32) } else { mantissa << -excess };
        let is_outward = self.mode == if negative { Mode::Down } else { Mode::Up };
        let carry =
            if self.mode == Mode::Nearest { kept & 3 == 3 || kept & 7 == 6 } else { is_outward && kept & 3 != 0 };
        let bits = (((unit - self.least_exponent()) as u128) << self.fraction_bits) + (kept >> 2) + u128::from(carry);
        let largest = self.infinity() - u64::from(self.mode != Mode::Nearest && !is_outward);
        self.sign(negative) | bits.min(largest.into()) as u64
    }

    /// The value of `bits`, for a format narrower than `f64`.
    pub fn widen(self, bits: u64) -> f64 {
        let (biased, fraction) = ((bits & self.infinity()) >> self.fraction_bits, bits % (1 << self.fraction_bits));
        let magnitude = if bits & self.infinity() == self.infinity() {
            if fraction == 0 { f64::INFINITY } else { f64::NAN }
        } else {
            let exponent = self.least_exponent() + biased.max(1) as i32 - 1;
            (fraction | u64::from(biased != 0) << self.fraction_bits) as f64
                * f64::from_bits(((exponent + 1023) as u64) << 52)
        };
        if bits & self.sign(true) == 0 { magnitude } else { -magnitude }
    }

    pub fn narrow(self, x: f64) -> u64 {
        match x {
            _ if x.is_nan() => self.sign(true) - 1,
            _ if x.is_infinite() => self.sign(x < 0.0) | self.infinity(),
            _ => self.round(Exact::of(x)),
        }
    }

    pub fn integer(self, value: i128) -> u64 {
        self.round(Exact { negative: value < 0, mantissa: value.unsigned_abs(), exponent: 0 })
    }

    pub fn mul(self, a: f64, b: f64) -> u64 {
        self.fma(a, b, if a.is_sign_negative() == b.is_sign_negative() { 0.0 } else { -0.0 })
    }

    pub fn fma(self, a: f64, b: f64, c: f64) -> u64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.narrow(a.mul_add(b, c));
        }
        let [a, b, c] = [a, b, c].map(Exact::of);
        let (negative, mantissa) = (a.negative != b.negative, a.mantissa * b.mantissa);
        let product = Exact { negative, mantissa, exponent: a.exponent + b.exponent };
        let cancelled = self.sign(self.mode == Mode::Down);
        let (x, y) = match (product.mantissa, c.mantissa) {
            (0, 0) if product.negative != c.negative => return cancelled,
            (0, _) => return self.round(c),
            (_, 0) => return self.round(product),
            _ => (product.with_top(125), c.with_top(125)),
        };
        let (large, small) = if (x.exponent, x.mantissa) >= (y.exponent, y.mantissa) { (x, y) } else { (y, x) };
        let aligned = shift_sticky(small.mantissa, (large.exponent - small.exponent) as u32);
        match if large.negative == small.negative { large.mantissa + aligned } else { large.mantissa - aligned } {
            0 => cancelled,
            mantissa => self.round(Exact { mantissa, ..large }),
        }
    }

    pub fn div(self, a: f64, b: f64) -> u64 {
        if a == 0.0 || b == 0.0 || !a.is_finite() || !b.is_finite() {
            return self.narrow(a / b);
        }
        let (a, b) = (Exact::of(a).with_top(127), Exact::of(b).with_top(63));
        let mantissa = (a.mantissa / b.mantissa) | u128::from(a.mantissa % b.mantissa != 0);
        self.round(Exact { negative: a.negative != b.negative, mantissa, exponent: a.exponent - b.exponent })
    }

    pub fn sqrt(self, a: f64) -> u64 {
        if a <= 0.0 || !a.is_finite() {
            return self.narrow(a.sqrt());
        }
        let a = Exact::of(a).with_top(125);
        let a = a.with_top(125 + (a.exponent & 1) as u32);
        let root = a.mantissa.isqrt();
        self.round(Exact { mantissa: root | u128::from(root * root != a.mantissa), exponent: a.exponent / 2, ..a })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> Vec<f64> {
        let mut values = vec![0.0, 1.0, 3.0, 0.1, f64::MAX, f64::MIN_POSITIVE, 5e-324, f64::INFINITY, 1e-40, 3e38];
        let mut state = 1u64;
        for exponent_mask in [0x7FF, 0x3F, 1].repeat(8) {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            values.push(f64::from_bits(state >> 12 | (0x3FF ^ state >> 3 & exponent_mask) << 52));
        }
        values.iter().flat_map(|&x| [x, -x]).collect()
    }

    /// Nearest must equal the host. Down and up must bracket it tightly, and toward zero is the smaller of those.
    fn check(host: f64, ty: Type, compute: impl Fn(Rounding) -> u64) {
        let value = |bits: u64| if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
        let bits = [Mode::Nearest, Mode::Zero, Mode::Down, Mode::Up].map(|mode| compute(Rounding::new(ty, mode)));
        let [nearest, zero, down, up] = bits.map(value);
        if host.is_nan() {
            return assert!(nearest.is_nan());
        }
        assert_eq!(nearest.to_bits(), host.to_bits());
        assert!(down <= up && (host == down || host == up) && (down == up || bits[2].abs_diff(bits[3]) == 1));
        assert_eq!(zero.abs(), down.abs().min(up.abs()));
    }

    #[test]
    fn every_mode_agrees_with_the_host() {
        let values = samples();
        for &a in &values {
            check(a.sqrt(), Type::F64, |r| r.sqrt(a));
            check((a as f32).into(), Type::F32, |r| r.narrow(a));
            for &b in &values {
                let (x, y) = (a as f32, b as f32);
                check(a * b, Type::F64, |r| r.mul(a, b));
                check(a / b, Type::F64, |r| r.div(a, b));
                check((x / y).into(), Type::F32, |r| r.div(x.into(), y.into()));
                for c in values.iter().step_by(5).copied().chain([-(a * b)]) {
                    check(a.mul_add(b, c), Type::F64, |r| r.fma(a, b, c));
                }
            }
        }
    }

    #[test]
    fn inexact_results_move_in_the_direction_asked() {
        let [down, up] = [Mode::Down, Mode::Up].map(|mode| Rounding::new(Type::F64, mode));
        assert_eq!(up.fma(1.0, 1.0, 1e-300), 1f64.next_up().to_bits());
        assert_eq!(down.fma(1.0, 1.0, -1e-300), 1f64.next_down().to_bits());
        assert_eq!(up.div(1.0, 3.0), (1f64 / 3.0).next_up().to_bits());
        assert_eq!(down.sqrt(2.0), 2f64.sqrt().next_down().to_bits());
        assert_eq!([down.sqrt(9.0), up.sqrt(9.0)], [3f64.to_bits(); 2]);
        assert_eq!(down.fma(1.0, 1.0, -1.0), (-0f64).to_bits());
        let half = Rounding::new(Type::F16, Mode::Nearest);
        assert_eq!([65504.0, 65520.0, 6e-8].map(|x| half.narrow(x)), [0x7BFF, 0x7C00, 1]);
        assert!((0..=0x7C00).all(|bits| half.narrow(half.widen(bits)) == bits));
    }
}
