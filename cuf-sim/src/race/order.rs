//! The happens-before order of one launch.
//!
//! Vector clocks cost a word for every thread, and a launch has millions. Instead each barrier and fence adds a node
//! to a graph, which says "all that these threads did before this time", and points to what they knew then. A thread
//! holds one node. Synchronising takes constant time, and the graph is searched only when two threads touch one
//! location with no block barrier between them.

use std::collections::{BinaryHeap, HashMap};

/// A thread's number in the grid: consecutive within a block.
pub(crate) type ThreadId = u32;
/// Advances at each barrier and fence.
pub(crate) type Time = u32;

/// A node, standing for every access that can be reached from it. The default stands for none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Known(u32);

impl Known {
    pub const NOTHING: Self = Self(0);
}

/// Some threads, named by the first thread of their block or warp.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Threads {
    None,
    Block(ThreadId),
    Lanes(ThreadId, u32),
}

struct Node {
    threads: Threads,
    /// Never before a parent's.
    time: Time,
    parents: [Known; 2],
    /// Whether anyone but its own threads can hold it.
    is_shared: bool,
    /// The last search that reached it.
    search: u32,
}

/// The part of the graph below one node that has been explored, newest first. Threads that leave a barrier together
/// hold the same node, so one search serves them all.
#[derive(Default)]
struct Search {
    number: u32,
    root: (Known, Time),
    frontier: BinaryHeap<(Time, Known)>,
    blocks: HashMap<ThreadId, Time>,
    threads: HashMap<ThreadId, Time>,
}

pub(crate) struct Order {
    pub now: Time,
    threads_per_block: u32,
    nodes: Vec<Node>,
    /// What strong writes have released at each address: to one block, or with `None` to all.
    released: HashMap<(u64, Option<ThreadId>), Known>,
    search: Search,
}

impl Order {
    pub fn new(threads_per_block: u32) -> Self {
        let nothing =
            Node { threads: Threads::None, time: 0, parents: [Known::NOTHING; 2], is_shared: true, search: 0 };
        Self { now: 1, threads_per_block, nodes: vec![nothing], released: HashMap::new(), search: Search::default() }
    }

    fn node(&mut self, known: Known) -> &mut Node {
        &mut self.nodes[known.0 as usize]
    }

    fn push(&mut self, threads: Threads, time: Time, parents: [Known; 2]) -> Known {
        parents.into_iter().for_each(|parent| self.node(parent).is_shared = true);
        self.nodes.push(Node { threads, time, parents, is_shared: false, search: 0 });
        Known(self.nodes.len() as u32 - 1)
    }

    /// Whether `a` plainly includes `b`.
    fn includes(&self, a: Known, b: Known) -> bool {
        a == b || b == Known::NOTHING || self.nodes[a.0 as usize].parents.contains(&b)
    }

    pub fn join(&mut self, a: Known, b: Known) -> Known {
        if self.includes(a, b) {
            a
        } else if self.includes(b, a) {
            b
        } else {
            let time = self.node(a).time.max(self.node(b).time);
            self.push(Threads::None, time, [a, b])
        }
    }

    pub fn join_all(&mut self, all: impl Iterator<Item = Known>) -> Known {
        let mut previous = Known::NOTHING;
        all.fold(Known::NOTHING, |sum, known| {
            if std::mem::replace(&mut previous, known) == known { sum } else { self.join(sum, known) }
        })
    }

    /// `known`, and all that `threads` have done so far, for other threads to learn.
    pub fn snapshot(&mut self, threads: Threads, known: Known) -> Known {
        self.now = self.now.saturating_add(1);
        let snapshot = self.push(threads, self.now, [known, Known::NOTHING]);
        self.node(snapshot).is_shared = true;
        snapshot
    }

    /// The same, for `threads` themselves. A loop of barriers keeps moving one node forward.
    pub fn synchronise(&mut self, threads: Threads, known: Known) -> Known {
        self.now = self.now.saturating_add(1);
        let (now, node) = (self.now, self.node(known));
        if node.threads == threads && !node.is_shared {
            node.time = now;
            return known;
        }
        self.push(threads, now, [known, Known::NOTHING])
    }

    /// A strong write passes on what its thread has fenced.
    pub fn release(&mut self, address: u64, audience: Option<ThreadId>, fenced: Known) {
        if fenced != Known::NOTHING {
            let before = self.released.get(&(address, audience)).copied().unwrap_or_default();
            let after = self.join(before, fenced);
            self.released.insert((address, audience), after);
        }
    }

    /// What a strong read in `block` learns.
    pub fn acquire(&mut self, address: u64, block: ThreadId, known: Known) -> Known {
        if !self.has_releases() {
            return known;
        }
        [None, Some(block)].into_iter().fold(known, |known, audience| {
            self.released.get(&(address, audience)).copied().map_or(known, |released| self.join(known, released))
        })
    }

    pub fn has_releases(&self) -> bool {
        !self.released.is_empty()
    }

    /// Whether `known` includes what `thread` did at `time`.
    pub fn covers(&mut self, known: Known, thread: ThreadId, time: Time) -> bool {
        let root = self.node(known);
        if root.time <= time {
            return false;
        }
        if let Threads::Lanes(first, lanes) = root.threads
            && lanes.unbounded_shr(thread.wrapping_sub(first)) & 1 == 1
        {
            return true;
        }
        let root = (known, root.time);
        let (search, block) = (&mut self.search, thread - thread % self.threads_per_block);
        if search.root != root {
            let frontier = BinaryHeap::from([(root.1, known)]);
            *search = Search { number: search.number.wrapping_add(1), root, frontier, ..Search::default() };
        }
        loop {
            if search.blocks.get(&block).max(search.threads.get(&thread)).is_some_and(|&until| time < until) {
                return true;
            }
            let Some(&(until, next)) = search.frontier.peek().filter(|&&(until, _)| time < until) else { return false };
            search.frontier.pop();
            let Node { threads, parents, .. } = self.nodes[next.0 as usize];
            match threads {
                Threads::None => {}
                Threads::Block(first) => drop(search.blocks.entry(first).or_insert(until)),
                Threads::Lanes(first, lanes) => (0..32).filter(|lane| lanes >> lane & 1 == 1).for_each(|lane| {
                    search.threads.entry(first + lane).or_insert(until);
                }),
            }
            for parent in parents {
                let node = &mut self.nodes[parent.0 as usize];
                if std::mem::replace(&mut node.search, search.number) != search.number {
                    search.frontier.push((node.time, parent));
                }
            }
        }
    }
}
