//! Lets the lanes of a warp take a lock one after another.
//!
//! A lane that leaves a loop waits there for the others, and would hold the lock for which they spin. So the code from the
//! loop to the release moves into it, which changes nothing for a single thread:
//!
//! ```text
//! loop L { try; break L }  work; release    =>    loop N { block L { try; break L; continue N }  work; release; break N }
//! ```

use std::collections::HashSet;

use crate::arena::{Arena, Id};
use crate::codegen::analysis::{Point, contains, is_barrier, is_warp_operation, polling_loops};
use crate::codegen::simplify::simplify;
use crate::ir::{self, Function, Label, Memory, Node, Region, Statement, StatementKind, Value, Variable};

/// Takes a kernel as it was lowered, and gives it simplified. Gives nothing if it has no such loop, or runs one thread
/// to a gang anyway.
pub fn release_within_loops(kernel: &Function) -> Option<Function> {
    let polling = contains(&kernel.body, &is_warp_operation).then(|| polling_loops(kernel))?;
    let mut last_label = 0;
    ir::walk(&kernel.body, &mut |statement| {
        if let StatementKind::Block { label, .. }
        | StatementKind::Loop { label, .. }
        | StatementKind::Count { label, .. } = statement.kind
        {
            last_label = last_label.max(label.0);
        }
    });
    let (mut mover, mut body) =
        (Mover { kernel, polling, last_label, variables: kernel.variables.clone() }, kernel.body.clone());
    mover.list(&mut body);
    (mover.last_label > last_label).then(|| simplify(&Function { body, variables: mover.variables, ..kernel.clone() }))
}

/// Whether the lanes have to come to it together.
fn is_collective(statement: &Statement) -> bool {
    contains(std::slice::from_ref(statement), &|inner| is_barrier(inner) || is_warp_operation(inner))
}

struct Mover<'a> {
    kernel: &'a Function,
    polling: HashSet<Label>,
    last_label: u32,
    variables: Arena<Variable>,
}

impl Mover<'_> {
    fn list(&mut self, list: &mut Vec<Statement>) {
        list.iter_mut().flat_map(Statement::children_mut).for_each(|child| self.list(child));
        for first in (0..list.len()).rev() {
            let (spin, rest) = (&list[first], &list[first + 1..]);
            let Some(held) = self.find_loop(spin).and_then(|body| self.held(body, rest)) else { continue };
            let Some(escaping) = self.escaping(&rest[..held], &rest[held..]) else { continue };
            self.last_label += 1;
            let (label, span, mut replacement) = (Label(self.last_label), spin.span, Vec::new());
            let mut body: Vec<Statement> = list.drain(first..=first + held).collect();
            self.open_loop(&mut body[0], label, &mut replacement);
            let mut after = Vec::new();
            for value in escaping {
                let variable = self.variables.add(Variable(self.kernel.nodes[value].ty));
                body.push(Statement { kind: StatementKind::Set { variable, value }, span });
                after.push(Statement { kind: StatementKind::Get { result: value, variable }, span });
            }
            body.push(Statement { kind: StatementKind::Break(label), span });
            replacement.push(Statement { kind: StatementKind::Loop { label, body }, span });
            list.splice(first..first, replacement.into_iter().chain(after));
        }
    }

    /// The body of the polling loop that a statement is, or always comes to, as the call of a procedure that locks does.
    fn find_loop<'s>(&self, statement: &'s Statement) -> Option<&'s [Statement]> {
        match &statement.kind {
            StatementKind::Loop { label, body } if self.polling.contains(label) && !is_collective(statement) => {
                Some(body)
            }
            StatementKind::Block { label, body } if !is_collective(statement) => {
                let (at, found) = body.iter().enumerate().find_map(|(at, inner)| Some((at, self.find_loop(inner)?)))?;
                let skips = contains(&body[..at], &|inner| Point::target(inner) == Some(Point::Exit(*label)));
                (!skips).then_some(found)
            }
            _ => None,
        }
    }

    /// Makes that loop a single try, which goes on to `again` if it fails. What comes before it moves to `before`.
    fn open_loop(&self, statement: &mut Statement, again: Label, before: &mut Vec<Statement>) {
        fn redirect(list: &mut [Statement], from: Label, to: Label) {
            for statement in list {
                match &mut statement.kind {
                    StatementKind::Continue(label) if *label == from => *label = to,
                    _ => statement.children_mut().for_each(|child| redirect(child, from, to)),
                }
            }
        }
        match &mut statement.kind {
            StatementKind::Block { body, .. } => {
                let at = body.iter().take_while(|inner| self.find_loop(inner).is_none()).count();
                before.extend(body.drain(..at));
                self.open_loop(&mut body[0], again, before);
            }
            StatementKind::Loop { label, body } => {
                redirect(body, *label, again);
                body.push(Statement { kind: StatementKind::Continue(again), span: statement.span });
                statement.kind = StatementKind::Block { label: *label, body: std::mem::take(body) };
            }
            _ => {}
        }
    }

    /// How many of the statements after a loop to move: up to the last that writes what it polls.
    fn held(&self, body: &[Statement], rest: &[Statement]) -> Option<usize> {
        let memory = |region: Id<Region>| self.kernel.regions[region].memory;
        let mut polled = Vec::new();
        ir::walk(body, &mut |statement| polled.extend(statement.address().map(|address| memory(address.region))));
        polled.retain(|memory| !matches!(memory, Memory::Local { .. }));
        let may_be_same = |a, b| a == b || matches!(a, Memory::Pointer(_)) || matches!(b, Memory::Pointer(_));
        let releases = |statement: &Statement| match &statement.kind {
            StatementKind::Store { address, .. } | StatementKind::Atomic { address, .. } => {
                polled.iter().any(|&polled| may_be_same(polled, memory(address.region)))
            }
            _ => false,
        };
        let movable = rest.iter().take_while(|statement| !is_collective(statement)).count();
        Some(rest[..movable].chunks(1).rposition(|statement| contains(statement, &releases))? + 1)
    }

    /// The results that have to leave the new loop in variables. Gives nothing if a region starts at one of them, since a
    /// region has one start for the whole kernel.
    fn escaping(&self, moved: &[Statement], later: &[Statement]) -> Option<Vec<Value>> {
        fn reach(nodes: &Arena<Node>, value: Value, used: &mut HashSet<Value>) {
            if used.insert(value) {
                nodes[value].op.operands().for_each(|operand| reach(nodes, operand, used));
            }
        }
        let Function { nodes, regions, .. } = self.kernel;
        let start = |region: &Region| if let Memory::Pointer(start) = region.memory { Some(start) } else { None };
        let (mut used, mut starts) = (HashSet::new(), HashSet::new());
        ir::walk(later, &mut |statement| {
            let start = statement.address().and_then(|address| start(&regions[address.region]));
            statement.operands().into_iter().chain(start).for_each(|value| reach(nodes, value, &mut used));
        });
        regions.iter().filter_map(|(_, region)| start(region)).for_each(|start| reach(nodes, start, &mut starts));
        let results = moved.iter().flat_map(Statement::results).filter(|result| used.contains(result));
        results.map(|&result| (!starts.contains(&result)).then_some(result)).collect()
    }
}
