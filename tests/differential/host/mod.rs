//! Makes up valid host programs from seeds, by filling in the templates of a [`grammar`].
//!
//! A program prints its variables, so what it prints under gfortran is the right answer. Its device code is all kernel
//! loops, which gfortran takes for comments. A few programs meet a fault of gfortran's: in `s = words(len(s))` it
//! gives `s` its new length first.

mod grammar;
#[path = "../generator/random.rs"]
mod random;

use std::collections::HashMap;

pub use random::seeds;
use random::{Chance, SplitMix};

/// What a program prints before anything else.
pub const HEADING: &str = "== program";
const SUPPORT: &str = include_str!("support.f90");
const STATEMENTS: usize = 6;
/// How deeply templates are put inside one another.
const DEPTH: u32 = 3;

struct Writer(SplitMix);

impl Chance for Writer {
    fn generator(&mut self) -> &mut SplitMix {
        &mut self.0
    }
}

impl Writer {
    fn expand(&mut self, name: &str, depth: u32) -> String {
        let rule = grammar::RULES.iter().find(|rule| rule.name == name).unwrap_or_else(|| panic!("no rule `{name}`"));
        let is_leaf = rule.branches.is_empty() || (!rule.leaves.is_empty() && (depth == 0 || self.one_in(4)));
        let template = self.pick(if is_leaf { rule.leaves } else { rule.branches });

        let mut chosen = HashMap::new();
        let mut pieces = template.split(['{', '}']);
        let mut text = pieces.next().unwrap().to_owned();
        while let (Some(hole), Some(after)) = (pieces.next(), pieces.next()) {
            if hole.starts_with(char::is_uppercase) {
                text += &self.expand(hole, depth.saturating_sub(1));
            } else {
                text += chosen.entry(hole).or_insert_with(|| self.expand(hole, 0));
            }
            text += after;
        }
        text
    }
}

fn procedure(seed: u64) -> String {
    let mut writer = Writer(SplitMix::from_seed(seed));
    let statements: Vec<_> = (0..STATEMENTS).map(|_| writer.expand("Construct", DEPTH)).collect();
    let start = writer.number(0..=999);
    let statements = statements.join("\n");
    let grammar::Frame { declarations, variables } = grammar::FRAME;
    format!(
        "subroutine p{seed}()\n{declarations}\nprint '(a)', '{HEADING} {seed}'\ncall start({start}, {variables})\n\
         {statements}\ncall show({variables})\nend subroutine\n"
    )
}

/// One source file that runs these programs in order.
pub fn file(seeds: &[u64]) -> String {
    let procedures: String = seeds.iter().map(|&seed| procedure(seed)).collect();
    let calls: String = seeds.iter().map(|seed| format!("call p{seed}()\n")).collect();
    format!("{SUPPORT}{procedures}program main\n{calls}end program\n")
}

/// The same file for a compiler that knows nothing of CUDA.
pub fn without_cuda(file: &str) -> String {
    file.replace(", device", "").replace(", managed", "")
}
