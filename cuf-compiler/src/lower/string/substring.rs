//! Substrings.

use super::{Characters, Run, SizedType};
use crate::ir::{Binary, Compare, Value};
use crate::lower::array::{Array, Object};
use crate::lower::data::{Datum, Pick, Place, View};
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Expr, Type};

impl<'a> FunctionLowerer<'a> {
    /// A substring of a scalar, or of each element of an array, guarded.
    pub fn substring(
        &mut self,
        expr: &'a Expr,
        string: &'a Expr,
        first: &'a Expr,
        last: Option<&'a Expr>,
    ) -> Outcome<Object<'a>> {
        let object = self.object(string)?;
        let whole = self.type_of_object(&object, string);
        let (start, ty) = self.substring_range(expr, string, whole, first, last)?;
        self.part_of_string(object, start, ty)
    }

    /// How many characters come before a substring, and its type.
    pub fn substring_range(
        &mut self,
        expr: &'a Expr,
        string: &'a Expr,
        whole: SizedType,
        first: &'a Expr,
        last: Option<&'a Expr>,
    ) -> Outcome<(Value, SizedType)> {
        let whole = self.length_of(whole);
        let first = self.bound_of(first)?;
        let before = self.builder.add_constant(first, -1);
        let (last, length) = if let Type::Character(Some(length)) = expr.ty {
            (self.builder.add_constant(before, length.into()), self.wide(length.into()))
        } else {
            let last = last.map_or(Ok(whole.value), |last| self.bound_of(last))?;
            let span = self.builder.subtract(last, before);
            (last, self.builder.binary_constant(Binary::Max, span, 0))
        };

        let zero = self.wide(0);
        let starts_inside = self.builder.compare(Compare::LessEqual, zero, before);
        let ends_inside = self.builder.compare(Compare::LessEqual, last, whole.value);
        let is_inside = self.builder.and(starts_inside, ends_inside);
        let is_empty = self.builder.compare_constant(Compare::Equal, length, 0);
        let holds = self.builder.or(is_inside, is_empty);
        let mut message = format!("the substring {{0}}:{{1}} is outside `{}`", self.spelling(string));
        if let Some(constant) = self.builder.as_integer(whole.value) {
            message += &format!(", whose length is {constant}");
        }
        self.at(expr.span);
        self.guard_that(holds, &message, &[first, last]);

        // An empty substring may have any bounds.
        let start = self.builder.select(is_empty, zero, before);
        Ok((start, self.string_type(self.length(length, whole.most))))
    }

    fn part_of_string(&mut self, object: Object<'a>, start: Value, ty: SizedType) -> Outcome<Object<'a>> {
        let part = |this: &mut Self, place: &Place| this.skipping(place, start).as_type(ty);
        Ok(match object {
            Object::Place(place) => Object::Place(part(self, &place)),
            Object::Value(Datum::String(string)) => {
                let start = self.joined(&string)?.start.map(|place| part(self, &place));
                let length = self.length_of(ty);
                Object::Value(Datum::String(Characters { runs: vec![Run { start, length }], length }))
            }
            Object::Value(_) => return Err(self.unexpected("this substring")),
            Object::View(view) => {
                // The array's lower bounds do not carry over to its parts.
                let whole = self.section(&view, &vec![Pick::All; view.dimensions.len()]);
                Object::View(View { origin: part(self, &whole.origin), ..whole })
            }
            Object::Array(array) => Object::Array(Array::new(ty, array.extents.clone(), move |this, positions| {
                let element = array.element(this, positions)?;
                this.part_of_string(element, start, ty)
            })),
        })
    }
}
