//! `vprintf`.

use super::step::Context;
use super::{Machine, Result};

/// Wider fields and longer precisions are cut to this.
const MAX_FIELD: usize = 4096;

/// One `%` conversion.
#[derive(Default)]
struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// The integer argument's size in bytes.
    size: usize,
    letter: u8,
}

fn take_while<'a>(text: &mut &'a [u8], accepted: &[u8]) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| accepted.contains(byte)).count());
    *text = rest;
    taken
}

fn scientific(x: f64, precision: usize) -> (String, i32) {
    let text = format!("{x:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), exponent.parse().unwrap_or(0))
}

impl Conversion {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        [(negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")]
            .iter()
            .find(|case| case.0)
            .map_or("", |case| case.1)
    }

    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let fill = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        let text = match () {
            () if self.has(b'-') => [prefix.as_bytes(), body, &fill(b' ')].concat(),
            () if self.has(b'0') && allows_zeros => [prefix.as_bytes(), &fill(b'0'), body].concat(),
            () => [&fill(b' '), prefix.as_bytes(), body].concat(),
        };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }

    fn integer(&self, bits: u64) -> Vec<u8> {
        let spare = 64 - 8 * self.size;
        let (signed, unsigned) = ((bits << spare) as i64 >> spare, bits << spare >> spare);
        let is_marked = self.letter == b'p' || self.has(b'#') && unsigned != 0;
        let (prefix, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => (if is_marked { "0" } else { "" }, format!("{unsigned:o}")),
            _ => (if is_marked { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        self.pad(prefix, format!("{digits:0>0$}", self.precision.unwrap_or(0)).as_bytes(), self.precision.is_none())
    }

    fn real(&self, value: f64) -> Vec<u8> {
        let (x, precision) = (value.abs(), self.precision.unwrap_or(6));
        let with_exponent = |(digits, exponent): (String, i32)| format!("{digits}e{exponent:+03}");
        let trim = |digits: String| match digits.contains('.') && !self.has(b'#') {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => digits,
        };
        let body = match self.letter.to_ascii_lowercase() {
            _ if !x.is_finite() => x.to_string().to_lowercase(),
            b'f' => format!("{x:.precision$}"),
            b'e' => with_exponent(scientific(x, precision)),
            _ => match scientific(x, precision.max(1) - 1) {
                (_, exponent) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    trim(format!("{x:.0$}", (precision.max(1) as i32 - 1 - exponent) as usize))
                }
                (digits, exponent) => with_exponent((trim(digits), exponent)),
            },
        };
        self.pad(self.sign(value.is_sign_negative() && !value.is_nan()), body.as_bytes(), x.is_finite())
    }
}

impl Machine<'_> {
    /// The bytes at `address`, up to a NUL.
    pub(super) fn string(&mut self, address: u64, context: &Context) -> Result<Vec<u8>> {
        self.string_up_to(address, usize::MAX, context)
    }

    fn string_up_to(&mut self, address: u64, limit: usize, context: &Context) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < limit {
            match self.read(address.wrapping_add(text.len() as u64), 1, context)? {
                0 => break,
                byte => text.push(byte as u8),
            }
        }
        Ok(text)
    }

    /// The next argument, which is aligned to its size.
    fn argument(&mut self, values: &mut u64, bytes: u64, context: &Context) -> Result<u64> {
        let address = values.wrapping_add(bytes - 1) / bytes * bytes;
        *values = address.wrapping_add(bytes);
        self.read(address, bytes as usize, context)
    }

    /// A width or precision: digits, or `*` for an argument.
    fn field(&mut self, format: &mut &[u8], values: &mut u64, context: &Context) -> Result<usize> {
        let number = match take_while(format, b"*") {
            [] => take_while(format, b"0123456789")
                .iter()
                .fold(0, |n, digit| (n * 10 + usize::from(digit - b'0')).min(MAX_FIELD)),
            _ => (self.argument(values, 4, context)? as i32).unsigned_abs() as usize,
        };
        Ok(number.min(MAX_FIELD))
    }

    pub(super) fn print(&mut self, format: u64, mut values: u64, context: &Context) -> Result<()> {
        let format = self.string(format, context)?;
        let mut rest = &format[..];
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' {
                self.device.printed.push(byte);
                continue;
            }
            let mut conversion =
                Conversion { flags: take_while(&mut rest, b"-+ #0").to_vec(), ..Conversion::default() };
            conversion.width = self.field(&mut rest, &mut values, context)?;
            if !take_while(&mut rest, b".").is_empty() {
                conversion.precision = Some(self.field(&mut rest, &mut values, context)?);
            }
            let length = take_while(&mut rest, b"hlzjt");
            conversion.letter = rest.split_off_first().copied().unwrap_or(b'%');
            conversion.size = match length {
                b"" if conversion.letter != b'p' => 4,
                b"h" => 2,
                b"hh" => 1,
                _ => 8,
            };
            let text = match conversion.letter {
                b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'p' => {
                    conversion.integer(self.argument(&mut values, conversion.size.max(4) as u64, context)?)
                }
                b'f' | b'F' | b'e' | b'E' | b'g' | b'G' => {
                    conversion.real(f64::from_bits(self.argument(&mut values, 8, context)?))
                }
                b'c' => conversion.pad("", &[self.argument(&mut values, 4, context)? as u8], false),
                b's' => {
                    let address = self.argument(&mut values, 8, context)?;
                    conversion.pad(
                        "",
                        &self.string_up_to(address, conversion.precision.unwrap_or(usize::MAX), context)?,
                        false,
                    )
                }
                b'%' => vec![b'%'],
                letter => vec![b'%', letter],
            };
            self.device.printed.extend(text);
        }
        Ok(())
    }
}
