//! The form that a generated kernel takes on the CPU, where a core runs its share of the launch's blocks as plain loops.
//!
//! Only a real sum or product can tell which thread took which trip. Without one, the share of the blocks is a share of
//! the trips, taken in the order of memory. With one, each block has an array of its threads' totals, and combines those
//! as a GPU does.

use super::parallel::Trips;
use crate::ir::{self, Binary, Compare, Index, Memory, Op, Statement, StatementKind, Value};
use crate::lower::data::{Datum, Place, View};
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Reduction, Type};

/// No gang has more lanes, and the lanes of each divide this.
const MOST_LANES: i64 = 16;
/// Shares divide a row only at multiples of this many trips.
const GRAIN: i64 = 128;

/// The statements of one trip, whose positions are yet to be given.
pub(super) struct Trip {
    /// Innermost first.
    pub positions: Vec<Value>,
    pub body: Vec<Statement>,
}

/// One reduction, in its kernel.
pub(super) struct Total {
    pub reduction: Reduction,
    pub accumulator: Place,
    /// With an element for each block.
    pub output: View,
}

/// The positions from one trip to another, both included, along one axis.
#[derive(Clone, Copy)]
struct Stretch {
    first: Value,
    last: Value,
    /// The last position that the axis has.
    limit: Value,
}

type Visit<'v, 'a> = dyn FnMut(&mut FunctionLowerer<'a>, &[Value]) -> Outcome<()> + 'v;

impl<'a> FunctionLowerer<'a> {
    /// Adds a copy of a trip.
    pub(super) fn take_trip(&mut self, trip: &Trip, positions: &[Value]) {
        let given: Vec<_> = trip.positions.iter().copied().zip(positions.iter().copied()).collect();
        let copy = self.builder.copy_with(&trip.body, &given);
        self.builder.function.body.extend(copy);
        self.frame.forwarding.forget_all();
    }

    /// Whether nothing in a trip depends on its thread, or on other threads' running meanwhile.
    pub(super) fn suits_shares(&self, trip: &Trip) -> bool {
        use StatementKind::*;
        let function = &self.builder.function;
        let mut suits = !function.nodes.iter().any(|(_, node)| matches!(node.op, Op::Index(..)))
            && self.frame.static_shared.is_empty()
            && !self.frame.arena.has_allocations;
        let mut has_endless_loop = false;
        let mut may_poll = false;
        ir::walk(&trip.body, &mut |statement| match statement.kind {
            Barrier(_) | BarrierCount { .. } | Warp { .. } | Return => suits = false,
            Loop { .. } => has_endless_loop = true,
            Atomic { .. } | Load { is_volatile: true, .. } | Fence(_) => may_poll = true,
            _ => {}
        });
        suits && !(has_endless_loop && may_poll)
    }

    /// Runs the trips of a share, and gives each of its blocks a result. `starts` is what each thread's totals start from.
    pub(super) fn run_share(&mut self, trips: &Trips, trip: &Trip, starts: &[Datum]) -> Outcome<()> {
        let shows_order = |total: &Total| {
            matches!(total.reduction, Reduction::Add | Reduction::Multiply)
                && matches!(total.accumulator.ty, Type::Real(_) | Type::Complex(_))
        };
        let share = [false, true].map(|is_end| self.builder.node(ir::Type::I64, Op::Share { is_end }));
        if trips.totals.iter().any(shows_order) {
            let limits = [share[0], self.builder.add_constant(share[1], -1), self.wide(1)];
            return self.count(limits, None, |this, block, _| this.run_block(trips, trip, block, starts));
        }
        self.run_in_order(trips, trip, share)?;
        for (total, start) in trips.totals.iter().zip(starts) {
            self.finish_share(total, start, share)?;
        }
        Ok(())
    }

    /// A loop whose trips the lanes take side by side.
    fn spread(
        &mut self,
        first: Value,
        last: Value,
        build: impl FnOnce(&mut Self, Value) -> Outcome<()>,
    ) -> Outcome<()> {
        let limits = [first, last, self.builder.number_like(first, 1)];
        self.count(limits, None, |this, index, _| build(this, index))?;
        if let Some(Statement { kind: StatementKind::Count { is_spread, .. }, .. }) =
            self.builder.function.body.last_mut()
        {
            *is_spread = true;
        }
        Ok(())
    }

    fn spread_from_zero(&mut self, count: Value, build: impl FnOnce(&mut Self, Value) -> Outcome<()>) -> Outcome<()> {
        let first = self.builder.number_like(count, 0);
        let last = self.builder.add_constant(count, -1);
        self.spread(first, last, build)
    }

    /// The limits change no value. They show the launch's proof what no share passes.
    fn limited(&mut self, Stretch { first, last, limit }: Stretch) -> [Value; 2] {
        [self.builder.binary_constant(Binary::Max, first, 0), self.builder.binary(Binary::Min, last, limit)]
    }

    fn run_in_order(&mut self, trips: &Trips, trip: &Trip, share: [Value; 2]) -> Outcome<()> {
        let counts = self.trip_counts(trips)?;
        let wide_counts: Vec<Value> = counts.iter().map(|&count| self.builder.widen(count)).collect();
        let all_trips = wide_counts.iter().fold(self.wide(1), |product, &count| self.exact_product(product, count));
        let mut all_blocks = self.wide(1);
        for axis in 0..3 {
            let blocks = self.built_in(Index::GridSize, axis);
            let blocks = self.builder.widen(blocks);
            all_blocks = self.builder.multiply(all_blocks, blocks);
        }
        let [begin, end] = share.map(|block| self.first_trip_of(block, all_blocks, all_trips, wide_counts[0]));

        let mut ends = [begin, self.builder.add_constant(end, -1)];
        let mut stretches = Vec::new();
        for (&count, &wide_count) in counts.iter().zip(&wide_counts) {
            let is_outermost = stretches.len() + 1 == counts.len();
            let [first, last] = ends.map(|number| {
                let within = self.builder.binary(Binary::Remainder, number, wide_count);
                self.builder.convert(self.builder.type_of(count), if is_outermost { number } else { within })
            });
            ends = ends.map(|number| self.builder.binary(Binary::Divide, number, wide_count));
            stretches.push(Stretch { first, last, limit: self.builder.add_constant(count, -1) });
        }
        let has_trips = self.builder.compare(Compare::Less, begin, end);
        let at_both_ends = [self.builder.boolean(true); 2];
        self.when(has_trips, |this| this.each_in_order(&stretches, at_both_ends, &[], trip))
    }

    /// The number of the trip at which a share starts, if it starts at this block.
    fn first_trip_of(&mut self, block: Value, all_blocks: Value, all_trips: Value, row: Value) -> Value {
        let each = self.builder.binary(Binary::Divide, all_trips, all_blocks);
        let left_over = self.builder.binary(Binary::Remainder, all_trips, all_blocks);
        let whole = self.builder.multiply(each, block);
        let extra = self.builder.binary(Binary::Min, block, left_over);
        let number = self.builder.add(whole, extra);
        let in_row = self.builder.binary(Binary::Remainder, number, row);
        // A short launch is divided finely, since its trips may be long.
        let grain = self.builder.binary_constant(Binary::Divide, all_trips, 64);
        let is_short = self.builder.compare_constant(Compare::Less, grain, GRAIN);
        let [fine, coarse] = [self.wide(0), self.wide(GRAIN - 1)];
        let low_bits = self.builder.select(is_short, fine, coarse);
        let excess = self.builder.and(in_row, low_bits);
        self.builder.subtract(number, excess)
    }

    /// `is_at` says whether the outer positions are those of the share's first trip, and of its last.
    fn each_in_order(&mut self, axes: &[Stretch], is_at: [Value; 2], outer: &[Value], trip: &Trip) -> Outcome<()> {
        let Some((&Stretch { first, last, limit }, inner)) = axes.split_last() else { return Ok(()) };
        let zero = self.builder.number_like(first, 0);
        let from = self.builder.select(is_at[0], first, zero);
        let to = self.builder.select(is_at[1], last, limit);
        let [from, to] = self.limited(Stretch { first: from, last: to, limit });
        if inner.is_empty() {
            return self.spread(from, to, |this, position| {
                this.take_trip(trip, &[&[position], outer].concat());
                Ok(())
            });
        }
        let step = self.builder.number_like(first, 1);
        self.count([from, to, step], None, |this, position, _| {
            let is_at = [(is_at[0], first), (is_at[1], last)].map(|(was_at, end)| {
                let is_end = this.builder.compare(Compare::Equal, position, end);
                this.builder.and(was_at, is_end)
            });
            this.each_in_order(inner, is_at, &[&[position], outer].concat(), trip)
        })
    }

    /// Room for this many totals, which all the lanes see.
    fn slots(&mut self, ty: Type, count: u64) -> Place {
        let bytes = (self.layouts.bytes(ty) * count) as u32;
        let region = self.builder.region("totals", Memory::Shared { bytes, align: 8 });
        self.make_raw(region);
        self.start_of(ty, region)
    }

    fn slot(&mut self, slots: &Place, number: Value) -> Place {
        self.displaced(slots, self.layouts.bytes(slots.ty), number, 0)
    }

    pub(super) fn combine_into(&mut self, reduction: Reduction, own: &Place, other: &Place) -> Outcome<()> {
        let so_far = self.load(own);
        let more = self.load(other);
        let both = self.combine(reduction, &so_far, &more)?;
        self.store(own, &both)
    }

    fn give_result(&mut self, total: &Total, block: Value, result: &Datum) -> Outcome<()> {
        let block = self.as_index(block);
        let place = self.element_at(&total.output, &[block]);
        self.store(&place, result)
    }

    /// The share's first block gets the lanes' total, and the others what changes nothing.
    fn finish_share(&mut self, total: &Total, start: &Datum, [first, end]: [Value; 2]) -> Outcome<()> {
        let slots = self.slots(total.accumulator.ty, MOST_LANES as u64);
        let lanes = self.builder.integer(ir::Type::I32, MOST_LANES);
        self.spread_from_zero(lanes, |this, lane| {
            let own = this.load(&total.accumulator);
            let slot = this.slot(&slots, lane);
            this.store(&slot, &own)?;
            this.store(&total.accumulator, start)
        })?;
        let limits = [1, MOST_LANES - 1, 1].map(|limit| self.builder.integer(ir::Type::I32, limit));
        self.count(limits, Some(1), |this, lane, _| {
            let slot = this.slot(&slots, lane);
            this.combine_into(total.reduction, &slots, &slot)
        })?;
        let result = self.load(&slots);
        self.give_result(total, first, &result)?;
        let limits = [self.builder.add_constant(first, 1), self.builder.add_constant(end, -1), self.wide(1)];
        self.count(limits, Some(1), |this, block, _| this.give_result(total, block, start))
    }

    fn run_block(&mut self, trips: &Trips, trip: &Trip, block: Value, starts: &[Datum]) -> Outcome<()> {
        let (_, threads) = self.linear(Index::Thread, Index::BlockSize);
        let mut all_slots = Vec::new();
        for total in &trips.totals {
            all_slots.push(self.slots(total.accumulator.ty, trips.most_threads.into()));
        }
        self.spread_from_zero(threads, |this, thread| {
            for (slots, start) in all_slots.iter().zip(starts) {
                let slot = this.slot(slots, thread);
                this.store(&slot, start)?;
            }
            Ok(())
        })?;

        let stretches = self.stretches_of_block(trips, block)?;
        let first_thread = self.builder.integer(ir::Type::I32, 0);
        self.each_in_block(&stretches, first_thread, &[], &mut |this, thread_and_positions| {
            let [thread, positions @ ..] = thread_and_positions else { return Ok(()) };
            let own: Vec<Place> = all_slots.iter().map(|slots| this.slot(slots, *thread)).collect();
            for (total, slot) in trips.totals.iter().zip(&own) {
                let so_far = this.load(slot);
                this.store(&total.accumulator, &so_far)?;
            }
            this.take_trip(trip, positions);
            for (total, slot) in trips.totals.iter().zip(&own) {
                let so_far = this.load(&total.accumulator);
                this.store(slot, &so_far)?;
            }
            Ok(())
        })?;

        self.each_level(trips.most_threads, |this, distance| {
            let partners = this.builder.subtract(threads, distance);
            let pairs = this.builder.binary(Binary::Min, distance, partners);
            this.spread_from_zero(pairs, |this, thread| {
                let partner = this.builder.add(thread, distance);
                for (total, slots) in trips.totals.iter().zip(&all_slots) {
                    let [own, other] = [thread, partner].map(|number| this.slot(slots, number));
                    this.combine_into(total.reduction, &own, &other)?;
                }
                Ok(())
            })
        })?;
        for (total, slots) in trips.totals.iter().zip(&all_slots) {
            let result = self.load(slots);
            self.give_result(total, block, &result)?;
        }
        Ok(())
    }

    /// The positions that a block's threads take between them, innermost first.
    fn stretches_of_block(&mut self, trips: &Trips, block: Value) -> Outcome<Vec<Stretch>> {
        let mut rest = self.builder.convert(ir::Type::I32, block);
        let mut stretches = Vec::new();
        for (number, axis) in trips.axes.iter().enumerate() {
            let count = self.receive_number(&axis.trips)?;
            let limit = self.builder.add_constant(count, -1);
            let Some(run) = &axis.run else {
                stretches.push(Stretch { first: self.builder.number_like(count, 0), last: limit, limit });
                continue;
            };
            let run = self.receive_number(run)?;
            let blocks = self.built_in(Index::GridSize, number);
            let index = self.builder.binary(Binary::Remainder, rest, blocks);
            rest = self.builder.binary(Binary::Divide, rest, blocks);
            let index = self.builder.convert(self.builder.type_of(count), index);
            let first = self.builder.multiply(index, run);
            let left = self.builder.subtract(count, first);
            let taken = self.builder.binary(Binary::Min, left, run);
            let end = self.builder.add(first, taken);
            stretches.push(Stretch { first, last: self.builder.add_constant(end, -1), limit });
        }
        Ok(stretches)
    }

    /// `visit` is given the number of the thread, and then the positions. `above` is that number without these axes.
    fn each_in_block(
        &mut self,
        axes: &[Stretch],
        above: Value,
        outer: &[Value],
        visit: &mut Visit<'_, 'a>,
    ) -> Outcome<()> {
        let Some((&stretch, inner)) = axes.split_last() else { return visit(self, &[&[above], outer].concat()) };
        let [first, last] = self.limited(stretch);
        let one = self.builder.number_like(first, 1);
        if inner.len() >= 3 {
            return self.count([first, last, one], None, |this, position, _| {
                this.each_in_block(inner, above, &[&[position], outer].concat(), visit)
            });
        }
        let threads = self.built_in(Index::BlockSize, inner.len());
        let above = self.builder.multiply(above, threads);
        let step = self.builder.convert(self.builder.type_of(first), threads);
        self.count([first, last, step], None, |this, round, _| {
            let left = this.builder.subtract(last, round);
            let widest = this.builder.add_constant(step, -1);
            let reach = this.builder.binary(Binary::Min, left, widest);
            let end = this.builder.add(round, reach);
            let [from, to] = this.limited(Stretch { first: round, last: end, ..stretch });
            let mut next = |this: &mut Self, position| {
                let thread = this.builder.subtract(position, round);
                let thread = this.builder.convert(ir::Type::I32, thread);
                let thread = this.builder.add(above, thread);
                this.each_in_block(inner, thread, &[&[position], outer].concat(), visit)
            };
            match inner {
                [] => this.spread(from, to, next),
                _ => this.count([from, to, one], None, |this, position, _| next(this, position)),
            }
        })
    }
}
