//! The threads that code is generated on.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};

use crate::source::Diagnostic;

/// Both the emitter and LLVM recurse along chains of values. Only what is used of a stack takes memory.
const STACK_BYTES: usize = 512 << 20;

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>, Diagnostic> {
    let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
    thread.map_err(|error| Diagnostic::general(format!("cannot start a thread to compile on: {error}")))
}

fn finish<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, Diagnostic> + Send) -> Result<T, Diagnostic> {
    thread::scope(|scope| finish(spawn(scope, work)?))
}

/// Does two things at the same time, unless there is only one job.
pub fn both<A: Send, B>(
    jobs: usize,
    first: impl FnOnce() -> Result<A, Diagnostic> + Send,
    second: impl FnOnce() -> Result<B, Diagnostic>,
) -> Result<(A, B), Diagnostic> {
    if jobs < 2 {
        return Ok((first()?, second()?));
    }
    thread::scope(|scope| {
        let (first, second) = (spawn(scope, first)?, second());
        Ok((finish(first)?, second?))
    })
}

/// Keeps the work of [`both`] sides within one limit of jobs.
pub struct Permits {
    left: Mutex<usize>,
    returned: Condvar,
}

impl Permits {
    pub fn new(jobs: usize) -> Self {
        Self { left: Mutex::new(jobs.max(1)), returned: Condvar::new() }
    }

    pub fn with_one<T>(&self, work: impl FnOnce() -> T) -> T {
        let lock = || self.left.lock().unwrap_or_else(PoisonError::into_inner);
        *self.returned.wait_while(lock(), |left| *left == 0).unwrap_or_else(PoisonError::into_inner) -= 1;
        let result = work();
        *lock() += 1;
        self.returned.notify_one();
        result
    }
}

/// Does the tasks numbered below `count` on at most `jobs` threads, this one included, and gives their results in order.
pub fn each<T: Send>(
    count: usize,
    jobs: usize,
    task: impl Fn(usize) -> Result<T, Diagnostic> + Sync,
) -> Result<Vec<T>, Diagnostic> {
    let next = AtomicUsize::new(0);
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.take_while(|&n| n < count).map(|n| (n, task(n))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // If a thread does not start, the others do its share.
        let others: Vec<_> = (1..jobs.min(count)).filter_map(|_| spawn(scope, work).ok()).collect();
        let mut results = work();
        results.extend(others.into_iter().flat_map(finish));
        results
    });
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
