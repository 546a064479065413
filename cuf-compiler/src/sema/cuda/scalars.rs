//! What each variable is to a kernel loop: a reduction, private to an iteration, or only captured.

use std::collections::{BTreeMap, BTreeSet};

use crate::arena::Id;
use crate::sema::analyser::{Analyser, Result, Side};
use crate::sema::program::*;
use crate::sema::tree;
use crate::source::{Diagnostic, Span};

type Variables = BTreeSet<Id<Variable>>;

/// What a loop's body does with one variable.
#[derive(Default)]
struct Uses {
    /// The operators of the statements that have the form of a reduction. Those count as neither reads nor writes.
    updates: Vec<(Reduction, Span)>,
    writes: Vec<Span>,
    is_read: bool,
    /// The first read that no write can precede in the same iteration.
    carried: Option<Span>,
    /// The first read that is sure to happen, after a write that is not.
    doubtful: Option<Span>,
}

/// A walk through statements in the order in which they run.
#[derive(Default)]
struct Walk {
    uses: BTreeMap<Id<Variable>, Uses>,
    /// The variables that are sure to have been written by now. Inner loops are taken to run.
    written: Variables,
    /// How many conditions and inner loops are open.
    conditions: usize,
    loops: usize,
    /// Reads under a condition in an inner loop, which an earlier trip of that loop may have provided for.
    deferred: Vec<(Id<Variable>, Span)>,
    /// The internal procedures being walked, which name their host's variables directly.
    inside: Vec<Id<Procedure>>,
}

impl Walk {
    fn read(&mut self, id: Id<Variable>, span: Span) {
        let uses = self.uses.entry(id).or_default();
        uses.is_read = true;
        match (uses.writes.is_empty(), self.conditions) {
            (true, 1..) if self.loops > 0 => self.deferred.push((id, span)),
            (true, _) => _ = uses.carried.get_or_insert(span),
            (false, 0) if !self.written.contains(&id) => _ = uses.doubtful.get_or_insert(span),
            (false, _) => {}
        }
    }

    fn write(&mut self, id: Id<Variable>, span: Span) {
        self.uses.entry(id).or_default().writes.push(span);
        self.written.insert(id);
    }
}

fn unwrapped(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Parenthesised(inner) => unwrapped(inner),
        ExprKind::Convert(inner) if crate::sema::expression::is_same_class(inner.ty, expr.ty) => unwrapped(inner),
        _ => expr,
    }
}

fn is_variable(expr: &Expr, id: Id<Variable>) -> bool {
    tree::whole_variable(unwrapped(expr)) == Some(id)
}

fn mentions(expr: &Expr, id: Id<Variable>) -> usize {
    tree::descendants(expr).filter(|part| tree::whole_variable(part) == Some(id)).count()
}

/// The operator of an expression's top node, and the operands in which an accumulator may stand.
fn operation(expr: &Expr) -> Option<(Reduction, Vec<&Expr>)> {
    let reduction = match &expr.kind {
        ExprKind::Binary(Operator::Subtract, left, _) => return Some((Reduction::Add, vec![left])),
        ExprKind::Binary(Operator::Add, ..) => Reduction::Add,
        ExprKind::Binary(Operator::Multiply, ..) => Reduction::Multiply,
        ExprKind::Binary(Operator::And, ..) | ExprKind::Intrinsic(Intrinsic::And, _) => Reduction::And,
        ExprKind::Binary(Operator::Or, ..) | ExprKind::Intrinsic(Intrinsic::Or, _) => Reduction::Or,
        ExprKind::Binary(Operator::NotEquivalent, ..) | ExprKind::Intrinsic(Intrinsic::Xor, _) => Reduction::Xor,
        ExprKind::Binary(Operator::Equivalent, ..) => Reduction::Equivalent,
        ExprKind::Intrinsic(Intrinsic::Max, _) => Reduction::Max,
        ExprKind::Intrinsic(Intrinsic::Min, _) => Reduction::Min,
        _ => return None,
    };
    Some((reduction, tree::operands(expr)))
}

/// Recognises `s = s + e`, `s = max(e, s)`, `if (e > s) s = e` and their like. Gives `s`, the operator and the value.
fn update(statement: &StatementKind) -> Option<(Id<Variable>, Reduction, &Expr)> {
    match statement {
        StatementKind::Assign(target, value) => {
            let id = tree::whole_variable(target).filter(|&id| target.rank() == 0 && mentions(value, id) == 1)?;
            let (reduction, mut stack) = operation(unwrapped(value))?;
            while let Some(operand) = stack.pop() {
                if is_variable(operand, id) {
                    return Some((id, reduction, value));
                }
                stack.extend(
                    operation(unwrapped(operand))
                        .filter(|(inner, _)| *inner == reduction)
                        .into_iter()
                        .flat_map(|it| it.1),
                );
            }
            None
        }
        StatementKind::If(arms, otherwise) => {
            let ([(condition, body)], []) = (&arms[..], &otherwise[..]) else { return None };
            let [Statement { kind: StatementKind::Assign(target, value), .. }] = &body[..] else { return None };
            let id = tree::whole_variable(target).filter(|&id| target.rank() == 0 && mentions(value, id) == 0)?;
            let (greater, less) = match &unwrapped(condition).kind {
                ExprKind::Binary(Operator::Greater | Operator::GreaterEqual, a, b) => (a, b),
                ExprKind::Binary(Operator::Less | Operator::LessEqual, a, b) => (b, a),
                _ => return None,
            };
            let compares = |own, other| is_variable(own, id) && tree::same_value(unwrapped(other), unwrapped(value));
            let reduction = [(less, greater, Reduction::Max), (greater, less, Reduction::Min)]
                .into_iter()
                .find(|it| compares(it.0, it.1))?;
            Some((id, reduction.2, value))
        }
        _ => None,
    }
}

impl Analyser<'_> {
    /// Fills in a loop's implicit reductions, private scalars and captured variables.
    pub fn classify_scalars(&mut self, nest: &mut KernelLoop) -> Result<()> {
        // A first walk finds the scalars that are only ever updated. The second takes other updates as writes.
        let mut first = Walk::default();
        self.walk(&nest.body, &mut first, &|_| true);
        for (&id, uses) in &first.uses {
            let explicit = nest.reductions.iter().find(|&&(_, other)| other == id).map(|&(reduction, _)| reduction);
            let Some(&(reduction, _)) = uses.updates.first().filter(|_| self.is_outside(id)) else { continue };
            let odd = uses.updates.iter().find(|&&(other, _)| other != explicit.unwrap_or(reduction));
            match (explicit, odd) {
                (Some(_), Some(&(_, span))) => {
                    bail!(
                        span,
                        "this does not combine `{}` in the way that its `reduce` clause says",
                        self.program.variables[id].name
                    )
                }
                (None, None) if !uses.is_read && uses.writes.is_empty() => nest.reductions.push((reduction, id)),
                _ => {}
            }
        }
        let reduced: Variables = nest.reductions.iter().map(|&(_, id)| id).collect();
        let mut walk = Walk::default();
        self.walk(&nest.body, &mut walk, &|id| reduced.contains(&id));
        for (id, uses) in walk.uses {
            if !self.is_outside(id)
                || reduced.contains(&id)
                || nest.counters.iter().any(|counter| counter.variable == id)
            {
                continue;
            }
            if uses.writes.is_empty() || !self.is_host_variable(id) {
                nest.captured.push(id);
            } else {
                self.check_private(id, &uses)?;
                nest.private.push(id);
            }
        }
        Ok(())
    }

    /// Checks that the assignments between mapped loops do the same each time that an iteration repeats them.
    pub fn check_repeatable(&mut self, repeated: &[Statement], body: &[Statement]) -> Result<()> {
        let mut later = Walk::default();
        if !repeated.is_empty() {
            self.walk(body, &mut later, &|_| false);
        }
        let is_written = |walk: &Walk, id| walk.uses.get(&id).is_some_and(|uses| !uses.writes.is_empty());
        for statement in repeated.iter().rev() {
            let mut own = Walk::default();
            self.walk(std::slice::from_ref(statement), &mut own, &|_| false);
            let is_repeatable = own.uses.iter().filter(|&(&id, _)| self.is_outside(id)).all(|(&id, uses)| {
                let is_private = self.is_host_variable(id) && !uses.is_read;
                !is_written(&later, id) && (uses.writes.is_empty() || is_private)
            });
            if !is_repeatable {
                return Err(error!(
                    statement.span,
                    "this stands between mapped loops, but uses or sets something that they change"
                )
                .help("map fewer loops, so that each thread runs the inner ones in order"));
            }
            later.uses.extend(own.uses.into_iter().filter(|(_, uses)| !uses.writes.is_empty()));
        }
        Ok(())
    }

    /// Warns of a host statement that reads a scalar which was last set in a kernel loop.
    pub fn check_lost_values(&mut self, statement: &Statement) {
        if self.flow.private.is_empty() || matches!(statement.kind, StatementKind::KernelLoop(_)) {
            return;
        }
        let mut values = tree::expressions(&statement.kind);
        let mut targets = Vec::new();
        match statement.kind {
            StatementKind::Assign(..) => targets.extend(values.pop()),
            StatementKind::Call(..) => (targets, values) = values.into_iter().partition(|it| tree::root(it).is_some()),
            _ => {}
        }
        for part in values.into_iter().flat_map(tree::descendants) {
            let Some(id) = tree::whole_variable(part) else { continue };
            if let Some(set) = self.flow.private.get(&id).copied().filter(|&set| set < part.span) {
                let message = format!("`{}` does not have the value that the kernel loop gave it", self.name_of(part));
                let warning = Diagnostic::warning(part.span, message).label(set, "each iteration sets its own copy");
                self.warn(warning.help("to bring a value out of the loop, use a reduction or `device` data"));
                self.flow.private.remove(&id);
            }
        }
        targets.into_iter().filter_map(tree::root).for_each(|id| _ = self.flow.private.remove(&id));
    }

    /// Whether a variable is declared outside the kernel loop, and has storage.
    fn is_outside(&self, id: Id<Variable>) -> bool {
        self.scopes[self.traits[id.index()].scope].side == Side::Host
            && !matches!(self.program.variables[id].storage, Storage::Parameter)
    }

    fn check_private(&mut self, id: Id<Variable>, uses: &Uses) -> Result<()> {
        let Variable { name, storage, is_value, .. } = &self.program.variables[id];
        if let Some(read) = uses.carried.or(uses.doubtful.filter(|_| uses.writes.len() == 1)) {
            return Err(error!(
                read,
                "`{name}` is carried from one iteration to the next, so this loop cannot run in parallel"
            )
            .label(read, "this can read what an earlier iteration left")
            .label(uses.writes[0], "it is set here")
            .help(format!(
                "set `{name}` before each use, or update it only as a reduction such as `{name} = {name} + ...`"
            )));
        }
        if !uses.is_read && matches!(storage, Storage::Dummy | Storage::Module(_)) && !is_value {
            return Err(error!(uses.writes[0], "each iteration has its own `{name}`, so this value would be lost")
                .help(format!("make it a reduction such as `{name} = max({name}, ...)`, or `device` data")));
        }
        self.flow.private.insert(id, uses.writes[0]);
        Ok(())
    }

    fn walk(&mut self, statements: &[Statement], walk: &mut Walk, may_reduce: &dyn Fn(Id<Variable>) -> bool) {
        use StatementKind as S;
        for Statement { kind, span } in statements {
            if let Some((id, reduction, value)) = update(kind).filter(|&(id, ..)| may_reduce(id)) {
                walk.uses.entry(id).or_default().updates.push((reduction, *span));
                self.walk_value(value, walk, Some(id));
                continue;
            }
            match kind {
                S::Assign(target, value) => {
                    self.walk_value(value, walk, None);
                    self.walk_target(target, walk);
                }
                S::Call(callee, arguments) => self.walk_call(*callee, arguments, walk, None),
                S::Associate(names, _) => names.iter().for_each(|(_, selector)| self.walk_value(selector, walk, None)),
                _ => tree::expressions(kind).into_iter().for_each(|expr| self.walk_value(expr, walk, None)),
            }
            if let S::Block(_, scope) = kind {
                for id in &scope.variables {
                    let shape = self.program.variables[*id].shape.clone();
                    tree::bounds(&shape).into_iter().for_each(|bound| self.walk_value(bound, walk, None));
                }
            }
            match kind {
                S::If(..) | S::Select(..) => self.walk_branches(tree::blocks(kind), walk, may_reduce),
                S::Do { control, body, .. } => {
                    if let Control::Counted(counter) = control {
                        walk.write(counter.variable, *span);
                        walk.read(counter.variable, *span);
                    }
                    walk.loops += 1;
                    self.walk(body, walk, may_reduce);
                    walk.loops -= 1;
                    for (id, span) in if walk.loops == 0 { std::mem::take(&mut walk.deferred) } else { Vec::new() } {
                        walk.conditions += 1;
                        walk.read(id, span);
                        walk.conditions -= 1;
                    }
                }
                _ => tree::blocks(kind).into_iter().for_each(|block| self.walk(block, walk, may_reduce)),
            }
        }
    }

    fn walk_branches(
        &mut self,
        branches: Vec<&[Statement]>,
        walk: &mut Walk,
        may_reduce: &dyn Fn(Id<Variable>) -> bool,
    ) {
        let (before, mut after) = (walk.written.clone(), None::<Variables>);
        walk.conditions += 1;
        for branch in branches {
            self.walk(branch, walk, may_reduce);
            let written = std::mem::replace(&mut walk.written, before.clone());
            let leaves = branch.last().is_some_and(|last| {
                use StatementKind::{Cycle, Exit, Goto, Stop};
                matches!(last.kind, Cycle(_) | Exit(_) | Goto(_) | Stop { .. })
            });
            if !leaves {
                after = Some(after.map_or(written.clone(), |after| &after & &written));
            }
        }
        walk.conditions -= 1;
        walk.written = after.unwrap_or(before);
    }

    fn walk_value(&mut self, expr: &Expr, walk: &mut Walk, accumulator: Option<Id<Variable>>) {
        match &expr.kind {
            &ExprKind::Variable(id) if Some(id) != accumulator => walk.read(id, expr.span),
            ExprKind::Call(callee, arguments) => self.walk_call(*callee, arguments, walk, accumulator),
            _ => tree::operands(expr).into_iter().for_each(|operand| self.walk_value(operand, walk, accumulator)),
        }
    }

    fn walk_target(&mut self, target: &Expr, walk: &mut Walk) {
        tree::indices(target).for_each(|index| self.walk_value(index, walk, None));
        let Some(id) = tree::root(target) else { return };
        // Setting a `device` component's elements only reads the host scalar that describes them.
        if self.is_host_variable(id) && self.residence(target).is_some_and(DataAttribute::is_device_data) {
            return walk.read(id, target.span);
        }
        walk.write(id, target.span);
        if let Some(selector) = self.traits[id.index()].selector.clone().filter(|_| !self.is_outside(id)) {
            self.walk_target(&selector, walk);
        }
    }

    fn walk_call(
        &mut self,
        callee: Id<Procedure>,
        arguments: &[Option<Expr>],
        walk: &mut Walk,
        accumulator: Option<Id<Variable>>,
    ) {
        let mut targets = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            let Some(argument) = argument else { continue };
            let (reads, writes) =
                if tree::root(argument).is_some() { self.dummy_use(callee, position) } else { (true, false) };
            if reads || !writes {
                self.walk_value(argument, walk, accumulator);
            }
            targets.extend(writes.then_some(argument));
        }
        if self.program.procedures[callee].is_internal && !walk.inside.contains(&callee) {
            walk.inside.push(callee);
            self.walk_body(callee, walk);
            walk.inside.pop();
        }
        targets.into_iter().for_each(|target| self.walk_target(target, walk));
    }

    fn walk_body(&mut self, id: Id<Procedure>, walk: &mut Walk) {
        self.analyse_body(id);
        let body = std::mem::replace(&mut self.program.procedures[id].body, Body::NotAnalysed);
        if let Body::Defined(scope) = &body {
            self.walk(&scope.statements, walk, &|_| false);
        }
        self.program.procedures[id].body = body;
    }

    /// Whether a call needs the value of an argument, and whether it may change it. Without an intent the body decides.
    fn dummy_use(&mut self, callee: Id<Procedure>, position: usize) -> (bool, bool) {
        let dummy = &self.program.variables[self.program.procedures[callee].dummies[position]];
        match dummy.intent {
            _ if dummy.is_value => return (true, false),
            Some(Intent::In) => return (true, false),
            Some(Intent::Out) => return (false, true),
            Some(Intent::InOut) | None if self.program.procedures[callee].is_prelude => return (true, true),
            Some(Intent::InOut) | None => {}
        }
        if self.instances[callee.index()].dummy_uses.is_none() {
            let dummies = self.program.procedures[callee].dummies.clone();
            // Recursion is refused later, and must not loop here.
            self.instances[callee.index()].dummy_uses = Some(vec![(true, false); dummies.len()]);
            let mut walk = Walk::default();
            self.walk_body(callee, &mut walk);
            let uses = dummies.iter().map(|dummy| {
                walk.uses.get(dummy).map_or((false, false), |it| (it.carried.is_some(), !it.writes.is_empty()))
            });
            self.instances[callee.index()].dummy_uses = Some(uses.collect());
        }
        self.instances[callee.index()].dummy_uses.as_ref().map_or((true, false), |uses| uses[position])
    }
}
