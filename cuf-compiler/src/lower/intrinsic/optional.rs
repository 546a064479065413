//! Optional dummies that are passed on to an intrinsic's optional arguments, and may be absent.

use crate::ir::Value;
use crate::lower::array::{Array, Object};
use crate::lower::data::Datum;
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Expr, ExprKind};

/// The variable that an argument is, apart from a conversion that analysis has put around it.
fn unconverted(argument: &Expr) -> &Expr {
    if let ExprKind::Convert(inner) = &argument.kind { inner } else { argument }
}

impl<'a> FunctionLowerer<'a> {
    /// A `Bool`, if the argument is an optional dummy.
    pub(super) fn presence_of_argument(&mut self, argument: &Expr) -> Option<Value> {
        let ExprKind::Variable(id) = unconverted(argument).kind else { return None };
        self.program.variables[id].is_optional.then(|| self.is_present(id))
    }

    /// An argument as an array of these extents, or as a scalar without any. `default` stands in if it is absent.
    pub(super) fn or_default(&mut self, argument: &'a Expr, default: Datum, extents: &[Value]) -> Outcome<Array<'a>> {
        let ty = self.type_of(argument)?;
        let Some(is_present) = self.presence_of_argument(argument) else {
            let object = self.object(argument)?;
            return self.conforming(object, ty, extents);
        };
        if argument.rank() == 0 {
            let datum = self.either(ty, is_present, |this| this.scalar(argument), |_| Ok(default))?;
            return self.conforming(Object::Value(datum), ty, extents);
        }
        let given = self.array_if(is_present, argument)?;
        self.when(is_present, |this| {
            this.conform(extents, &given.extents);
            Ok(())
        })?;
        Ok(Array::of_values(ty, extents.to_vec(), move |this, positions| {
            this.either(ty, is_present, |this| given.datum(this, positions), |_| Ok(default.clone()))
        }))
    }

    /// An optional dummy's characters, of which there are none unless the `Bool` holds.
    pub(super) fn string_if(&mut self, is_present: Value, argument: &'a Expr) -> Outcome<Datum> {
        let view = self.view(argument)?;
        let view = self.checked_if(is_present, &view)?;
        let place = self.element_at(&view, &[]);
        let string = self.string_at(&place);
        let empty = self.empty_string();
        Ok(Datum::String(self.either_string(is_present, &string, &empty)))
    }

    /// An optional dummy's elements, of which there are none unless the `Bool` holds.
    pub(super) fn array_if(&mut self, is_present: Value, argument: &'a Expr) -> Outcome<Array<'a>> {
        let ty = self.type_of(argument)?;
        let view = self.view(unconverted(argument))?;
        let view = self.checked_if(is_present, &view)?;
        let elements = self.elements_of(view);
        Ok(Array::of_values(ty, elements.extents.clone(), move |this, positions| {
            let datum = elements.datum(this, positions)?;
            this.converted(&datum, ty.ty)
        }))
    }
}
