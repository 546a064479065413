//! `where` and `forall`, whose statements each read everything before they write anything.

use super::{Array, Object};
use crate::ir::Value;
use crate::lower::data::{Datum, View};
use crate::lower::usage::{children, limits, operands};
use crate::lower::{Lowerer, Outcome};
use crate::sema::program::{Counter, Expr, Statement, StatementKind, Type};

const MASK: Type = Type::Logical(1);

/// The header of one `forall`.
#[derive(Clone)]
struct Level<'a> {
    counters: &'a [Counter],
    /// The limits, if they were evaluated once and for all.
    limits: Option<Vec<[Value; 3]>>,
    mask: Option<&'a Expr>,
    /// The mask's values in the order of the traversal, if the body could change them.
    saved_mask: Option<View>,
}

/// The variables that some statements assign.
fn assigned(statements: &[Statement]) -> Vec<&Expr> {
    let mut variables = Vec::new();
    for statement in statements {
        if let StatementKind::Assign(variable, _) = &statement.kind {
            variables.push(variable);
        }
        variables.extend(children(statement).into_iter().flat_map(assigned));
    }
    variables
}

/// The subscripts of a designator, at any depth.
fn subscripts_of(designator: &Expr) -> Vec<&Expr> {
    match operands(designator).split_first() {
        Some((base, subscripts)) => [subscripts_of(base), subscripts.to_vec()].concat(),
        None => Vec::new(),
    }
}

impl<'a> Lowerer<'a> {
    pub fn masked(&mut self, arms: &'a [(Option<Expr>, Vec<Statement>)], control: Option<&Array<'a>>) -> Outcome<()> {
        let mut pending = control.cloned();
        for (position, (condition, body)) in arms.iter().enumerate() {
            let mut mask = pending.clone();
            if let Some(condition) = condition {
                let test = self.array(condition)?;
                let mut test = self.both(pending.as_ref(), test);
                let later =
                    assigned(body).into_iter().chain(arms[position + 1..].iter().flat_map(|arm| assigned(&arm.1)));
                let is_single =
                    arms.len() == 1 && matches!(body[..], [Statement { kind: StatementKind::Assign(..), .. }]);
                let is_stable = later.collect::<Vec<_>>().into_iter().all(|variable| match is_single {
                    true => {
                        let orders = self.orders(variable, condition, true);
                        orders.forwards && orders.backwards
                    }
                    false => !self.may_read(variable, &[condition]),
                });
                if !is_stable {
                    let stored = self.stored(Array { ty: MASK, ..test })?;
                    test = self.as_array(Object::View(stored))?;
                }
                let chosen = test.clone();
                let rest = Array::of_values(MASK, test.extents.clone(), move |this, positions| {
                    let is_chosen = chosen.number(this, positions)?;
                    Ok(Datum::Number(this.b.not(is_chosen)))
                });
                (pending, mask) = (Some(self.both(pending.as_ref(), rest)), Some(test));
            }
            for statement in body {
                self.at(statement.span);
                match &statement.kind {
                    StatementKind::Assign(variable, value) => {
                        self.require_plain_copy(variable.ty, "where")?;
                        self.assign_array(variable, value, mask.as_ref())?
                    }
                    StatementKind::Where(arms) => self.masked(arms, mask.as_ref())?,
                    _ => return Err(self.unexpected("this statement")),
                }
            }
        }
        Ok(())
    }

    /// A mask that is computed only where another holds.
    fn both(&mut self, outer: Option<&Array<'a>>, inner: Array<'a>) -> Array<'a> {
        let Some(outer) = outer.cloned() else { return inner };
        let extents = self.conform(&outer.extents, &inner.extents);
        Array::of_values(MASK, extents, move |this, positions| {
            let is_open = outer.number(this, positions)?;
            this.choose(MASK, is_open, |this| inner.datum(this, positions), |this| this.whole_number(MASK, 0))
        })
    }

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
            return Err(self.unexpected("a nested `forall` that changes its own limits"));
        }
        let limits =
            outer.is_empty().then(|| counters.iter().map(|counter| self.limits(counter)).collect()).transpose()?;
        let mut levels = [outer, &[Level { counters, limits, mask: None, saved_mask: None }]].concat();
        let saved_mask = mask.filter(|_| mask_changes).map(|mask| self.saved(&levels, MASK, mask)).transpose()?;
        levels[outer.len()] = Level { mask, saved_mask, ..levels[outer.len()].clone() };

        for statement in body {
            self.at(statement.span);
            match &statement.kind {
                StatementKind::Forall { counters, mask, body } => {
                    self.forall_within(&levels, counters, mask.as_ref(), body)?
                }
                StatementKind::Assign(variable, value) => self.forall_assign(&levels, variable, value)?,
                StatementKind::Where(arms) if matches!(&arms[..], [(Some(mask), body)] if self.is_independent(mask, body)) =>
                {
                    self.each_point(&levels, &mut |this| this.masked(arms, None))?;
                }
                _ => return Err(self.unexpected("this statement inside a `forall`")),
            }
        }
        Ok(())
    }

    /// Whether a `where` is one assignment that reads nothing that it writes.
    fn is_independent(&mut self, mask: &Expr, body: &[Statement]) -> bool {
        matches!(body, [Statement { kind: StatementKind::Assign(variable, value), .. }]
            if !self.may_read(variable, &[&[mask, value], &subscripts_of(variable)[..]].concat()))
    }

    fn forall_assign(&mut self, levels: &[Level<'a>], variable: &'a Expr, value: &'a Expr) -> Outcome<()> {
        if self.may_read(variable, &subscripts_of(variable)) {
            return Err(self.unexpected("a `forall` assignment that changes its own subscripts"));
        }
        if !self.may_read(variable, &[value]) {
            return self.each_point(levels, &mut |this| this.assign(variable, value));
        }
        self.require_plain_copy(variable.ty, "forall")?;
        let (values, cursor) = (self.saved(levels, variable.ty, value)?, self.new_cursor()?);
        self.each_point(levels, &mut |this| {
            let target = this.object(variable)?;
            if value.rank() == 0 {
                let source = this.next_in(&values, &cursor)?;
                return this.copy(target, Object::Place(source));
            }
            let target = this.as_array(target)?;
            this.for_each(&target.extents, &mut |this, positions| {
                let (source, element) = (this.next_in(&values, &cursor)?, target.element(this, positions)?);
                this.copy(element, Object::Place(source))
            })
        })
    }

    /// These constructs copy bit by bit, which would leave two structures with one allocation.
    fn require_plain_copy(&self, ty: Type, construct: &str) -> Outcome<()> {
        if self.has_allocatables(ty) {
            let error =
                self.error(format!("cuf cannot assign structures with allocatable components in this `{construct}`"));
            return Err(error.help("use a `do` loop"));
        }
        Ok(())
    }

    /// The values of an expression at every point, one after another.
    fn saved(&mut self, levels: &[Level<'a>], ty: Type, value: &'a Expr) -> Outcome<View> {
        let total = self.new_cursor()?;
        self.each_point(levels, &mut |this| {
            let extents = if value.rank() == 0 { Vec::new() } else { this.array(value)?.extents };
            let count = this.count_of(&extents);
            this.advance(&total, count).map(drop)
        })?;
        let size = self.load_word(&total, self.index_type());
        let (values, cursor) = (self.temporary(ty, &[size])?, self.new_cursor()?);
        self.each_point(levels, &mut |this| {
            let object = this.object(value)?;
            this.append(&values, &cursor, ty, object)
        })?;
        Ok(values)
    }

    fn each_point(&mut self, levels: &[Level<'a>], visit: &mut dyn FnMut(&mut Self) -> Outcome<()>) -> Outcome<()> {
        let Some((level, outer)) = levels.split_last() else { return visit(self) };
        let cursor = self.new_cursor()?;
        self.each_point(outer, &mut |this| {
            let limits = match &level.limits {
                Some(limits) => limits.clone(),
                None => level.counters.iter().map(|counter| this.limits(counter)).collect::<Outcome<_>>()?,
            };
            this.nest(level.counters, &limits, &mut |this| {
                let is_chosen = match (&level.saved_mask, level.mask) {
                    (Some(saved), _) => {
                        let place = this.next_in(saved, &cursor)?;
                        let datum = this.load(&place);
                        this.as_number(&datum)?
                    }
                    (None, Some(mask)) => this.number(mask)?,
                    (None, None) => this.b.boolean(true),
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
