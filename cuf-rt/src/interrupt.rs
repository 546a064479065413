//! Writes out a main program's output when a signal, or C's `exit`, ends the process.
//!
//! It may depend on `units`. A signal is caught only while a program runs, and only if it would end the process anyway.
//! A handler cannot flush, so it wakes a thread that does, and that then sends the signal again.

use std::ffi::c_int;
use std::io::{self, PipeReader, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::{mem, process, ptr, thread};

use crate::{lock, units};

/// From a terminal, from a batch system whose time is up, and from a pipe whose reader has gone.
const SIGNALS: [c_int; 5] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGXCPU, libc::SIGPIPE];

/// The write that broke it has failed too, so the program may end before the thread has ended it.
static HAS_BROKEN_PIPE: AtomicBool = AtomicBool::new(false);

/// The number of programs that are running.
static RUNNING: Mutex<usize> = Mutex::new(0);
/// `None` if the thread could not be started, which leaves the signals as they are.
static WATCHER: OnceLock<Option<Watcher>> = OnceLock::new();

struct Watcher {
    process: u32,
    /// The pipe that takes a signal's number to the thread.
    pipe: c_int,
}

/// Lasts for one run of a main program.
pub(crate) struct Watch(());

impl Watch {
    pub fn start() -> Self {
        let mut running = lock(&RUNNING);
        *running += 1;
        if WATCHER.get_or_init(|| start_watcher().ok()).is_some() {
            replace_handlers(libc::SIG_DFL, own_handler());
        }
        Self(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        end_if_pipe_is_broken();
        let mut running = lock(&RUNNING);
        *running -= 1;
        if *running == 0 {
            replace_handlers(own_handler(), libc::SIG_DFL);
        }
    }
}

fn start_watcher() -> io::Result<Watcher> {
    let (reader, writer) = io::pipe()?;
    thread::Builder::new().name("cuf-interrupt".to_owned()).spawn(|| watch(reader))?;
    // SAFETY: the function has the right type, and does not unwind.
    unsafe { libc::atexit(flush) };
    Ok(Watcher { process: process::id(), pipe: writer.into_raw_fd() })
}

fn watch(mut reader: PipeReader) {
    let mut number = [0];
    while reader.read_exact(&mut number).is_ok() {
        let signal = number[0].into();
        end_if_pipe_is_broken();
        // Otherwise a handler that was installed after ours has passed the signal on, and the process is to go on.
        if handler_of(signal) == libc::SIG_DFL {
            flush();
            // SAFETY: it takes only numbers.
            unsafe { libc::kill(libc::getpid(), signal) };
        }
    }
}

fn end_if_pipe_is_broken() {
    if HAS_BROKEN_PIPE.load(Ordering::Relaxed) && handler_of(libc::SIGPIPE) == own_handler() {
        // The pipe's own output cannot be saved, which is no news.
        let _ = units::flush_before_exit();
        end_by(libc::SIGPIPE);
    }
}

fn end_by(signal: c_int) {
    // SAFETY: they take only numbers, and may be called in a handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

extern "C" fn flush() {
    if let Err(error) = units::flush_before_exit() {
        // There is nowhere left to report a failure of standard error.
        let _ = io::Write::write_all(&mut io::stderr(), format!("error: {error}\n").as_bytes());
    }
}

extern "C" fn on_signal(signal: c_int) {
    HAS_BROKEN_PIPE.fetch_or(signal == libc::SIGPIPE, Ordering::Relaxed);
    // SAFETY: these functions may be called in a handler, and the byte is there to read.
    unsafe {
        match WATCHER.get() {
            Some(Some(watcher)) if watcher.process == libc::getpid() as u32 => {
                libc::write(watcher.pipe, [signal as u8].as_ptr().cast(), 1);
            }
            // A child that C has forked has no thread to wake.
            _ => end_by(signal),
        }
    }
}

fn own_handler() -> libc::sighandler_t {
    on_signal as extern "C" fn(c_int) as libc::sighandler_t
}

fn handler_of(signal: c_int) -> libc::sighandler_t {
    // SAFETY: zeros are a valid `sigaction`, which this call only fills in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction
    }
}

/// The new handler serves once, so a second signal ends the process even if the flush is stuck. But each write to a
/// broken pipe sends one.
fn replace_handlers(old: libc::sighandler_t, new: libc::sighandler_t) {
    for signal in SIGNALS.into_iter().filter(|&signal| handler_of(signal) == old) {
        // SAFETY: zeros are a valid `sigaction`, and the handler is the default or ours.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = new;
            action.sa_flags = libc::SA_RESTART | if signal == libc::SIGPIPE { 0 } else { libc::SA_RESETHAND };
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}
