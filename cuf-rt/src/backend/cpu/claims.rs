//! Hands out a launch's blocks to the threads that run them.
//!
//! Each thread starts on a part of its own, the same from launch to launch, so the data stays in its core's cache. It
//! then helps with the other parts, so a thread that is slow or asleep holds nothing up.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// Further threads share parts.
const MOST_PARTS: usize = 16;

/// Keeps what one thread writes out of the cache lines of the others.
#[derive(Default)]
#[repr(align(128))]
struct Taken(AtomicU64);

pub(super) struct Claims {
    /// The blocks, or the clusters if there are any.
    pub units: u64,
    threads: u64,
    parts: u64,
    taken: [Taken; MOST_PARTS],
}

impl Claims {
    /// Blocks that may wait for earlier ones have to start `in_order`, or those that have stopped pile up.
    pub fn new(units: u64, threads: usize, in_order: bool) -> Self {
        let parts = if in_order { 1 } else { units.clamp(1, threads.min(MOST_PARTS) as u64) };
        Self { units, threads: threads as u64, parts, taken: Default::default() }
    }

    fn part(&self, number: u64) -> Range<u64> {
        let start = |number: u64| (u128::from(self.units) * u128::from(number) / u128::from(self.parts)) as u64;
        if self.parts == 1 { 0..self.units } else { start(number)..start(number + 1) }
    }

    pub fn is_exhausted(&self) -> bool {
        let taken = self.taken[..self.parts as usize].iter().map(|taken| taken.0.load(Ordering::Relaxed));
        taken.sum::<u64>() == self.units
    }

    /// Shares shrink as a part runs out, so that threads end together, yet few claims are made.
    pub fn fair_share(&self, thread: usize) -> Option<Range<u64>> {
        if self.threads == 1 {
            return self.share(thread, |left| left);
        }
        let rivals = self.threads.div_ceil(self.parts);
        let least = self.units / (16 * self.threads);
        self.share(thread, |left| (left / (2 * rivals)).max(least))
    }

    /// `size` is told how many units are left in a part.
    pub fn share(&self, thread: usize, size: impl Fn(u64) -> u64) -> Option<Range<u64>> {
        let own = thread as u64 * self.parts / self.threads;
        (own..self.parts).chain(0..own).find_map(|number| {
            let part = self.part(number);
            let length = part.end - part.start;
            let end = |first: u64| first + size(length - first).clamp(1, length - first);
            let advance = |first| (first < length).then(|| end(first));
            let taken = &self.taken[number as usize].0;
            let first = taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
            Some(part.start + first..part.start + end(first))
        })
    }
}
