//! Fortran's elemental functions, by name. It may depend on every other module.

use crate::complex::{Complex, rotated};
use crate::exact::Exact;
use crate::number::{Quad, ROUNDING_BITS};
use crate::series::{Precision, one};

/// `None` is a NaN.
#[derive(Clone, Copy)]
enum Rule {
    /// Of the bits of one or two reals.
    Bits(fn(Quad, Quad) -> Quad),
    /// Of one or two reals that are not NaNs.
    Real(fn(Precision, &Exact, &Exact) -> Option<Exact>),
    /// Likewise, by a formula that loses bits where its argument is large or small.
    Sensitive(fn(Precision, &Exact) -> Option<Exact>),
    /// Of one or two finite complex numbers.
    Complex(fn(Precision, &Complex, &Complex) -> Option<Complex>),
    SensitiveComplex(fn(Precision, &Complex) -> Option<Complex>),
}

#[rustfmt::skip]
static TABLE: &[(&str, Rule)] = &[
    ("abs", Rule::Bits(|x, _| x.abs())),
    ("sign", Rule::Bits(|x, y| x.signed(y.is_negative()))),
    ("dim", Rule::Bits(|x, y| if x <= y { Quad::default() } else { x - y })),
    ("isnan", Rule::Bits(|x, _| Quad::from(i64::from(x.is_nan())))),
    ("nearest", Rule::Bits(nearest)),
    ("mod", Rule::Bits(remainder)),
    ("modulo", Rule::Bits(modulo)),
    ("pow", Rule::Bits(power)),
    ("exponent", Rule::Bits(exponent)),
    ("aint", Rule::Real(|_, x, _| Some(x.whole()))),
    ("anint", Rule::Real(|_, x, _| Some(x.nearest_whole()))),
    ("nint", Rule::Real(|_, x, _| Some(x.nearest_whole()))),
    ("floor", Rule::Real(|_, x, _| Some(floor(x)))),
    ("ceiling", Rule::Real(|_, x, _| Some(-&floor(&-x)))),
    ("fraction", Rule::Real(|_, x, _| fraction(x))),
    ("scale", Rule::Real(|_, x, count| Some(scaled(x.clone(), count)))),
    ("set_exponent", Rule::Real(|_, x, count| Some(scaled(fraction(x)?, count)))),
    ("spacing", Rule::Real(|_, x, _| (!x.is_infinite()).then(|| one().scaled((x.size() - 113).max(-16382))))),
    ("rrspacing", Rule::Real(|_, x, _| Some(fraction(x)?.abs().scaled(113)))),
    ("sqrt", Rule::Real(|_, x, _| Precision(ROUNDING_BITS).sqrt(x))),
    ("hypot", Rule::Real(|_, x, y| Some(Precision(ROUNDING_BITS).hypot(x, y)))),
    ("exp", Rule::Real(|p, x, _| Some(p.exp(x)))),
    ("log", Rule::Real(|p, x, _| p.log(x))),
    ("log10", Rule::Real(|p, x, _| Some(p.divide(&p.log(x)?, &p.log(&Exact::new(10))?)))),
    ("sin", Rule::Sensitive(|p, x| Some(p.sin_cos(x)?.0))),
    ("cos", Rule::Sensitive(|p, x| Some(p.sin_cos(x)?.1))),
    ("tan", Rule::Sensitive(|p, x| p.sin_cos(x).map(|(sin, cos)| p.divide(&sin, &cos)))),
    ("asin", Rule::Real(|p, x, _| Some(p.atan2(x, &p.sqrt(&(&one() - &(x * x)))?)))),
    ("acos", Rule::Real(|p, x, _| Some(p.atan2(&p.sqrt(&(&one() - &(x * x)))?, x)))),
    ("atan", Rule::Real(|p, x, _| Some(p.atan2(x, &one())))),
    ("atan2", Rule::Real(|p, y, x| Some(p.atan2(y, x)))),
    ("sinh", Rule::Sensitive(|p, x| Some(p.sinh_cosh(x).0))),
    ("cosh", Rule::Real(|p, x, _| Some(p.sinh_cosh(x).1))),
    ("tanh", Rule::Sensitive(|p, x| Some(p.sinh_cosh(x)).map(|(sinh, cosh)| p.divide(&sinh, &cosh)))),
    ("asinh", Rule::Sensitive(Precision::asinh)),
    ("acosh", Rule::Real(|p, x, _| p.log(&(x + &p.sqrt(&(&(x * x) - &one()))?)).filter(|_| !x.is_negative))),
    ("atanh", Rule::Sensitive(|p, x| Some((&p.log(&(&one() + x))? - &p.log(&(&one() - x))?).scaled(-1).signed(x.is_negative)))),
    ("erf", Rule::Real(|p, x, _| Some(p.error_functions(x).0))),
    ("erfc", Rule::Real(|p, x, _| Some(p.error_functions(x).1))),
    ("gamma", Rule::Real(gamma)),
    ("log_gamma", Rule::Real(|p, x, _| Some(p.log_gamma(x)?.0))),
    ("abs", Rule::Complex(|p, (x, y), _| Some((p.hypot(x, y), Exact::new(0))))),
    ("conjg", Rule::Complex(|_, (x, y), _| Some((x.clone(), -y)))),
    ("divide", Rule::Complex(Precision::quotient)),
    ("pow", Rule::Complex(Precision::complex_power)),
    ("sqrt", Rule::Complex(|p, z, _| Some(p.complex_sqrt(z)))),
    ("log", Rule::Complex(|p, z, _| p.complex_log(z))),
    ("exp", Rule::SensitiveComplex(Precision::complex_exp)),
    ("sinh", Rule::SensitiveComplex(|p, z| Some(p.complex_sinh_cosh(z)?.0))),
    ("cosh", Rule::SensitiveComplex(|p, z| Some(p.complex_sinh_cosh(z)?.1))),
    ("tanh", Rule::SensitiveComplex(Precision::complex_tanh)),
    ("sin", Rule::SensitiveComplex(|p, z| rotated(z, |z| Some(p.complex_sinh_cosh(z)?.0)))),
    ("cos", Rule::SensitiveComplex(|p, (x, y)| Some(p.complex_sinh_cosh(&(-y, x.clone()))?.1))),
    ("tan", Rule::SensitiveComplex(|p, z| rotated(z, |z| p.complex_tanh(z)))),
    ("asin", Rule::SensitiveComplex(|p, z| Some(p.complex_asin_acos(z)?.0))),
    ("acos", Rule::SensitiveComplex(|p, z| Some(p.complex_asin_acos(z)?.1))),
    ("atan", Rule::SensitiveComplex(|p, z| rotated(z, |z| p.complex_atanh(z)))),
    ("asinh", Rule::SensitiveComplex(|p, z| rotated(z, |z| Some(p.complex_asin_acos(z)?.0)))),
    ("acosh", Rule::SensitiveComplex(|p, z| p.complex_asin_acos(z).map(|(_, (u, v))| (v.abs(), u.signed(z.1.is_negative))))),
    ("atanh", Rule::SensitiveComplex(Precision::complex_atanh)),
];

/// A function of one or two quads, real or complex. An integer argument or result is a quad too, and a logical is 0 or 1.
///
/// ```
/// use cuf_quad::{Function, Quad};
///
/// let [zero, two, four] = [0_i64, 2, 4].map(Quad::from);
/// let sqrt = Function::named("sqrt", true).unwrap();
/// assert_eq!(sqrt.apply([[-four, zero], [zero, zero]]), [zero, two]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function(u32);

impl Function {
    /// The one with an intrinsic's generic name, or `pow` or `divide` for an operator.
    pub fn named(name: &str, is_complex: bool) -> Option<Self> {
        let takes_complex = |rule: &Rule| matches!(rule, Rule::Complex(_) | Rule::SensitiveComplex(_));
        let position = TABLE.iter().position(|(known, rule)| *known == name && takes_complex(rule) == is_complex)?;
        Some(Self(position as u32))
    }

    /// What compiled code knows it by.
    pub fn number(self) -> u32 {
        self.0
    }

    /// The inverse of [`Self::number`].
    pub fn numbered(number: u32) -> Option<Self> {
        ((number as usize) < TABLE.len()).then_some(Self(number))
    }

    /// Each argument and the result have a real and an imaginary part. Those that the function lacks are 0.
    pub fn apply(self, arguments: [[Quad; 2]; 2]) -> [Quad; 2] {
        let parts = arguments.as_flattened();
        let [first, second] = arguments.map(|[x, y]| (x.exact(), y.exact()));
        let as_complex = |real: Option<Exact>| real.map(|real| (real, Exact::new(0)));
        let result = match TABLE[self.0 as usize].1 {
            Rule::Bits(function) => return [function(parts[0], parts[2]), Quad::default()],
            _ if parts.iter().any(|part| part.is_nan()) => None,
            Rule::Real(function) => as_complex(function(Precision::plain(), &first.0, &second.0)),
            Rule::Sensitive(function) => as_complex(function(Precision::to_suit(&[&first.0]), &first.0)),
            _ if !parts.iter().all(|part| part.is_finite()) => None,
            Rule::Complex(function) => function(Precision::plain(), &first, &second),
            Rule::SensitiveComplex(function) => function(Precision::to_suit(&[&first.0, &first.1]), &first),
        };
        result.map_or([Quad::NAN; 2], |(x, y)| [Quad::nearest(&x), Quad::nearest(&y)])
    }
}

fn floor(x: &Exact) -> Exact {
    let whole = x.whole();
    if (x - &whole).is_below_zero() { &whole - &one() } else { whole }
}

fn fraction(x: &Exact) -> Option<Exact> {
    (!x.is_infinite()).then(|| if x.is_zero() { x.clone() } else { x.clone().scaled(-x.size()) })
}

fn exponent(x: Quad, _: Quad) -> Quad {
    match x.stand_in().abs() {
        0.0 => Quad::default(),
        1.0 => Quad::from(x.exact().size()),
        _ => Quad::from(i64::from(i32::MAX)),
    }
}

fn scaled(x: Exact, count: &Exact) -> Exact {
    // This takes any finite number out of range, and brings no infinity into it.
    const REACH: i64 = 34_000;
    x.scaled(count.to_integer().clamp(-REACH, REACH))
}

fn nearest(x: Quad, direction: Quad) -> Quad {
    match x {
        _ if x.is_nan() => x,
        _ if x == Quad::default() => Quad(1).signed(direction.is_negative()),
        _ if x.is_negative() != direction.is_negative() => Quad(x.0 - 1),
        _ => Quad(x.0 + u128::from(x.is_finite())),
    }
}

fn remainder(x: Quad, divisor: Quad) -> Quad {
    if (x.stand_in() % divisor.stand_in()).is_nan() {
        Quad::NAN
    } else {
        Quad::nearest(&x.exact().remainder(&divisor.exact()))
    }
}

fn modulo(x: Quad, divisor: Quad) -> Quad {
    let rest = remainder(x, divisor);
    let is_beyond = rest != Quad::default() && rest.is_negative() != divisor.is_negative();
    if is_beyond { rest + divisor } else { rest.signed(divisor.is_negative()) }
}

fn power(base: Quad, exponent: Quad) -> Quad {
    let unit = Quad::from(1_i64);
    if base == unit || exponent == Quad::default() {
        return unit;
    }
    let precision = Precision::plain();
    let parity = exponent.exact().remainder(&Exact::new(2));
    let is_whole = parity.remainder(&one()).is_zero();
    if base.is_nan() || exponent.is_nan() || base.stand_in() == -1.0 && !is_whole {
        return Quad::NAN;
    }
    let power = precision.log(&base.abs().exact()).map(|log| precision.exp(&(&log * &exponent.exact())));
    power.map_or(Quad::NAN, |power| Quad::nearest(&power).signed(base.is_negative() && is_whole && !parity.is_zero()))
}

fn gamma(precision: Precision, x: &Exact, _: &Exact) -> Option<Exact> {
    if x.is_below_zero() && x.remainder(&one()).is_zero() {
        return None;
    }
    let (log, is_negative) = precision.log_gamma(x)?;
    Some(precision.exp(&log).signed(is_negative))
}
