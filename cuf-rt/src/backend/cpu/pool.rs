//! The threads that run blocks. One pool serves the process, and several launches can share it.

use std::hint::spin_loop;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::lock;

/// Launches come in quick succession, so an idle worker stays awake this long.
const PATIENCE: Duration = Duration::from_millis(1);

pub(super) struct Pool {
    /// The launching thread and the workers.
    pub threads: usize,
    board: Mutex<Board>,
    /// Changes with every job posted.
    postings: AtomicU64,
    wake: Condvar,
}

#[derive(Default)]
struct Board {
    jobs: Vec<&'static Job<'static>>,
    sleepers: usize,
}

struct Job<'a> {
    /// Takes shares of the work until none is left. It is told the worker's number, which counts from 1.
    body: &'a (dyn Fn(usize) + Sync),
    /// The workers within `body`. It only rises while the board is locked and holds the job.
    helpers: AtomicUsize,
    is_withdrawn: AtomicBool,
}

impl Pool {
    /// The first call starts the workers, and returns once each has run `prepare`.
    pub fn get(asked: Option<NonZeroUsize>, prepare: fn()) -> &'static Self {
        static PREPARED: AtomicUsize = AtomicUsize::new(0);
        static POOL: OnceLock<Pool> = OnceLock::new();
        POOL.get_or_init(|| {
            let wanted = asked.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
            let spawn = |n| {
                thread::Builder::new()
                    .name(format!("cuf-cpu-{n}"))
                    .stack_size(8 << 20)
                    .spawn(move || {
                        prepare();
                        PREPARED.fetch_add(1, Ordering::Relaxed);
                        POOL.wait().work(n)
                    })
                    .ok()
            };
            let workers = (1..wanted).map_while(spawn).count();
            wait_until(|| PREPARED.load(Ordering::Relaxed) == workers);
            let board = Board { jobs: Vec::with_capacity(16), sleepers: 0 };
            Self { threads: 1 + workers, board: Mutex::new(board), postings: AtomicU64::new(0), wake: Condvar::new() }
        })
    }

    /// Runs `own` on this thread, and at the same time `body` on any workers that are free. Neither may leave work
    /// unclaimed when it returns.
    pub fn run(&self, body: &(dyn Fn(usize) + Sync), own: impl FnOnce()) {
        if self.threads == 1 {
            return own();
        }
        let job = Job { body, helpers: AtomicUsize::new(0), is_withdrawn: AtomicBool::new(false) };
        // SAFETY: `Posted` takes the job off the board and outwaits its helpers before `job` goes, even in a panic.
        let job = unsafe { &*std::ptr::from_ref(&job).cast::<Job<'static>>() };
        let _posted = Posted { pool: self, job };
        let sleepers = {
            let mut board = lock(&self.board);
            board.jobs.push(job);
            board.sleepers
        };
        self.postings.fetch_add(1, Ordering::Release);
        if sleepers > 0 {
            self.wake.notify_all();
        }
        own();
    }

    fn withdraw(&self, job: &Job) {
        if !job.is_withdrawn.load(Ordering::Acquire) {
            lock(&self.board).jobs.retain(|posted| !std::ptr::addr_eq(*posted, job));
            job.is_withdrawn.store(true, Ordering::Release);
        }
    }

    fn work(&self, number: usize) -> ! {
        let mut is_tired = false;
        loop {
            let seen = self.postings.load(Ordering::Acquire);
            let mut board = lock(&self.board);
            if let Some(job) = board.jobs.iter().copied().min_by_key(|job| job.helpers.load(Ordering::Relaxed)) {
                job.helpers.fetch_add(1, Ordering::Relaxed);
                drop(board);
                (job.body)(number);
                self.withdraw(job);
                job.helpers.fetch_sub(1, Ordering::Release);
                is_tired = false;
            } else if is_tired {
                board.sleepers += 1;
                self.wake.wait(board).unwrap_or_else(PoisonError::into_inner).sleepers -= 1;
                is_tired = false;
            } else {
                drop(board);
                let is_posted = || self.postings.load(Ordering::Acquire) != seen;
                if !spin_until(is_posted) {
                    let start = Instant::now();
                    while !is_posted() && !is_tired {
                        thread::yield_now();
                        is_tired = start.elapsed() > PATIENCE;
                    }
                }
            }
        }
    }
}

struct Posted<'a> {
    pool: &'a Pool,
    job: &'a Job<'a>,
}

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.pool.withdraw(self.job);
        wait_until(|| self.job.helpers.load(Ordering::Acquire) == 0);
    }
}

/// Waits for some microseconds, without the system's help. Whether that was enough.
fn spin_until(is_done: impl Fn() -> bool) -> bool {
    (0..1000).any(|_| {
        spin_loop();
        is_done()
    })
}

/// Spins at first, then lets other threads have the core, and in the end sleeps.
fn wait_until(is_done: impl Fn() -> bool) {
    if is_done() || spin_until(&is_done) {
        return;
    }
    let mut tries = 0u32;
    while !is_done() {
        if tries < 20_000 {
            thread::yield_now()
        } else {
            thread::sleep(Duration::from_micros(50))
        }
        tries = tries.saturating_add(1);
    }
}
