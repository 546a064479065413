//! Holds quads to what is known of doubles, over seeded random bits.

use cuf_quad::{Function, Quad, Rounding};

/// Marsaglia's xorshift.
fn random_bits() -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0x9e37_79b9_7f4a_7c15_u64), |bits| {
        let bits = bits ^ bits << 13;
        let bits = bits ^ bits >> 7;
        Some(bits ^ bits << 17)
    })
}

const SPECIAL: [f64; 9] = [0.0, -0.0, 1.0, -1.0, f64::MAX, 5e-324, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

fn pairs(count: usize) -> Vec<(f64, f64)> {
    let random = random_bits().map(f64::from_bits).zip(random_bits().skip(1).map(f64::from_bits)).take(count);
    let moderate = random_bits().map(|bits| (f64::from(bits as i32) / 3e8, f64::from((bits >> 32) as i32) / 7e8));
    let special = SPECIAL.into_iter().flat_map(|x| SPECIAL.map(|y| (x, y)));
    random.chain(moderate.take(count)).chain(special).collect()
}

fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

fn apply(name: &str, x: f64, y: f64) -> f64 {
    Function::named(name, false).unwrap().apply([x, y].map(|it| [it.into(), Quad::default()]))[0].to_f64()
}

/// A quad has over twice the bits of a double, so rounding these twice changes nothing.
#[test]
fn arithmetic_rounds_as_that_of_doubles() {
    for (x, y) in pairs(2000) {
        let [a, b] = [x, y].map(Quad::from);
        for (quad, double) in [(a + b, x + y), (a - b, x - y), (a * b, x * y), (a / b, x / y)] {
            assert!(is_same(quad.to_f64(), double), "{x:e} and {y:e} give {double:e}, not {quad:?}");
        }
        assert!(is_same(apply("sqrt", x, 0.0), x.sqrt()), "the root of {x:e}");
        assert!(is_same(apply("mod", x, y), x % y), "{x:e} by {y:e}");
        assert!(is_same(a.to_f32().into(), (x as f32).into()), "{x:e} as a single");
        assert_eq!(a.partial_cmp(&b), x.partial_cmp(&y));
    }
}

#[test]
fn functions_agree_with_those_of_doubles() {
    type Row = (&'static str, fn(f64, f64) -> f64);
    let rows: [Row; 17] = [
        ("exp", |x, _| x.exp()),
        ("log", |x, _| x.ln()),
        ("log10", |x, _| x.log10()),
        ("sin", |x, _| x.sin()),
        ("cos", |x, _| x.cos()),
        ("tan", |x, _| x.tan()),
        ("asin", |x, _| x.asin()),
        ("acos", |x, _| x.acos()),
        ("atan", |x, _| x.atan()),
        ("sinh", |x, _| x.sinh()),
        ("cosh", |x, _| x.cosh()),
        ("tanh", |x, _| x.tanh()),
        ("floor", |x, _| x.floor()),
        ("ceiling", |x, _| x.ceil()),
        ("anint", |x, _| x.round()),
        ("atan2", f64::atan2),
        ("pow", f64::powf),
    ];
    for (x, y) in pairs(40) {
        for (name, function) in rows {
            let wanted = function(x, y);
            let found = apply(name, x, if matches!(name, "atan2" | "pow") { y } else { 0.0 });
            let is_near = is_same(found, wanted) || found.to_bits().abs_diff(wanted.to_bits()) <= 4;
            assert!(is_near, "{name} of {x:e} and {y:e} is {wanted:e}, not {found:e}");
        }
    }
}

#[test]
fn digits_lead_back_to_the_same_bits() {
    let random = random_bits().zip(random_bits().skip(7)).map(|(high, low)| u128::from(high) << 64 | u128::from(low));
    let quads = random.take(40).map(Quad).chain([Quad(1), Quad::TINY, Quad::HUGE]);
    for value in quads.map(Quad::abs).filter(|value| value.is_finite()) {
        let (mut digits, exponent) = value.to_decimal();
        assert_eq!(Quad::from_decimal(&digits, exponent, Rounding::Outwards), value);
        digits.push(b'1');
        let above = |rounding| Quad::from_decimal(&digits, exponent - 1, rounding).0 - value.0;
        assert_eq!([Rounding::Inwards, Rounding::Nearest, Rounding::Outwards].map(above), [0, 0, 1]);
    }
}
