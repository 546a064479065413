//! Finalisation. Each type has a procedure for each rank, which takes a descriptor and runs the type's own `final`
//! procedure, then those of its components, and then its parent's.

use std::collections::HashSet;

use super::type_procedure::{Task, TypeProcedure};
use crate::arena::Id;
use crate::ir::Value;
use crate::lower::array::Object;
use crate::lower::data::{Descriptor, Place, View};
use crate::lower::layout::type_number;
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Body, Indirection, Procedure, Type};

impl<'a> FunctionLowerer<'a> {
    fn has_final(&self, ty: Type) -> bool {
        self.program.implicit_calls.get(&ty).is_some_and(|calls| !calls.finals.is_empty())
    }

    /// Whether host code has a `final` procedure to run for the type, or for a part that lies within it.
    pub fn is_finalisable(&self, ty: Type) -> bool {
        let (Type::Derived(id), true) = (ty, self.is_host() && !self.program.implicit_calls.is_empty()) else {
            return false;
        };
        let mut parts = self.program.types[id].components.iter().filter(|it| it.indirection.is_none());
        self.has_final(ty) || parts.any(|part| self.is_finalisable(part.ty))
    }

    /// Whether the end of an object may run any `final` procedure, also by deallocating its components.
    pub fn may_finalise(&self, ty: Type, is_class: bool) -> bool {
        self.is_host() && self.any_owned_type(ty, is_class, &|ty| self.has_final(ty))
    }

    /// Whether a test holds for any type that an object or what it owns may have. It has to be about implicit calls.
    pub(super) fn any_owned_type(&self, ty: Type, is_class: bool, test: &dyn Fn(Type) -> bool) -> bool {
        if self.program.implicit_calls.is_empty() {
            return false;
        }
        let mut seen = HashSet::new();
        let mut pending = vec![(ty, is_class)];
        while let Some((ty, is_class)) = pending.pop() {
            let (Type::Derived(id), true) = (ty, seen.insert((ty, is_class))) else { continue };
            if is_class {
                pending.extend(self.program.family(ty).into_iter().map(|ty| (ty, false)));
                continue;
            }
            if test(ty) {
                return true;
            }
            let owned =
                self.program.types[id].components.iter().filter(|it| it.indirection != Some(Indirection::Pointer));
            pending.extend(owned.map(|component| (component.ty, component.is_polymorphic)));
        }
        false
    }

    /// Finalises an object, wherever it lies, and by its dynamic type if it `is_class`. In a procedure that only stands
    /// for another, that one does it.
    pub fn finalise(&mut self, view: &View, is_class: bool) -> Outcome<()> {
        if self.activation.is_forwarder {
            return Ok(());
        }
        self.perform_on_each(Task::Finalise { rank: view.dimensions.len() }, view, is_class)
    }

    /// A new descriptor that leads to a trusted view, and holds its type.
    pub fn descriptor_for_finalising(&mut self, view: &View, is_class: bool) -> Outcome<Descriptor> {
        let mut view = view.clone();
        if !is_class {
            view.origin.dynamic_type = Some(self.wide(type_number(view.origin.ty)));
        }
        let room = self.class_temporary(view.origin.ty, view.dimensions.len())?;
        let descriptor = Descriptor { indirection: Indirection::Pointer, space: self.space_of(&view.origin), ..room };
        self.describe_in(&descriptor, &view)?;
        Ok(descriptor)
    }

    /// Calls the type procedure for a trusted view in host memory.
    pub(super) fn call_finaliser(&mut self, procedure: TypeProcedure, view: &View) -> Outcome<()> {
        let descriptor = self.descriptor_for_finalising(view, procedure.is_class)?;
        let address = self.address_of(&descriptor.place);
        self.call_type_procedure(procedure, &[address])
    }

    pub(super) fn finaliser_body(&mut self, procedure: TypeProcedure, rank: usize, address: Value) -> Outcome<()> {
        let TypeProcedure { task, ty, is_class } = procedure;
        let Type::Derived(id) = ty else { return Ok(()) };
        let place = self.place_at("object", ty, address);
        let descriptor =
            Descriptor { indirection: Indirection::Pointer, ..Descriptor::of_class("object", place, rank) };
        let view = self.described(&descriptor);
        let finalise_as =
            |this: &mut Self, ty| this.call_type_procedure(TypeProcedure { task, ty, is_class: false }, &[address]);
        if is_class {
            let number = self.dynamic_type(&view)?;
            return self.switch_on_type(number, &self.types_that_need(task, ty, true), &mut { finalise_as });
        }
        let mut view = self.checked(&view);
        view.origin.dynamic_type = Some(self.wide(type_number(ty)));
        let extents = self.extents(&view);
        match self.final_for_rank(ty, rank)? {
            Some(own) if self.program.procedures[own].is_elemental => {
                self.for_each(&extents, &mut |this, positions| {
                    let element = this.element_at(&view, positions);
                    this.call_with(own, vec![Object::Place(element)])
                })?
            }
            Some(own) => {
                let object = self.object_of_view(view.clone());
                self.call_with(own, vec![object])?
            }
            None => {}
        }
        let parent = self.program.types[id].parent.map(Type::Derived).filter(|parent| self.is_finalisable(*parent));
        self.for_each(&extents, &mut |this, positions| {
            let element = this.element_at(&view, positions);
            this.finalise_components(&element, parent.is_some())
        })?;
        parent.map_or(Ok(()), |parent| finalise_as(self, parent))
    }

    /// The type's own `final` procedure for an object of this rank.
    fn final_for_rank(&self, ty: Type, rank: usize) -> Outcome<Option<Id<Procedure>>> {
        let mut for_any_rank = None;
        for found in self.program.implicit_calls.get(&ty).iter().flat_map(|calls| &calls.finals) {
            let id = found.clone()?;
            let procedure = &self.program.procedures[id];
            if let Body::LeftOut(reason) = &procedure.body {
                return Err(reason.clone());
            }
            let dummy = &self.program.variables[procedure.dummies[0]];
            if procedure.is_elemental || dummy.is_assumed_rank {
                for_any_rank = Some(id);
            } else if dummy.shape.rank() == rank {
                return Ok(Some(id));
            }
        }
        Ok(for_any_rank)
    }

    /// Finalises those that are not inherited. Allocatable ones are left to be destroyed later, which takes no stack
    /// for a list, unless the parent is still to be finalised and has to come after them.
    fn finalise_components(&mut self, structure: &Place, parent_follows: bool) -> Outcome<()> {
        let Type::Derived(id) = structure.ty else { return Ok(()) };
        let declared = &self.program.types[id];
        for (index, component) in declared.components.iter().enumerate().skip(declared.parent.iter().len()) {
            let part = structure.part(component.ty, self.layouts.structure(id).fields[index].offset);
            match component.indirection {
                None => {
                    let bounds = component.shape.constant_bounds().unwrap_or_default();
                    let view = self.fixed_view(&component.name, part, &bounds);
                    self.finalise(&view, false)?;
                }
                Some(Indirection::Allocatable)
                    if parent_follows && self.may_finalise(component.ty, component.is_polymorphic) =>
                {
                    let descriptor = Descriptor::of_component(self.program, &component.name, part, component);
                    self.deallocate_if_allocated(&descriptor)?;
                }
                Some(_) => {}
            }
        }
        Ok(())
    }
}
