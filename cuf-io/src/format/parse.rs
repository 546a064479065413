//! The syntax of formats. Blanks mean nothing outside strings, and commas and widths may be left out.

use super::{Control, Defined, Descriptor, Format, Letter, Step, WIDTH_LIMIT, error_at};
use crate::error::{Error, Result};
use crate::modes::{Round, Sign};

const REPEAT_LIMIT: usize = i32::MAX as usize;
const UNLIMITED: u64 = u64::MAX;

/// A group whose closing parenthesis is still to come.
#[derive(Default)]
struct Group {
    repeat: u64,
    has_data: bool,
    /// The columns, records and steps of one trip that no item pays for.
    work: u64,
}

struct Parser<'a> {
    text: &'a [u8],
    position: usize,
    format: Format,
    group: Group,
    outer_groups: Vec<Group>,
}

pub(super) fn parse(text: &[u8]) -> Result<Format> {
    let format =
        Format { text: text.to_vec(), steps: Vec::new(), reversion: 0, defined: Vec::new(), moves_left: false };
    let mut parser = Parser { text, position: 0, format, group: Group::default(), outer_groups: Vec::new() };
    if !parser.eat(b'(') {
        return Err(error_at(text, 0, "Missing initial left parenthesis in format"));
    }
    loop {
        if parser.eat(b')') {
            // Whatever follows the last parenthesis is ignored.
            let Some(outer) = parser.outer_groups.pop() else { return Ok(parser.format) };
            parser.close_group(outer)?;
        } else if !parser.eat(b',') {
            parser.item()?;
        }
    }
}

impl Parser<'_> {
    fn error(&self, message: &str) -> Error {
        error_at(self.text, self.position.min(self.text.len().saturating_sub(1)), message)
    }

    fn peek(&mut self) -> Option<u8> {
        while self.text.get(self.position).is_some_and(u8::is_ascii_whitespace) {
            self.position += 1;
        }
        self.text.get(self.position).map(u8::to_ascii_uppercase)
    }

    fn eat(&mut self, wanted: u8) -> bool {
        let is_there = self.peek() == Some(wanted);
        self.position += usize::from(is_there);
        is_there
    }

    fn number(&mut self, limit: usize) -> Result<Option<usize>> {
        let mut number: Option<usize> = None;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            let value = number.unwrap_or(0).saturating_mul(10).saturating_add(usize::from(digit - b'0'));
            if value > limit {
                return Err(self.error("Value overflow in format").with_note(format!("the limit here is {limit}")));
            }
            number = Some(value);
            self.position += 1;
        }
        Ok(number)
    }

    fn signed_number(&mut self) -> Result<Option<i32>> {
        let is_negative = self.eat(b'-');
        if !is_negative {
            self.eat(b'+');
        }
        let number = self.number(REPEAT_LIMIT)?;
        Ok(number.map(|number| if is_negative { -(number as i32) } else { number as i32 }))
    }

    fn positive_number(&mut self) -> Result<usize> {
        let number = self.number(WIDTH_LIMIT)?.filter(|number| *number > 0);
        number.ok_or_else(|| self.error("Positive integer required in format"))
    }

    fn item(&mut self) -> Result<()> {
        if self.eat(b'*') {
            if !self.eat(b'(') {
                return Err(self.error("Left parenthesis required after '*'"));
            }
            self.open_group(UNLIMITED);
            return Ok(());
        }
        let number = self.signed_number()?;
        if self.peek() == Some(b'P') {
            let scale = number.ok_or_else(|| self.error("P descriptor requires leading scale factor"))?;
            self.position += 1;
            self.add_work(scale.unsigned_abs().into())?;
            return self.control(Control::Scale(scale));
        }
        let count = number.unwrap_or(1);
        if count < 0 || (count == 0 && self.peek() != Some(b'X')) {
            return Err(self.error("Expected P edit descriptor in format"));
        }
        let count = count as usize;
        let Some(first) = self.peek() else { return Err(self.error("Unexpected end of format string")) };
        let column = self.position;
        self.position += 1;

        if let Some(letter) = self.data_letter(first)? {
            let descriptor = self.descriptor(letter, column)?;
            self.format.steps.push(Step::Data { descriptor, repeat: count as u64 });
            self.group.has_data = true;
            return Ok(());
        }
        let control = match first {
            b'(' => {
                self.open_group(count as u64);
                return Ok(());
            }
            b':' => {
                self.format.steps.push(Step::Colon);
                return self.add_work(1);
            }
            b'X' => Control::Right(count),
            b'/' => Control::NextRecord(count),
            b'H' if number.is_some() => Control::Text(self.hollerith(count)?),
            b'\'' | b'"' => {
                let text = self.string(first)?;
                if text.len().saturating_mul(count) > WIDTH_LIMIT {
                    return Err(self.too_much_work());
                }
                Control::Text(text.repeat(count))
            }
            _ => self.plain_control(first, column)?,
        };
        self.control(control)
    }

    /// A control descriptor that has no number in front.
    fn plain_control(&mut self, first: u8, column: usize) -> Result<Control> {
        Ok(match first {
            b'$' | b'\\' => Control::KeepRecord,
            b'T' if self.eat(b'L') => Control::Left(self.positive_number()?),
            b'T' if self.eat(b'R') => Control::Right(self.positive_number()?),
            b'T' => Control::Column(self.positive_number()? - 1),
            b'S' if self.eat(b'P') => Control::Sign(Sign::Plus),
            b'S' if self.eat(b'S') => Control::Sign(Sign::Suppress),
            b'S' => Control::Sign(Sign::Default),
            b'B' if self.eat(b'N') => Control::BlanksAreZeros(false),
            b'B' if self.eat(b'Z') => Control::BlanksAreZeros(true),
            b'D' if self.eat(b'C') => Control::Point(b','),
            b'D' if self.eat(b'P') => Control::Point(b'.'),
            b'R' if self.eat(b'U') => Control::Round(Round::Up),
            b'R' if self.eat(b'D') => Control::Round(Round::Down),
            b'R' if self.eat(b'Z') => Control::Round(Round::Zero),
            b'R' if self.eat(b'N') => Control::Round(Round::Nearest),
            b'R' if self.eat(b'C') => Control::Round(Round::Compatible),
            b'R' if self.eat(b'P') => Control::Round(Round::Default),
            _ => {
                let message = format!("Unexpected element '{}' in format", first.escape_ascii());
                return Err(error_at(self.text, column, &message));
            }
        })
    }

    fn data_letter(&mut self, first: u8) -> Result<Option<Letter>> {
        Ok(Some(match first {
            b'I' => Letter::I,
            b'B' if !matches!(self.peek(), Some(b'N' | b'Z')) => Letter::B,
            b'O' => Letter::O,
            b'Z' => Letter::Z,
            b'F' => Letter::F,
            b'E' if self.eat(b'N') => Letter::En,
            b'E' if self.eat(b'S') => Letter::Es,
            b'E' if self.eat(b'X') => Letter::Ex,
            b'E' => Letter::E,
            b'D' if self.eat(b'T') => self.defined()?,
            b'D' if !matches!(self.peek(), Some(b'C' | b'P')) => Letter::D,
            b'G' => Letter::G,
            b'L' => Letter::L,
            b'A' => Letter::A,
            _ => return Ok(None),
        }))
    }

    fn descriptor(&mut self, letter: Letter, column: usize) -> Result<Descriptor> {
        let mut descriptor = Descriptor { letter, width: None, digits: None, exponent_digits: None, column };
        if matches!(letter, Letter::Dt(_)) {
            return Ok(descriptor);
        }
        descriptor.width = self.number(WIDTH_LIMIT)?.or((letter == Letter::L).then_some(1));
        let Some(width) = descriptor.width else { return Ok(descriptor) };
        if letter == Letter::A && width == 0 {
            return Err(error_at(self.text, self.position - 1, "Zero width in format descriptor"));
        }
        if matches!(letter, Letter::A | Letter::L) {
            return Ok(descriptor);
        }
        if !self.eat(b'.') {
            let is_complete = matches!(letter, Letter::I | Letter::B | Letter::O | Letter::Z);
            if is_complete || (letter == Letter::G && width == 0) {
                return Ok(descriptor);
            }
            return Err(self.error("Period required in format"));
        }
        descriptor.digits = self.number(WIDTH_LIMIT)?;
        if descriptor.digits.is_none() {
            return Err(self.error("Nonnegative width required in format"));
        }
        if matches!(letter, Letter::E | Letter::En | Letter::Es | Letter::Ex | Letter::D | Letter::G) && self.eat(b'E')
        {
            descriptor.exponent_digits = self.number(WIDTH_LIMIT)?;
            if descriptor.exponent_digits.is_none() {
                return Err(self.error("Positive exponent width required in format"));
            }
        }
        Ok(descriptor)
    }

    fn defined(&mut self) -> Result<Letter> {
        let mut defined = Defined { name: Vec::new(), numbers: Vec::new() };
        if let Some(quote @ (b'\'' | b'"')) = self.peek() {
            self.position += 1;
            defined.name = self.string(quote)?;
        }
        if self.eat(b'(') {
            loop {
                let number = self.signed_number()?;
                defined.numbers.push(number.ok_or_else(|| self.error("Positive integer required in format"))?);
                if self.eat(b')') {
                    break;
                }
                if !self.eat(b',') {
                    return Err(self.error("Right parenthesis expected in format"));
                }
            }
        }
        self.format.defined.push(defined);
        Ok(Letter::Dt(self.format.defined.len() - 1))
    }

    /// The rest of a string whose opening quote has been read.
    fn string(&mut self, quote: u8) -> Result<Vec<u8>> {
        let mut string = Vec::new();
        while let Some(&byte) = self.text.get(self.position) {
            self.position += 1;
            if byte == quote {
                if self.text.get(self.position) != Some(&quote) {
                    return Ok(string);
                }
                self.position += 1;
            }
            string.push(byte);
        }
        Err(self.error("Unterminated character constant in format"))
    }

    fn hollerith(&mut self, length: usize) -> Result<Vec<u8>> {
        let text = self.text[self.position..].get(..length);
        let text = text.ok_or_else(|| self.error("Hollerith constant extends past the end of the format"))?;
        self.position += length;
        Ok(text.to_vec())
    }

    fn control(&mut self, control: Control) -> Result<()> {
        let work = match &control {
            Control::Text(text) => text.len(),
            Control::Right(count) | Control::NextRecord(count) => *count,
            _ => 1,
        };
        self.format.moves_left |= matches!(control, Control::Left(_) | Control::Column(_));
        self.format.steps.push(Step::Control(control));
        self.add_work(work.max(1) as u64)
    }

    fn open_group(&mut self, repeat: u64) {
        if self.outer_groups.is_empty() {
            self.format.reversion = self.format.steps.len();
        }
        self.format.steps.push(Step::Open { repeat });
        let outer = std::mem::replace(&mut self.group, Group { repeat, ..Group::default() });
        self.outer_groups.push(outer);
    }

    fn close_group(&mut self, outer: Group) -> Result<()> {
        let group = std::mem::replace(&mut self.group, outer);
        self.format.steps.push(Step::Close);
        if group.has_data {
            self.group.has_data = true;
            return self.add_work(group.work);
        }
        if group.repeat == UNLIMITED {
            return Err(self.error("'*' requires at least one associated data descriptor"));
        }
        self.add_work(group.work.max(1) * group.repeat)
    }

    fn add_work(&mut self, work: u64) -> Result<()> {
        self.group.work += work;
        if self.group.work > WIDTH_LIMIT as u64 { Err(self.too_much_work()) } else { Ok(()) }
    }

    fn too_much_work(&self) -> Error {
        let note = format!("apart from its items, a format may make {WIDTH_LIMIT} columns and records");
        error_at(self.text, self.position - 1, "Repeat count too large in format").with_note(note)
    }
}
