//! Loads that the optimiser has moved ahead of their condition.
//!
//! `if (c) v = v * s` becomes a load of `s` by every thread and a `selp`, when `s` is at a fixed shared address. Such a
//! load is a mistake only in the threads that choose its value, so its checks move to the `selp`.

use super::{Body, SINK};
use crate::program::{Op, Pc, Register, Select, Space, Step, Transfer};

/// How far after a load its `selp` is looked for.
const REACH: usize = 64;

impl Body<'_> {
    pub(super) fn defer_speculative_checks(&self, steps: &mut [Step]) {
        for at in self.function.start as usize..steps.len() {
            let Op::Load(load) = &steps[at].op else { continue };
            let is_fixed = load.address.space == Space::Shared && self.is_literal(load.address.base);
            if !is_fixed || load.is_strong || load.used == 0 {
                continue;
            }
            let (address, ty, values) = (load.address, load.ty, load.values.clone());
            for (index, &value) in values.iter().enumerate() {
                let Some((select, side)) = self.only_select(value, at + 1, steps) else { continue };
                if let Op::Load(load) = &mut steps[at].op {
                    load.used &= !(1 << index);
                }
                if let Op::Compute { to, from, .. } = steps[select].op {
                    steps[select].op = Op::Select(Box::new(Select { to, from, checks: Default::default() }));
                }
                if let Op::Select(select) = &mut steps[select].op {
                    let values = vec![SINK; values.len()].into();
                    select.checks[side]
                        .push((at as Pc + 1, Transfer { address, ty, values, used: 1 << index, is_strong: false }));
                }
            }
        }
    }

    /// The `selp`, and which of its operands, that is the one use of `value` or of what is computed from it.
    fn only_select(&self, mut value: Register, start: usize, steps: &[Step]) -> Option<(usize, usize)> {
        // A thread that jumps in past the load has not made it.
        let end = self.labels.values().map(|&pc| pc as usize).filter(|&pc| pc >= start).fold(start + REACH, usize::min);
        for (at, step) in steps.iter().enumerate().take(end).skip(start) {
            let (to, from) = match step.op {
                Op::Compute { to, from, .. } => (to, from),
                Op::Select(ref select) => (select.to, select.from),
                Op::Load(_) | Op::Store(_) | Op::Special { .. } => continue,
                _ => return None,
            };
            match from.iter().position(|&operand| operand == value) {
                None => {}
                Some(_) if self.reads.get(&value).is_some_and(|&count| count > 1) => return None,
                Some(side) if self.selects.contains(&at) => return (side < 2).then_some((at, side)),
                Some(_) => value = to,
            }
        }
        None
    }
}
