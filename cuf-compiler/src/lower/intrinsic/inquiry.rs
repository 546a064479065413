//! Questions about variables that constants could not answer.

use super::{Arguments, number};
use crate::ir::{Binary, Compare, Value};
use crate::lower::array::Object;
use crate::lower::data::{Datum, Dimension, View};
use crate::lower::layout::stored_type;
use crate::lower::string::SizedType;
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Expr, ExprKind, Intrinsic, Type};

struct Measures {
    element: SizedType,
    dimensions: Vec<Dimension>,
    /// The last dimension has no upper bound.
    is_assumed_size: bool,
}

impl From<View> for Measures {
    fn from(View { origin, dimensions, is_assumed_size, .. }: View) -> Self {
        Self { element: origin.sized_type(), dimensions, is_assumed_size }
    }
}

impl<'a> FunctionLowerer<'a> {
    pub(super) fn inquiry(&mut self, ty: Type, intrinsic: Intrinsic, arguments: Arguments<'a>) -> Outcome<Object<'a>> {
        let subject = arguments.required(self, 0)?;
        match (intrinsic, &subject.kind) {
            (Intrinsic::Present, ExprKind::Variable(dummy)) => return Ok(number(self.is_present(*dummy))),
            (Intrinsic::Length, _) => {
                let mut element = self.type_of(subject)?;
                if element.lacks_length() {
                    element = self.measure(subject)?.element;
                }
                let length = self.length_of(element).value;
                return Ok(number(self.builder.convert(stored_type(ty), length)));
            }
            (Intrinsic::Allocated, _) => {
                let view = self.view(subject)?;
                return Ok(number(self.exists(&view)));
            }
            (Intrinsic::Associated, _) => return self.associated(subject, arguments.required(self, 1)?).map(number),
            (Intrinsic::SameTypeAs | Intrinsic::ExtendsTypeOf, _) => {
                let other = arguments.required(self, 1)?;
                return self.compare_types(subject, other, intrinsic == Intrinsic::SameTypeAs).map(number);
            }
            (Intrinsic::ElementBytes, _) => {
                let element = self.sized_element(subject)?;
                let bytes = self.length_of(element).value;
                return Ok(number(self.builder.convert(stored_type(ty), bytes)));
            }
            (Intrinsic::Rank | Intrinsic::SelectedRank, _) => {
                let Measures { dimensions, is_assumed_size, .. } = self.measure(subject)?;
                let rank =
                    if is_assumed_size && intrinsic == Intrinsic::SelectedRank { -1 } else { dimensions.len() as i64 };
                return Ok(number(self.builder.integer(stored_type(ty), rank)));
            }
            (Intrinsic::IsContiguous, _) => {
                let view = self.whole_elements(subject)?;
                let size = self.size_of(&view.dimensions);
                let is_single = self.builder.compare_constant(Compare::LessEqual, size, 1);
                let is_contiguous = self.is_contiguous(&view);
                return Ok(number(self.builder.or(is_single, is_contiguous)));
            }
            (Intrinsic::Loc, _) => {
                self.make_unsafe("takes the address of a variable");
                let view = self.view(subject)?;
                let first = self.element_at(&view, &[]);
                if !self.is_read_only(&first) {
                    self.frame.pointer_targets.push(first.address.region);
                }
                return Ok(number(self.address_of(&first)));
            }
            _ => {}
        }
        let Measures { element, dimensions, is_assumed_size } = match intrinsic {
            Intrinsic::SizeOf if self.program.is_polymorphic(subject) => self.whole_elements(subject)?.into(),
            _ => self.measure(subject)?,
        };
        let dim = arguments.optional(1);
        let mut answers = Vec::new();
        for (axis, dimension) in dimensions.iter().enumerate() {
            // A dummy of assumed rank may ask about the last dimension of an assumed size, whose extent is then -1.
            let dimension = if is_assumed_size && axis + 1 == dimensions.len() {
                let extent = self.wide(-1);
                self.dimension(dimension.lower, extent, dimension.stride)
            } else {
                *dimension
            };
            let is_empty = self.builder.compare_constant(Compare::Equal, dimension.extent, 0);
            let (if_empty, answer) = match intrinsic {
                Intrinsic::Lbound => (self.wide(1), dimension.lower),
                Intrinsic::Ubound => (self.wide(0), dimension.upper),
                _ => (dimension.extent, dimension.extent),
            };
            answers.push(self.builder.select(is_empty, if_empty, answer));
        }
        let answer = match (intrinsic, dim) {
            (Intrinsic::Size, Some(dim)) if let Some(is_present) = self.presence_of_argument(dim) => {
                let one = self.wide(1);
                let size = answers.iter().fold(one, |size, extent| self.builder.multiply(size, *extent));
                let along = |this: &mut Self| this.pick_dimension(&answers, dim).map(Datum::Number);
                let answer = self.either(Type::Integer(8), is_present, along, |_| Ok(Datum::Number(size)))?;
                self.as_number(&answer)?
            }
            (_, Some(dim)) => self.pick_dimension(&answers, dim)?,
            (Intrinsic::Size | Intrinsic::SizeOf, None) => {
                let unit = if intrinsic == Intrinsic::Size { self.wide(1) } else { self.length_of(element).value };
                let unit = self.builder.convert(stored_type(ty), unit);
                answers.iter().fold(unit, |size, extent| {
                    let extent = self.builder.convert(stored_type(ty), *extent);
                    self.builder.binary(Binary::Multiply, size, extent)
                })
            }
            _ => return self.vector_of(ty, &answers),
        };
        Ok(number(self.builder.convert(stored_type(ty), answer)))
    }

    /// Whether a pointer leads to exactly the elements of a target, and there are some.
    fn associated(&mut self, pointer: &'a Expr, target: &'a Expr) -> Outcome<Value> {
        let views = [self.view(pointer)?, self.view(target)?];
        let [a, b] = views.each_ref().map(|view| {
            let first = self.element_at(view, &[]);
            let (exists, size) = (self.exists(view), self.size_of(&view.dimensions));
            let mut has_elements = self.truth(size);
            let mut facts = vec![self.address_of(&first)];
            if let Type::Character(_) = pointer.ty {
                let length = self.length_of(view.origin.sized_type()).value;
                let has_characters = self.truth(length);
                has_elements = self.builder.and(has_elements, has_characters);
                facts.push(length);
            }
            for dimension in &view.dimensions {
                let (stride, zero) = (self.builder.widen(dimension.stride), self.wide(0));
                let bytes = self.builder.binary_constant(Binary::Multiply, stride, view.unit as i64);
                let bytes = view.unit_factor.map_or(bytes, |factor| self.builder.multiply(bytes, factor));
                let is_single = self.builder.compare_constant(Compare::Equal, dimension.extent, 1);
                facts.extend([dimension.extent, self.builder.select(is_single, zero, bytes)]);
            }
            (self.builder.and(exists, has_elements), facts)
        });
        let has_one_rank = self.builder.boolean(a.1.len() == b.1.len());
        let both = self.builder.and(a.0, b.0);
        let both = self.builder.and(both, has_one_rank);
        Ok(a.1.into_iter().zip(b.1).fold(both, |all, (a, b)| {
            let same = self.builder.compare(Compare::Equal, a, b);
            self.builder.and(all, same)
        }))
    }

    /// A type that has the size of an expression's elements.
    fn sized_element(&mut self, expr: &'a Expr) -> Outcome<SizedType> {
        match self.program.is_polymorphic(expr) {
            true => Ok(self.whole_elements(expr)?.origin.sized_type()),
            false if expr.ty == Type::Character(None) => Ok(self.measure(expr)?.element),
            false => Ok(expr.ty.into()),
        }
    }

    /// An expression as a view, whose type has the size of the dynamic one.
    pub(super) fn whole_elements(&mut self, expr: &'a Expr) -> Outcome<View> {
        let view = self.view(expr)?;
        if self.program.is_polymorphic(expr) { self.as_bytes(&view) } else { Ok(view) }
    }

    /// The type and dimensions of a variable or value, without accessing its elements.
    fn measure(&mut self, expr: &'a Expr) -> Outcome<Measures> {
        if let Some(binding) = self.whole(expr)? {
            return Ok(self.view_of_binding(&binding, expr.ty)?.into());
        }
        let object = self.object(expr)?;
        let bounds = self.bounds_of(&object);
        let element = self.type_of_object(&object, expr);
        Ok(Measures { element, dimensions: self.packed_dimensions(&bounds), is_assumed_size: false })
    }

    fn pick_dimension(&mut self, answers: &[Value], dim: &'a Expr) -> Outcome<Value> {
        let dim = self.number(dim)?;
        let axis = self.builder.add_constant(dim, -1);
        let is_valid = self.builder.compare_constant(Compare::Below, axis, answers.len() as i64);
        self.guard_that(is_valid, &format!("`dim` is {{0}}, and the array has rank {}", answers.len()), &[dim]);
        let none = self.wide(0);
        Ok(answers.iter().zip(0..).fold(none, |otherwise, (answer, position)| {
            let is_it = self.builder.compare_constant(Compare::Equal, axis, position);
            self.builder.select(is_it, *answer, otherwise)
        }))
    }
}
