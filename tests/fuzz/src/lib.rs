//! A seeded mutation fuzzer. By default each target tries a fixed, short run.
//!
//! `CUF_FUZZ_SECONDS` makes it run for that long instead, and `CUF_FUZZ_SEED` gives it other inputs.

pub mod mutate;

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use fastrand::Rng;

/// An input that takes this long has hung, however busy the machine is.
const PATIENCE: Duration = Duration::from_secs(300);
/// As much as the compiler gives itself.
const STACK_BYTES: usize = 256 << 20;

/// The texts of the files in some folders of `tests/` whose names have one of the extensions.
pub fn corpus(folders: &[&str], extensions: &[&str]) -> Vec<String> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let entries = folders.iter().flat_map(|folder| fs::read_dir(tests.join(folder)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)));
    paths.sort();
    paths.iter().map(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()).collect()
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Runs `target` on inputs from `make`, and fails if it ever panics or hangs. `target` says whether it accepted one.
///
/// The input in hand is always in `folder/current`, where it outlives a crash of the whole process. The shortest input
/// for each distinct panic is kept beside it.
pub fn fuzz(
    folder: &Path,
    short_run: u64,
    mut make: impl FnMut(&mut Rng) -> String + Send,
    mut target: impl FnMut(&str, &Path) -> bool + Send,
) {
    let seed = setting("CUF_FUZZ_SEED").unwrap_or(0);
    let limit = setting("CUF_FUZZ_SECONDS").map(Duration::from_secs);
    let folder = &folder.join(format!("seed-{seed}"));
    fs::create_dir_all(folder).unwrap();
    let current = &folder.join("current");
    let (progress, watched) = mpsc::channel();

    let work = move || {
        let (mut rng, start) = (Rng::with_seed(seed), Instant::now());
        let (mut runs, mut accepted) = (0, 0);
        let mut failures: BTreeMap<String, (PathBuf, usize)> = BTreeMap::new();
        while limit.map_or(runs < short_run, |limit| start.elapsed() < limit) {
            let input = make(&mut rng);
            fs::write(current, &input).unwrap();
            progress.send(()).unwrap();
            runs += 1;
            match panic::catch_unwind(AssertUnwindSafe(|| target(&input, current))) {
                Ok(is_accepted) => accepted += u64::from(is_accepted),
                Err(payload) => {
                    let owned = payload.downcast_ref::<String>().map(String::as_str);
                    let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
                    let kind = message.chars().filter(|letter| !letter.is_ascii_digit()).take(200).collect();
                    let fresh = (folder.join(format!("failure-{}", failures.len())), usize::MAX);
                    let (path, shortest) = failures.entry(kind).or_insert(fresh);
                    if input.len() < *shortest {
                        *shortest = input.len();
                        fs::write(&path, &input).unwrap();
                        println!("{}: {message}", path.display());
                    }
                }
            }
        }
        println!("{}: {runs} inputs in {:.0?}, of which {accepted} were accepted", folder.display(), start.elapsed());
        assert!(failures.is_empty(), "{failures:#?}");
        assert!(0 < accepted && accepted < runs, "the inputs do not reach both outcomes");
    };

    thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap();
        loop {
            match watched.recv_timeout(PATIENCE) {
                Ok(()) => {}
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {
                    // The harness would swallow `eprintln!`, and a thread that hangs cannot be stopped.
                    let message = format!("hung on {}\n", current.display());
                    std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes()).unwrap();
                    process::exit(1);
                }
            }
        }
    });
}
