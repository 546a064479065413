//! Which host procedures are called, and which are inlined.

use super::signature::Returning;
use super::{is_device, space};
use crate::arena::Id;
use crate::lower::bulk::FEW_STATEMENTS;
use crate::lower::{FunctionLowerer, Outcome, closures};
use crate::sema::program::{Body, Indirection, Intent, Procedure, ProcedureAttribute, Statement, Type, Variable};
use crate::sema::tree;

fn count(statements: &[Statement]) -> usize {
    statements.iter().map(|statement| 1 + tree::blocks(&statement.kind).into_iter().map(count).sum::<usize>()).sum()
}

impl FunctionLowerer<'_> {
    /// Whether host code calls a procedure, rather than taking in its statements.
    pub fn is_called(&mut self, id: Id<Procedure>) -> Outcome<bool> {
        let procedure = &self.program.procedures[id];
        let Some(host) = &self.frame.host else { return Ok(false) };
        if let Body::External = procedure.body {
            return Ok(true);
        }
        let has_closures = self.usages.is_closure(id) || self.usages.has_closures(id);
        if host.inlining.contains(&id) || procedure.is_dispatcher || has_closures {
            return self.require_callable(id).map(|()| true);
        }
        if self.usages.frame_taken_by(id).is_some() {
            let has_frame = host.host_frame.is_some_and(|(owner, _)| Some(owner) == procedure.host);
            if !has_frame || self.require_callable(id).is_err() {
                return Ok(false);
            }
            let Ok(function) = self.library.host_function(id) else { return Ok(false) };
            self.host()?.rebound.extend(function.rebound);
            return Ok(true);
        }
        let is_bulky = self.usages.is_bulky(id);
        let is_small = procedure.is_prelude
            || procedure.host.is_some_and(|host| self.names_variables_of(id, host))
            || procedure.is_elemental && !is_bulky
            || procedure.attribute != ProcedureAttribute::Host;
        let has_assumed_rank = procedure.dummies.iter().any(|&dummy| self.program.variables[dummy].is_assumed_rank);
        if is_small || has_assumed_rank || self.require_callable(id).is_err() {
            return Ok(false);
        }
        match &procedure.body {
            // Some statements need a constant length, which they have once they are inlined.
            Body::Defined(scope)
                if procedure.is_internal || procedure.is_elemental || self.gains_by_inlining(procedure) =>
            {
                Ok((is_bulky || count(&scope.statements) > FEW_STATEMENTS) && self.library.host_function(id).is_ok())
            }
            _ => Ok(true),
        }
    }

    /// Whether an internal procedure would need its host's frame if it were called.
    fn names_variables_of(&self, id: Id<Procedure>, host: Id<Procedure>) -> bool {
        match (self.usages.procedure(id), &self.program.procedures[host].body) {
            (Some(usage), Body::Defined(scope)) => {
                !closures::captured(self.program, self.usages, &usage, scope).is_empty()
            }
            _ => true,
        }
    }

    fn gains_by_inlining(&self, procedure: &Procedure) -> bool {
        let result = procedure.result.map(|result| &self.program.variables[result]);
        let mut dummies = procedure.dummies.iter().map(|&dummy| &self.program.variables[dummy]);
        result.is_some_and(|result| Returning::of(result) == Returning::Descriptor)
            || dummies.any(|dummy| dummy.ty == Type::Character(None) && !dummy.has_deferred_length)
    }

    /// The descriptor of device data cannot say how far apart the elements of an extension are.
    pub(super) fn require_callable(&self, id: Id<Procedure>) -> Outcome<()> {
        let is_class_array = |dummy: &&Variable| {
            dummy.is_polymorphic
                && dummy.shape.rank() > 0
                && is_device(space(dummy.data))
                && (dummy.indirection.is_none()
                    || (dummy.indirection, dummy.intent) == (Some(Indirection::Pointer), Some(Intent::In)))
                && self.program.is_extended(dummy.ty)
        };
        let procedure = &self.program.procedures[id];
        match procedure.dummies.iter().map(|&dummy| &self.program.variables[dummy]).find(is_class_array) {
            Some(dummy) => Err(self.unsupported(format!(
                "`{}` cannot be recursive or passed, because `{}` is a `class` array on the device",
                procedure.name, dummy.name
            ))),
            None => Ok(()),
        }
    }

    /// Notes which procedure is being inlined while `inline` runs.
    pub fn while_inlining<T>(&mut self, id: Id<Procedure>, inline: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.host.iter_mut().for_each(|host| host.inlining.push(id));
        let result = inline(self);
        self.frame.host.iter_mut().for_each(|host| _ = host.inlining.pop());
        result
    }
}
