//! Strings. A string is where its characters lie, and a length that is an IR value.
//!
//! This folder depends on places, views and the builder, and on nothing of statements or calls. What always holds:
//!
//! - No code grows with a length. Up to [`SHORT`] characters of a constant length are written out, so that they can
//!   live in registers; everything else is a loop.
//! - A length is never negative, and that many characters may be accessed. Taking a substring and passing an argument
//!   are guarded, so nothing here needs a guard of its own.
//! - A length that is a constant is in the [`Type`]. `Character(None)` is left for those that are not, and code that
//!   has no use for them refuses that type.
//! - `//`, `trim`, padding and cutting copy nothing. They make a new list of [`Run`]s, which is read when it is used.

mod copy;
mod indirect;
mod length;
mod search;
mod substring;

pub use length::{Length, SizedType};
pub use search::Search;

use super::data::Place;
use super::{FunctionLowerer, Outcome};
use crate::ir::{self, Memory, Value};
use crate::sema::program::{Constant, Scalar, Type};

/// The most characters that are handled one by one, without a loop.
const SHORT: i64 = 32;

const CHARACTER: Type = Type::Character(Some(1));
const BLANK: u8 = b' ';

/// Characters that follow one another.
#[derive(Clone, Debug)]
pub struct Run {
    /// The first of them; `None` if all are blanks.
    pub start: Option<Place>,
    pub length: Length,
}

/// The value of a string.
#[derive(Clone, Debug)]
pub struct Characters {
    pub runs: Vec<Run>,
    /// The sum of the runs' lengths, which can be a constant where they are not.
    pub length: Length,
}

impl FunctionLowerer<'_> {
    /// The string that lies at a place.
    pub fn string_at(&mut self, place: &Place) -> Characters {
        let length = self.length_of(place.sized_type());
        Characters { runs: vec![Run { start: Some(place.part(CHARACTER, 0)), length }], length }
    }

    pub fn empty_string(&mut self) -> Characters {
        Characters { runs: Vec::new(), length: self.constant_length(0) }
    }

    /// The string of one character, whose code is an `I8`.
    pub fn string_of_code(&mut self, code: Value) -> Outcome<Characters> {
        let place = self.local("character", CHARACTER, 1)?;
        self.store_word(&place, code)?;
        Ok(self.string_at(&place))
    }

    pub fn constant_string(&mut self, text: &[u8]) -> Outcome<Characters> {
        // Analysis pads what is assigned to a long variable, and those blanks would fill a table.
        let trimmed = text.iter().rposition(|code| *code != BLANK).map_or(0, |last| last + 1);
        let kept = if text.len() - trimmed > SHORT as usize { &text[..trimmed] } else { text };
        let constant = Constant::Scalar(Scalar::Character(kept.into()));
        let table = self.table("constant", Type::Character(Some(kept.len() as u32)), Some(&constant), 1)?;
        let string = self.string_at(&table);
        let length = self.constant_length(text.len() as i64);
        Ok(self.resized(&string, length))
    }

    pub fn concatenated(&mut self, first: &Characters, second: &Characters) -> Characters {
        let runs = [&first.runs[..], &second.runs].concat();
        Characters { runs, length: self.sum_of_lengths(first.length, second.length) }
    }

    /// `a` if the `Bool` holds, and otherwise `b`.
    pub fn either_string(&mut self, condition: Value, a: &Characters, b: &Characters) -> Characters {
        let none = self.wide(0);
        let [a, b] = [(a, condition), (b, self.builder.not(condition))].map(|(string, is_chosen)| {
            let length = self.builder.select(is_chosen, string.length.value, none);
            self.resized(string, self.length(length, string.length.most))
        });
        self.concatenated(&a, &b)
    }

    /// A string cut, or padded with blanks.
    pub fn resized(&mut self, string: &Characters, length: Length) -> Characters {
        if string.length.value == length.value {
            return string.clone();
        }
        let mut runs = Vec::new();
        let mut left = length;
        for run in &string.runs {
            let taken = self.shorter_length(run.length, left);
            left = self.length_after(left, taken);
            runs.push(Run { start: run.start.clone(), length: taken });
        }
        runs.push(Run { start: None, length: left });
        runs.retain(|run| run.length.most != Some(0));
        Characters { runs, length }
    }

    /// The place some characters further on.
    pub fn skipping(&mut self, start: &Place, count: Value) -> Place {
        self.displaced(&start.part(CHARACTER, 0), 1, count, 0)
    }

    /// The constant bytes from a place on, if it is a fixed one in a table.
    fn table_bytes(&self, place: &Place) -> Option<&[u8]> {
        let Memory::Table(table) = self.memory_of(place) else { return None };
        let start = usize::try_from(place.address.displacement).ok().filter(|_| place.address.terms.is_empty())?;
        self.library.module.tables[table].0.get(start..)
    }

    /// The `I8` at a position of a run, counted from 0.
    pub fn code_at(&mut self, run: &Run, position: Value) -> Value {
        let Some(start) = &run.start else { return self.builder.integer(ir::Type::I8, BLANK.into()) };
        let place = self.skipping(start, position);
        match self.table_bytes(&place).and_then(|bytes| bytes.first().copied()) {
            Some(code) => self.builder.integer(ir::Type::I8, code.into()),
            None => self.load_word(&place, ir::Type::I8),
        }
    }

    /// The text of a run that is part of a constant.
    pub fn constant_text(&self, run: &Run) -> Option<String> {
        let length = self.builder.as_integer(run.length.value)? as usize;
        match &run.start {
            Some(start) => Some(String::from_utf8_lossy(self.table_bytes(start)?.get(..length)?).into_owned()),
            None => (length <= u16::MAX.into()).then(|| " ".repeat(length)),
        }
    }

    /// The positions of a short string, which are written out.
    fn short_positions(&mut self, length: Value) -> Option<Vec<Value>> {
        let length = self.builder.as_integer(length).filter(|length| *length <= SHORT)?;
        Some((0..length).map(|position| self.wide(position)).collect())
    }

    /// The first, last and step of a loop over the positions from 0 that are below `length`.
    fn position_limits(&mut self, length: Value, is_backwards: bool) -> [Value; 3] {
        let first = self.wide(0);
        let last = self.builder.add_constant(length, -1);
        if is_backwards { [last, first, self.wide(-1)] } else { [first, last, self.wide(1)] }
    }

    /// Visits the positions from 0 that are below `length`, in order.
    pub fn each_character(
        &mut self,
        length: Value,
        visit: &mut dyn FnMut(&mut Self, Value) -> Outcome<()>,
    ) -> Outcome<()> {
        if let Some(positions) = self.short_positions(length) {
            return positions.into_iter().try_for_each(|position| visit(self, position));
        }
        let limits = self.position_limits(length, false);
        self.count(limits, None, |this, position, _| visit(this, position))
    }
}
