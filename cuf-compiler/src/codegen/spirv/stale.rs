//! Finds the loads that must not be repeated after a barrier.
//!
//! To save keeping a value across a barrier, PoCL 7.1 works it out again afterwards. It repeats loads too, though other
//! threads may have changed the memory by then. It repeats no volatile load, and nothing that a call gave, such as `fma`.

use std::collections::{HashMap, HashSet};

use crate::codegen::analysis::{contains, is_barrier};
use crate::ir::{Function, Memory, Op, Statement, StatementKind, Value};

/// The results of the loads of changing memory that are still needed, in some form, after a barrier.
pub fn lasting_loads(function: &Function) -> HashSet<Value> {
    let mut finder = Finder { function, phase: 0, loads: HashMap::new(), seen: HashSet::new(), found: HashSet::new() };
    if contains(&function.body, &synchronises) {
        finder.list(&function.body);
    }
    finder.found
}

pub fn make_volatile(list: &mut [Statement], loads: &HashSet<Value>) {
    for statement in list {
        statement.children_mut().for_each(|child| make_volatile(child, loads));
        if let StatementKind::Load { result, is_volatile, .. } = &mut statement.kind {
            *is_volatile |= loads.contains(result);
        }
    }
}

/// Whether it may become a barrier.
fn synchronises(statement: &Statement) -> bool {
    use StatementKind::*;
    is_barrier(statement)
        || matches!(statement.kind, Warp { .. } | Load { is_volatile: true, .. } | Store { is_volatile: true, .. })
}

struct Finder<'a> {
    function: &'a Function,
    /// Changes wherever there may be a barrier.
    phase: u32,
    /// The phase of each load of changing memory.
    loads: HashMap<Value, u32>,
    seen: HashSet<(Value, Option<u32>)>,
    found: HashSet<Value>,
}

impl Finder<'_> {
    fn list(&mut self, list: &[Statement]) {
        for statement in list {
            // `converge` adds barriers around the parts of a construct that holds one.
            let step = u32::from(contains(std::slice::from_ref(statement), &synchronises));
            self.phase += step;
            // A variable may be read in any phase.
            let phase = (!matches!(statement.kind, StatementKind::Set { .. })).then_some(self.phase);
            statement.operands().into_iter().for_each(|value| self.note_use(value, phase));
            if let StatementKind::Load { result, address, .. } = &statement.kind {
                let region = &self.function.regions[address.region];
                if region.is_written || matches!(region.memory, Memory::Pointer(_)) {
                    self.loads.insert(*result, self.phase);
                }
            }
            for child in statement.children() {
                self.list(child);
                self.phase += step;
            }
        }
    }

    fn note_use(&mut self, value: Value, phase: Option<u32>) {
        let op = self.function.nodes[value].op;
        if self.seen.insert((value, phase)) && !matches!(op, Op::Fma(..)) {
            self.found.extend(self.loads.get(&value).filter(|&&own| Some(own) != phase).map(|_| value));
            op.operands().for_each(|operand| self.note_use(operand, phase));
        }
    }
}
