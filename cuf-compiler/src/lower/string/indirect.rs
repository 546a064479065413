//! Strings behind a pointer or an allocatable.
//!
//! A descriptor whose length is deferred lacks one in its place, and reads it from its own words each time. One that is
//! declared with `*` or an expression has the length in its place, whether or not it leads anywhere.

use cuf_abi::descriptor::Field;

use super::{Characters, SizedType};
use crate::ir::{Binary, Compare, Value};
use crate::lower::data::{Binding, Datum, Descriptor};
use crate::lower::layout::STRING_TYPE;
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Expr, Type, Variable};

impl<'a> FunctionLowerer<'a> {
    /// An assignment to a whole allocatable of deferred length.
    pub fn assign_with_length(&mut self, variable: &'a Expr, value: &'a Expr) -> Outcome<()> {
        if variable.rank() > 0 {
            return self.assign_deeply(variable, value);
        }
        let Datum::String(string) = self.scalar(value)? else {
            return Err(self.unexpected("this assignment"));
        };
        let target = self.descriptor(variable)?;
        let new = self.allocated_string(&target, &string)?;
        self.replace(&target, &new)
    }

    /// A descriptor like `model` that leads to a new copy of a string.
    fn allocated_string(&mut self, model: &Descriptor, string: &Characters) -> Outcome<Descriptor> {
        let new = self.descriptor_like(model)?.as_type(self.string_type(string.length));
        self.acquire(&new, &[], false)?;
        let storage = self.described(&new).origin;
        if self.is_remote(&storage) {
            self.store(&storage, &Datum::String(string.clone()))?;
        } else {
            self.write_runs(&storage, &string.runs)?;
        }
        Ok(new)
    }

    /// A descriptor as a dummy of this length sees it. An absent one may have any.
    pub fn descriptor_with_length(
        &mut self,
        name: &str,
        descriptor: &Descriptor,
        wanted: SizedType,
        is_present: Value,
    ) -> Outcome<Descriptor> {
        let view = self.described(descriptor);
        let is_deferred = descriptor.place.sized_type().lacks_length();
        let has_length = if is_deferred { self.builder.and(is_present, view.is_trusted) } else { is_present };
        self.with_length(name, view, wanted, false, has_length)?;
        // Without words for its unit, it can only have a constant length.
        Ok(if descriptor.holds_type { descriptor.as_type(wanted) } else { descriptor.clone() })
    }

    /// What a pointer or allocatable dummy is bound to in a procedure that was called. Unless its length is deferred,
    /// the caller has put that in the descriptor; see [`Self::descriptor_for`].
    pub fn received_descriptor(&mut self, dummy: &Variable, descriptor: Descriptor) -> Binding {
        if dummy.ty != Type::Character(None) || dummy.has_deferred_length {
            return Binding::Descriptor(descriptor);
        }
        let number = self.load_field(&descriptor.place, Field::DynamicType(descriptor.rank));
        let number = self.builder.binary_constant(Binary::Max, number, STRING_TYPE);
        Binding::Descriptor(descriptor.as_type(self.string_of_type(number)))
    }

    /// A copy of a descriptor of strings in the form that a dummy wants, if it does not have that form.
    pub fn descriptor_for(&mut self, dummy: &Variable, given: &Descriptor) -> Outcome<Option<Descriptor>> {
        let is_alike = dummy.has_deferred_length == given.place.sized_type().lacks_length();
        let is_constant = dummy.ty != Type::Character(None) && !given.holds_type;
        if !matches!(dummy.ty, Type::Character(_)) || is_constant || dummy.has_deferred_length && is_alike {
            return Ok(None);
        }
        let ty = self.described(given).origin.sized_type();
        let copy = Descriptor { owner: given.owner, ..self.new_descriptor(dummy, given.rank)?.as_type(ty) };
        let number = self.number_of_type(ty);
        let unit = self.length_of(ty).value;
        self.store_type_and_unit(&copy, number, unit)?;
        self.describe_again(given, &copy)?;
        Ok(Some(copy))
    }

    /// Makes one descriptor lead where another does.
    pub fn describe_again(&mut self, from: &Descriptor, to: &Descriptor) -> Outcome<()> {
        let view = self.described(from);
        let describe = |this: &mut Self| {
            let view = if to.holds_type { view.clone() } else { view.as_type(to.place.sized_type()) };
            this.describe_in(to, &view)
        };
        self.branch(view.is_trusted, describe, |this| this.clear_descriptor(&to.place, to.rank))
    }

    /// Guards that what `allocate` is told to make has the length that its object is declared with.
    pub fn guard_allocated_length(&mut self, descriptor: &Descriptor, given: SizedType) {
        let declared = descriptor.place.sized_type();
        if !matches!(declared.ty, Type::Character(_)) || declared.lacks_length() || given.lacks_length() {
            return;
        }
        let lengths = [declared, given].map(|ty| self.length_of(ty).value);
        let holds = self.builder.compare(Compare::Equal, lengths[0], lengths[1]);
        let message = format!("`{}` has length {{0}}, and cannot be allocated with length {{1}}", descriptor.name);
        self.guard_that(holds, &message, &lengths);
    }
}
