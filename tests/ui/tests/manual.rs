//! The manual's snippets are excerpts of code that the tests compile.

use std::fs;
use std::path::Path;

const PAGES: [&str; 7] = [
    "README.md",
    "docs/porting.md",
    "docs/build.md",
    "docs/launching.md",
    "docs/checks.md",
    "docs/runtime.md",
    "docs/interop.md",
];

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn gather(folder: &Path, code: &mut String) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("fail") && !path.ends_with("target") {
            gather(&path, code);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            code.push_str(&squeezed(&fs::read_to_string(path).unwrap()));
        }
    }
}

#[test]
fn every_rust_snippet_is_compiled_somewhere() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut code = String::new();
    for folder in ["examples", "tests"] {
        gather(&root.join(folder), &mut code);
    }
    for page in PAGES {
        for rest in fs::read_to_string(root.join(page)).unwrap().split("```rust").skip(1) {
            let snippet = rest.split("```").next().unwrap();
            assert!(code.contains(&squeezed(snippet)), "no example or test has this snippet of {page}:{snippet}");
        }
    }
}
