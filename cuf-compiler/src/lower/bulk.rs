//! Which host procedures are too large to be inlined at each of their calls.
//!
//! Inlining alone would let code grow as the product of the calls along a chain. With these called instead, the copies of
//! one procedure add a bounded amount for each call.

use std::collections::{HashMap, HashSet};

use crate::arena::Id;
use crate::sema::program::{Body, ExprKind, Procedure, ProcedureAttribute, Program, Statement, StatementKind};
use crate::sema::tree;

/// Up to this many statements are inlined where they are internal, or where that saves an allocation or makes
/// a string's length a constant.
pub const FEW_STATEMENTS: usize = 8;
/// A procedure of up to this many statements and operations costs little more than its call.
const SMALL: usize = 60;
/// How many of those the further copies of a larger one may add.
const MOST_COPIED: usize = 400;

/// What one procedure's own statements hold.
#[derive(Default)]
struct Contents {
    statements: usize,
    operations: usize,
    /// One for each call.
    callees: Vec<Id<Procedure>>,
}

impl Contents {
    fn add(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statements += 1;
            if let StatementKind::Call(callee, _) = statement.kind {
                self.callees.push(callee);
            }
            for expr in tree::expressions(&statement.kind).into_iter().flat_map(tree::descendants) {
                self.operations += 1;
                if let ExprKind::Call(callee, _) = expr.kind {
                    self.callees.push(callee);
                }
            }
            for block in tree::blocks(&statement.kind) {
                self.add(block);
            }
        }
    }
}

struct Scale<'a> {
    program: &'a Program,
    contents: &'a HashMap<Id<Procedure>, Contents>,
    calls: HashMap<Id<Procedure>, usize>,
    /// With all that is inlined into each.
    weights: HashMap<Id<Procedure>, usize>,
    bulky: HashSet<Id<Procedure>>,
}

impl Scale<'_> {
    /// What a call of a procedure adds to its caller.
    fn weight_of_call(&mut self, id: Id<Procedure>) -> usize {
        let procedure = &self.program.procedures[id];
        let Some(contents) = self.contents.get(&id) else { return 0 };
        if !procedure.is_elemental && !procedure.is_internal && contents.statements > FEW_STATEMENTS {
            return 0;
        }
        if !self.weights.contains_key(&id) {
            // A call of itself is not inlined.
            self.weights.insert(id, 0);
            let mut weight = contents.statements + contents.operations;
            for &callee in &contents.callees {
                weight += self.weight_of_call(callee);
            }
            self.weights.insert(id, weight);
            let copies = self.calls.get(&id).map_or(0, |calls| calls - 1);
            if weight > SMALL && weight.saturating_mul(copies) > MOST_COPIED {
                self.bulky.insert(id);
            }
        }
        if self.bulky.contains(&id) { 0 } else { self.weights[&id] }
    }
}

pub fn find(program: &Program) -> HashSet<Id<Procedure>> {
    let mut contents: HashMap<_, Contents> = HashMap::new();
    for (id, procedure) in program.procedures.iter() {
        if let Body::Defined(scope) = &procedure.body
            && procedure.attribute == ProcedureAttribute::Host
            && !procedure.is_prelude
        {
            contents.entry(id).or_default().add(&scope.statements);
        }
    }
    let mut calls = HashMap::new();
    for &callee in contents.values().flat_map(|it| &it.callees) {
        *calls.entry(callee).or_default() += 1;
    }
    let mut scale = Scale { program, contents: &contents, calls, weights: HashMap::new(), bulky: HashSet::new() };
    for (id, _) in program.procedures.iter() {
        scale.weight_of_call(id);
    }
    scale.bulky
}
