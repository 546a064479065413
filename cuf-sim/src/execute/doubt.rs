//! Values read from local memory that nothing wrote.
//!
//! Optimised code reads such memory harmlessly all the time: ahead of a condition, before a loop that may not store,
//! or to copy a whole temporary. So the read is not reported. The thread computes everything twice from then on, with
//! the bits that it found and with their opposite, and the read is reported only if the two would lead to different
//! branches, addresses or stores that others can see.

use super::access::Access;
use super::step::Context;
use super::{Machine, Result};
use crate::memory::Region;
use crate::program::{Op, Pc, Register, extend};

/// What a register would hold if some unwritten memory had held other bits.
#[derive(Clone, Copy)]
pub(super) struct Doubt {
    pub other: u64,
    /// The read, and the step after it.
    pub cause: (Access, Pc),
}

impl Context<'_> {
    fn doubt(&self, register: Register) -> Option<Doubt> {
        self.thread.storage.doubts.get(&(self.thread.frame.registers + register as usize)).copied()
    }

    pub(super) fn set_doubt(&mut self, register: Register, doubt: Option<Doubt>) {
        let (doubts, key) = (&mut self.thread.storage.doubts, self.thread.frame.registers + register as usize);
        match doubt {
            Some(doubt) => doubts.insert(key, doubt),
            None => doubts.remove(&key),
        };
    }

    /// Carries doubts through a formula.
    fn spread<const N: usize>(
        &mut self,
        to: Register,
        from: [Register; N],
        registers: &[u64],
        formula: impl Fn([u64; N]) -> u64,
    ) {
        let (doubts, values) =
            (from.map(|register| self.doubt(register)), from.map(|register| registers[register as usize]));
        let other = formula(std::array::from_fn(|index| doubts[index].map_or(values[index], |doubt| doubt.other)));
        let first = doubts.into_iter().flatten().next().filter(|_| other != formula(values));
        self.set_doubt(to, first.map(|doubt| Doubt { other, ..doubt }));
    }
}

impl Machine<'_> {
    /// Reports the read behind a register if these of its bits are in doubt.
    fn rely_on(&self, register: Register, bits: u64, context: &Context, registers: &[u64]) -> Result<()> {
        match context.doubt(register) {
            Some(Doubt { other, cause: (access, pc) }) if (other ^ registers[register as usize]) & bits != 0 => {
                Err(self.unwritten(access, pc, context))
            }
            _ => Ok(()),
        }
    }

    /// Follows the doubts through a step that is about to run.
    pub(super) fn track_doubts(&self, op: &Op, context: &mut Context, registers: &[u64]) -> Result<()> {
        let bits = |ty: cuf_ptx::Type| u64::MAX >> (64 - 8 * ty.size());
        let address = u32::MAX.into();
        match *op {
            Op::Compute { formula, to, from } => context.spread(to, from, registers, |[a, b, c]| formula(a, b, c)),
            Op::ComputeWide { formula, to, from } => {
                context.spread(to, from, registers, |[a, b, c, d]| formula(a, b, c, d))
            }
            Op::Select(ref select) => {
                context.spread(select.to, select.from, registers, |[a, b, test]| if test & 1 == 1 { a } else { b })
            }
            Op::Branch { test, .. } => self.rely_on(test, 1, context, registers)?,
            Op::Special { to, .. } | Op::LocalAddress { to, .. } | Op::ActiveMask { to } => context.set_doubt(to, None),
            Op::Load(ref load) => {
                self.rely_on(load.address.base, address, context, registers)?;
                load.values.iter().for_each(|&to| context.set_doubt(to, None));
            }
            Op::Store(ref store) => {
                self.rely_on(store.address.base, address, context, registers)?;
                if !matches!(
                    Region::of(store.address.resolve(registers[store.address.base as usize])),
                    Region::Local { .. }
                ) {
                    store
                        .values
                        .iter()
                        .try_for_each(|&value| self.rely_on(value, bits(store.ty), context, registers))?;
                }
            }
            Op::Atomic(ref atomic) => {
                self.rely_on(atomic.address.base, address, context, registers)?;
                atomic
                    .operands
                    .iter()
                    .try_for_each(|&value| self.rely_on(value, bits(atomic.ty), context, registers))?;
                context.set_doubt(atomic.to, None);
            }
            // The lane that gets such a value may well discard it.
            Op::Warp(ref op) => op.to.iter().for_each(|&to| context.set_doubt(to, None)),
            Op::Barrier(ref barrier) if let Some(reduction) = barrier.reduction => {
                self.rely_on(reduction.predicate, 1, context, registers)?;
                context.set_doubt(reduction.to, None);
            }
            _ => {}
        }
        Ok(())
    }

    /// After a store to local memory: a plain copy of unwritten bytes is itself unwritten.
    pub(super) fn store_doubts(op: &Op, context: &mut Context, registers: &[u64]) {
        let Op::Store(store) = op else { return };
        let Region::Local { offset } = Region::of(store.address.resolve(registers[store.address.base as usize])) else {
            return;
        };
        let size = store.ty.size() as usize;
        for (index, &value) in store.values.iter().enumerate() {
            if context
                .doubt(value)
                .is_some_and(|doubt| extend(doubt.other ^ registers[value as usize], store.ty) == extend(!0, store.ty))
            {
                context.thread.storage.local_written[offset as usize + index * size..][..size].fill(0);
            }
        }
    }
}
