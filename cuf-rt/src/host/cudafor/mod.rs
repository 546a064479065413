//! The functions of `cudafor`, and the statuses that they give.
//!
//! It may depend on `launch`, and sees of a call only what an [`Api`] lends it.
//!
//! A function that CUDA would refuse is refused here with the same code, and the program goes on. What went wrong is kept
//! in cuf's own words, with the line, until the program has looked at the code. A fault of a kernel is never a status: on
//! a GPU nothing works after one, and its message is worth more than a number.

mod buffer;
mod copies;
mod devices;
mod kernels;
mod memory;
mod properties;
mod status;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Mutex;

pub(super) use buffer::{write_numbers, write_text};
pub(super) use copies::Rows;
pub(super) use status::{Attempt, Failure, Statuses, refuse, words};

use super::streams::Streams;
use super::turns::State;
use crate::device::{DeviceState, Queue};
use crate::instance::Instance;

/// What a library's procedures have set, which lasts from call to call. Devices go by their ordinals.
#[derive(Default)]
pub(super) struct Settings {
    /// By device, option and number.
    options: BTreeMap<(usize, u64, i64), i64>,
    /// By device, kernel and attribute.
    kernel_attributes: BTreeMap<(usize, i64, i64), i64>,
    /// Each device, with one whose memory its kernels may be given.
    peers: BTreeSet<(usize, usize)>,
    registered: Vec<Range<u64>>,
}

/// What lasts for one call from Rust.
pub(super) struct Cudafor<'a> {
    pub statuses: Statuses,
    settings: &'a Mutex<Settings>,
    /// Whether the call is of a main program, which has the machine to itself.
    is_program: bool,
    /// By their numbers in Fortran. Most calls never ask.
    devices: OnceCell<Vec<&'static DeviceState>>,
}

impl<'a> Cudafor<'a> {
    pub fn new(settings: &'a Mutex<Settings>, is_program: bool) -> Self {
        Self { statuses: Statuses::default(), settings, is_program, devices: OnceCell::new() }
    }
}

/// The parts of a call that the functions work on.
pub(super) struct Api<'c, 'a> {
    /// That of device 0.
    pub instance: &'static Instance,
    /// The current device's default stream.
    pub queue: &'c mut &'static Queue,
    pub state: &'c mut State,
    pub streams: &'c Streams<'a>,
    pub cudafor: &'c Cudafor<'a>,
}
