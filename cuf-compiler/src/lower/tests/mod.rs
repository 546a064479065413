//! Snapshots of lowering: each file in `snapshots/` beside the IR that it gives.
//!
//! `UPDATE_SNAPSHOTS=1` writes them anew. The difference then shows what a change to lowering does.

mod strings;

use std::path::Path;
use std::{env, fs};

use crate::compile::{Options, check};

mod calls;
mod safety;
mod structures;

#[test]
fn lowering_matches_its_snapshots() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lower/tests/snapshots");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "cuf")).collect();
    assert!(!sources.is_empty());
    for source in sources {
        let options = Options { files: vec![source.clone()], ..Options::default() };
        let actual = check(&options).unwrap_or_else(|report| panic!("{report}")).module.to_string();
        let snapshot = source.with_extension("ir");
        if env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&snapshot, &actual).unwrap();
        }
        let expected = fs::read_to_string(&snapshot).unwrap_or_default().replace("\r\n", "\n");
        let same = expected.lines().zip(actual.lines()).take_while(|(a, b)| a == b).count();
        let [was, is] =
            [&expected, &actual].map(|text| text.lines().skip(same).take(12).collect::<Vec<_>>().join("\n"));
        assert!(expected == actual, "{} differs from line {}:\n{was}\n\nis now\n\n{is}", snapshot.display(), same + 1);
    }
}
