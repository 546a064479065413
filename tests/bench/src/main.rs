//! Measures cuf beside its peers, and prints ratios from that one run. See `docs/performance.md`.

mod problem;
mod run;
mod sass;
mod sections;
mod suite;
mod table;
mod tools;

use std::process::ExitCode;

use sections::{SECTIONS, Skipped};
use suite::{Benchmark, SUITE};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn usage() -> String {
    let sections: String = SECTIONS.iter().map(|section| format!("  {:14}{}\n", section.name, section.title)).collect();
    let kernels: Vec<_> = SUITE.iter().map(|benchmark| benchmark.name).collect();
    format!(
        "Usage: cuf-bench [SECTION]... [KERNEL]...\n\nWithout a section it runs all, and without a kernel too.\n\n\
         Sections:\n{sections}\nKernels:\n  {}",
        kernels.join(" ")
    )
}

/// The items that the words name, or all if they name none.
fn chosen<'a, T>(items: &'a [T], name: fn(&T) -> &str, words: &[String]) -> Vec<&'a T> {
    let named: Vec<&T> = items.iter().filter(|item| words.iter().any(|word| word == name(item))).collect();
    if named.is_empty() { items.iter().collect() } else { named }
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if words.iter().any(|word| word == "--help" || word == "-h") {
        println!("{}", usage());
        return ExitCode::SUCCESS;
    }
    let names = || SECTIONS.iter().map(|section| section.name).chain(SUITE.iter().map(|benchmark| benchmark.name));
    if let Some(word) = words.iter().find(|word| names().all(|name| name != *word)) {
        eprintln!("error: `{word}` is neither a section nor a kernel\n\n{}", usage());
        return ExitCode::from(2);
    }
    if cfg!(debug_assertions) {
        println!("This is a debug build, so its times mean little. Run it with `--release`.\n");
    }

    let kernels: Vec<&Benchmark> = chosen(SUITE, |benchmark| benchmark.name, &words);
    let mut status = ExitCode::SUCCESS;
    for section in chosen(SECTIONS, |section| section.name, &words) {
        println!("## {}\n", section.title);
        match (section.run)(&kernels) {
            Ok(()) => {}
            Err(error) if error.is::<Skipped>() => println!("{error}\n"),
            Err(error) => {
                println!("FAILED: {error}\n");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
