//! `forall`, whose statements each read everything, at every point, before they write anything.

use std::cell::Cell;
use std::rc::Rc;

use cuf_abi::host::Space;

use super::masked::{Assignment, MASK, assigned};
use super::saved::Saved;
use super::{Array, Object};
use crate::ir::{Compare, Value};
use crate::lower::control::Operand;
use crate::lower::data::{Datum, Descriptor};
use crate::lower::layout::descriptor_bytes;
use crate::lower::string::SizedType;
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Counter, Expr, ExprKind, Statement, StatementKind, Type};
use crate::sema::tree::{descendants, limits, operands};

const ADDRESS: Type = Type::Integer(8);
/// The type of a saved `where` mask. Each element is one of the next three.
const STATE: Type = Type::Integer(1);
/// An earlier mask has ruled the element out.
const EXCLUDED: i64 = 0;
const CHOSEN: i64 = 1;
/// It is left for the next `elsewhere`.
const PENDING: i64 = 2;

/// The elements of a saved mask that are in one state.
type Selection<'s> = (&'s Saved, i64);
type Evaluate<'e, 'a> = dyn Fn(&mut FunctionLowerer<'a>, Option<&Array<'a>>) -> Outcome<Object<'a>> + 'e;
type VisitPoint<'v, 'a> = dyn FnMut(&mut FunctionLowerer<'a>, Option<&Array<'a>>) -> Outcome<()> + 'v;

/// The header of one `forall`.
#[derive(Clone)]
struct Level<'a> {
    counters: &'a [Counter],
    /// The limits, if they were evaluated once and for all.
    limits: Option<Vec<[Value; 3]>>,
    mask: Option<&'a Expr>,
    /// The mask's values in the order of the traversal, if the body could change them.
    saved_mask: Option<Saved>,
}

/// The subscripts of a designator, at any depth.
fn subscripts_of(designator: &Expr) -> Vec<&Expr> {
    match operands(designator).split_first() {
        Some((base, subscripts)) => [subscripts_of(base), subscripts.to_vec()].concat(),
        None => Vec::new(),
    }
}

impl<'a> FunctionLowerer<'a> {
    pub fn forall(&mut self, counters: &'a [Counter], mask: Option<&'a Expr>, body: &'a [Statement]) -> Outcome<()> {
        self.forall_within(&[], counters, mask, body)
    }

    fn forall_within(
        &mut self,
        outer: &[Level<'a>],
        counters: &'a [Counter],
        mask: Option<&'a Expr>,
        body: &'a [Statement],
    ) -> Outcome<()> {
        let variables = assigned(body);
        let mut is_changed =
            |expressions: &[&Expr]| variables.iter().any(|variable| self.may_read(variable, expressions));
        let (mask_changes, limits_change) =
            (is_changed(mask.as_slice()), is_changed(&counters.iter().flat_map(limits).collect::<Vec<_>>()));
        if limits_change && !outer.is_empty() {
            let error = self.unsupported("a nested `forall` that changes its own limits is not supported");
            return Err(error.help("copy the limits to an array of their own first"));
        }
        let limits =
            outer.is_empty().then(|| counters.iter().map(|counter| self.limits(counter)).collect()).transpose()?;
        let mut levels = [outer, &[Level { counters, limits, mask: None, saved_mask: None }]].concat();
        let saved_mask = mask.filter(|_| mask_changes).map(|mask| self.save_value(&levels, None, mask)).transpose()?;
        levels[outer.len()] = Level { mask, saved_mask, ..levels[outer.len()].clone() };
        self.forall_body(&levels, None, body)
    }

    fn forall_body(&mut self, levels: &[Level<'a>], mask: Option<Selection>, body: &'a [Statement]) -> Outcome<()> {
        for statement in body {
            self.at(statement.span);
            match (Assignment::of(statement), &statement.kind) {
                (Some(assignment), _) => self.forall_assign(levels, mask, assignment)?,
                (_, StatementKind::Forall { counters, mask, body }) => {
                    self.forall_within(levels, counters, mask.as_ref(), body)?
                }
                (_, StatementKind::Point { pointer, bounds, target }) => {
                    self.forall_point(levels, pointer, bounds, target.as_ref())?
                }
                (_, StatementKind::Where(arms)) if self.is_independent(arms) => {
                    self.each_point_under(levels, mask, &mut |this, mask| this.masked(arms, mask))?
                }
                (_, StatementKind::Where(arms)) => self.forall_where(levels, mask, arms)?,
                _ => {
                    return Err(self.unsupported("this statement is not supported in `forall`").help("use `do` loops"));
                }
            }
        }
        Ok(())
    }

    /// A pointer assignment. If it may read a pointer that it sets at another point, the new descriptors are saved first.
    fn forall_point(
        &mut self,
        levels: &[Level<'a>],
        pointer: &'a Expr,
        bounds: &'a [(Expr, Option<Expr>)],
        target: Option<&'a Expr>,
    ) -> Outcome<()> {
        let may_be_same = |other: &Expr| match (&pointer.kind, &other.kind) {
            (ExprKind::Component(a, own), ExprKind::Component(b, position)) => a.ty == b.ty && own == position,
            (ExprKind::Variable(a), ExprKind::Variable(b)) => a == b,
            (_, ExprKind::Call(..)) => true,
            _ => false,
        };
        if operands(pointer).into_iter().flat_map(descendants).any(may_be_same) {
            let error =
                self.unsupported("a pointer assignment in `forall` that may move its own pointer is not supported");
            return Err(error.help("use `do` loops, and a copy of the pointers"));
        }
        let given = bounds.iter().flat_map(|(lower, upper)| [lower].into_iter().chain(upper)).chain(target);
        let Some(target) = target.filter(|_| given.flat_map(descendants).any(may_be_same)) else {
            return self.each_point(levels, &mut |this| this.point(pointer, bounds, target));
        };
        let words_of = |this: &mut Self, descriptor: &Descriptor| {
            let count = descriptor_bytes(descriptor.stored_rank()) as i64 / 8;
            Object::View(this.fixed_view(&descriptor.name, descriptor.place.part(ADDRESS, 0), &[(1, count)]))
        };
        let descriptors = self.save(levels, None, ADDRESS.into(), 1, false, &|this, _| {
            let old = this.descriptor(pointer)?;
            let new = this.descriptor_like(&old)?;
            this.clear_descriptor(&new.place, new.stored_rank())?;
            this.point_to(&new, bounds, target)?;
            let words = words_of(this, &new);
            this.as_array(words).map(Object::Array)
        })?;
        let cursor = self.start_of_saved()?;
        self.each_point(levels, &mut |this| {
            let new = this.next_saved(&descriptors, &cursor)?;
            let old = this.descriptor(pointer)?;
            let words = words_of(this, &old);
            this.copy(words, new)
        })
    }

    /// Whether a `where` is one assignment that reads nothing that it writes.
    fn is_independent(&mut self, arms: &[(Option<Expr>, Vec<Statement>)]) -> bool {
        let [(Some(mask), body)] = arms else { return false };
        let [statement] = &body[..] else { return false };
        let Some(Assignment { variable, value, .. }) = Assignment::of(statement) else { return false };
        !self.may_read(variable, &[&[mask, value], &subscripts_of(variable)[..]].concat())
    }

    fn forall_where(
        &mut self,
        levels: &[Level<'a>],
        open: Option<Selection>,
        arms: &'a [(Option<Expr>, Vec<Statement>)],
    ) -> Outcome<()> {
        let Some(((condition, body), later)) = arms.split_first() else { return Ok(()) };
        let Some(condition) = condition else { return self.forall_body(levels, open, body) };
        let states = self.save(levels, open, STATE.into(), condition.rank(), false, &|this, open| {
            let test = this.array(condition)?;
            Ok(Object::Array(this.states(open, test)))
        })?;
        self.forall_body(levels, Some((&states, CHOSEN)), body)?;
        self.forall_where(levels, Some((&states, PENDING)), later)
    }

    /// What becomes of each element at one arm of a `where`. The test is computed only for those that are open.
    fn states(&mut self, open: Option<&Array<'a>>, test: Array<'a>) -> Array<'a> {
        let open = open.cloned();
        let extents =
            open.as_ref().map_or_else(|| test.extents.clone(), |open| self.conform(&open.extents, &test.extents));
        Array::of_values(STATE, extents, move |this, positions| {
            let [excluded, chosen, pending] =
                [EXCLUDED, CHOSEN, PENDING].map(|it| this.builder.integer(crate::ir::Type::I8, it));
            let tested = |this: &mut Self| {
                let holds = test.number(this, positions)?;
                Ok(Datum::Number(this.builder.select(holds, chosen, pending)))
            };
            let Some(open) = &open else { return tested(this) };
            let is_open = open.number(this, positions)?;
            this.choose(STATE.into(), is_open, tested, |_| Ok(Datum::Number(excluded)))
        })
    }

    fn forall_assign(
        &mut self,
        levels: &[Level<'a>],
        mask: Option<Selection>,
        assignment: Assignment<'a>,
    ) -> Outcome<()> {
        let Assignment { variable, value, call } = assignment;
        if self.may_read(variable, &subscripts_of(variable)) {
            return self.assign_to_saved_addresses(levels, mask, assignment);
        }
        if !self.may_read(variable, &[value]) {
            return self.each_point_under(levels, mask, &mut |this, mask| match (mask, call) {
                (Some(_), _) => this.assign_where(assignment, mask),
                (None, Some((id, actuals))) => this.call_subroutine(id, actuals),
                (None, None) => this.assign(variable, value),
            });
        }
        if self.program.is_polymorphic(variable) && self.is_allocatable(variable) {
            let error = self.unsupported("a `forall` that assigns `class` data and may also read it is not supported");
            return Err(error.help("use `do` loops, and a copy of the array"));
        }
        self.check_copy(value.ty, false, Space::Host)?;
        let values = self.save_value(levels, mask, value)?;
        let cursor = self.start_of_saved()?;
        self.each_point_under(levels, mask, &mut |this, mask| {
            let source = this.next_saved(&values, &cursor)?;
            this.assign_saved(assignment, source, mask)
        })
    }

    fn assign_saved(
        &mut self,
        assignment: Assignment<'a>,
        source: Object<'a>,
        mask: Option<&Array<'a>>,
    ) -> Outcome<()> {
        let Assignment { variable, value, call } = assignment;
        let Some((id, actuals)) = call else {
            let target = self.object(variable)?;
            return self.store_saved(variable.ty, target, source, mask);
        };
        let (procedure, span) = (&self.program.procedures[id], self.builder.span);
        let [to, from] = procedure.dummies[..] else { return Err(self.unexpected("this assignment")) };
        if !procedure.is_elemental || variable.rank() == 0 {
            let arguments =
                vec![self.argument(id, to, Some(variable))?, self.stored_argument(id, from, source, value)?];
            return self.invoke(id, arguments).map(drop);
        }
        let target = self.object(variable)?;
        let source = match source.is_array() {
            true => Operand::Each(self.as_array(source)?),
            false => Operand::Same(Box::new(self.stored_argument(id, from, source, value)?)),
        };
        let operands = vec![Operand::Each(self.as_array(target)?), source];
        self.call_each(id, actuals, operands, mask, span)
    }

    fn store_saved(
        &mut self,
        ty: Type,
        target: Object<'a>,
        source: Object<'a>,
        mask: Option<&Array<'a>>,
    ) -> Outcome<()> {
        if self.is_host() && self.is_assigned_deeply(ty) {
            return self.assign_elements(target, source, mask);
        }
        if mask.is_none() {
            return self.copy(target, source);
        }
        let target = self.as_array(target)?;
        let source = self.conforming(source, target.ty, &target.extents)?;
        self.for_each_chosen(&target.extents, mask, &mut |this, positions| {
            let (from, to) = (source.element(this, positions)?, target.element(this, positions)?);
            this.copy(to, from)
        })
    }

    /// An assignment that changes its own subscripts. The address of each element is saved, as each value is.
    fn assign_to_saved_addresses(
        &mut self,
        levels: &[Level<'a>],
        mask: Option<Selection>,
        Assignment { variable, value, call }: Assignment<'a>,
    ) -> Outcome<()> {
        let ty = variable.ty;
        // Only these are sure to be stored in elements of one size that exist already.
        let is_plain = call.is_none() && ty != Type::Character(None) && !self.is_allocatable(variable);
        if !self.is_host() || !is_plain {
            let error = self.unsupported("a `forall` assignment that changes its own subscripts is not supported");
            return Err(error.help("copy the subscripts to an array of their own first"));
        }
        let space = Rc::new(Cell::new(Space::Host));
        let addresses = self.save(levels, mask, ADDRESS.into(), variable.rank(), true, &|this, _| {
            let target = this.object(variable)?;
            let space = space.clone();
            let address = move |this: &mut Self, element: Object<'a>| {
                let Object::Place(place) = element else { return Err(this.unexpected("this assignment")) };
                space.set(this.space_of(&place));
                this.mark_written(&place)?;
                Ok(Object::Value(Datum::Number(this.address_of(&place))))
            };
            this.map(ADDRESS, vec![target], move |this, mut elements| address(this, elements.remove(0)))
        })?;
        let values = self.save_value(levels, mask, value)?;
        let cursors = [self.start_of_saved()?, self.start_of_saved()?];
        let space = space.get();
        self.each_point_under(levels, mask, &mut |this, mask| {
            let addresses = this.next_saved(&addresses, &cursors[0])?;
            let target = this.map(ty, vec![addresses], move |this, mut address| {
                let address = this.datum(address.remove(0))?;
                Ok(Object::Place(this.place_in(space, "element", ty, this.as_number(&address)?)))
            })?;
            let source = this.next_saved(&values, &cursors[1])?;
            this.store_saved(ty, target, source, mask)
        })
    }

    fn save_value(&mut self, levels: &[Level<'a>], mask: Option<Selection>, value: &'a Expr) -> Outcome<Saved> {
        let ty = self.type_of(value)?;
        self.save(levels, mask, ty, value.rank(), true, &|this, _| match value.rank() {
            0 => this.object(value),
            _ => this.array(value).map(Object::Array),
        })
    }

    /// Evaluates something at every point: of an array, only the chosen elements if it `is_masked`.
    fn save(
        &mut self,
        levels: &[Level<'a>],
        mask: Option<Selection>,
        ty: SizedType,
        rank: usize,
        is_masked: bool,
        evaluate: &Evaluate<'_, 'a>,
    ) -> Outcome<Saved> {
        let end = self.start_of_saved()?;
        self.each_point_under(levels, mask, &mut |this, mask| {
            let mut extents = Vec::new();
            if rank > 0 {
                let object = evaluate(this, mask)?;
                extents = this.as_array(object)?.extents;
            }
            this.make_room(&end, &extents)
        })?;
        let saved = self.new_saved(ty, rank, &end)?;
        let cursor = self.start_of_saved()?;
        self.each_point_under(levels, mask, &mut |this, mask| {
            let object = evaluate(this, mask)?;
            let Object::Array(array) = &object else {
                let room = this.append_saved(&saved, &cursor, &[])?;
                let datum = this.datum(object)?;
                return this.put(&room.origin, &datum);
            };
            let room = this.append_saved(&saved, &cursor, &array.extents)?;
            this.store_where(&room, array, mask.filter(|_| is_masked))
        })?;
        Ok(saved)
    }

    /// Visits each point with its part of a saved `where` mask.
    fn each_point_under(
        &mut self,
        levels: &[Level<'a>],
        mask: Option<Selection>,
        visit: &mut VisitPoint<'_, 'a>,
    ) -> Outcome<()> {
        let Some((states, wanted)) = mask else { return self.each_point(levels, &mut |this| visit(this, None)) };
        let cursor = self.start_of_saved()?;
        self.each_point(levels, &mut |this| {
            let states = this.next_saved(states, &cursor)?;
            let states = this.as_array(states)?;
            let mask = Array::of_values(MASK, states.extents.clone(), move |this, positions| {
                let state = states.number(this, positions)?;
                Ok(Datum::Number(this.builder.compare_constant(Compare::Equal, state, wanted)))
            });
            visit(this, Some(&mask))
        })
    }

    fn each_point(&mut self, levels: &[Level<'a>], visit: &mut dyn FnMut(&mut Self) -> Outcome<()>) -> Outcome<()> {
        let Some((level, outer)) = levels.split_last() else { return visit(self) };
        let cursor = self.start_of_saved()?;
        self.each_point(outer, &mut |this| {
            let limits = match &level.limits {
                Some(limits) => limits.clone(),
                None => level.counters.iter().map(|counter| this.limits(counter)).collect::<Outcome<_>>()?,
            };
            this.nest(level.counters, &limits, &mut |this| {
                let is_chosen = match (&level.saved_mask, level.mask) {
                    (Some(saved), _) => {
                        let value = this.next_saved(saved, &cursor)?;
                        let datum = this.datum(value)?;
                        this.as_number(&datum)?
                    }
                    (None, Some(mask)) => this.number(mask)?,
                    (None, None) => this.builder.boolean(true),
                };
                this.when(is_chosen, |this| visit(this))
            })
        })
    }

    /// The first index varies fastest.
    fn nest(
        &mut self,
        counters: &[Counter],
        limits: &[[Value; 3]],
        visit: &mut dyn FnMut(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let Some((counter, inner)) = counters.split_last() else { return visit(self) };
        self.with_index(counter, limits[inner.len()], &mut |this| this.nest(inner, limits, visit))
    }
}
