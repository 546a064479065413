//! Ways to damage a text. Word lists are separated by `|`.

use fastrand::Rng;

const EDGE_NUMBERS: &str = "0|1|2|3|4|8|16|31|32|33|64|255|1025|65536|2147483647|2147483648|9223372036854775807_8|\
    (-1)|(-2147483647-1)|(-huge(1_8)-1)|1_1|1_2|1_8|0.0|1d308|(1.0,2.0)|.true.|'a'|z'ff'|[1,2]|[integer::]|huge(1)";

/// Words that can often stand for one another.
const ALIKE: [&str; 7] = [
    "integer|real|complex|logical|character|integer(1)|integer(8)|real(8)|complex(8)|logical(1)|type(dim3)",
    "value|device|shared|constant|managed|allocatable|pointer|target|optional|parameter|save|volatile|contiguous|pinned",
    "global|grid_global|device|host|host,device",
    "in|out|inout",
    "exit|cycle|return|continue|stop",
    "+|-|*|/|**|==|<|.and.|.eqv.|//|,|:",
    FUNCTIONS,
];

const FUNCTIONS: &str = "abs|int|real|sum|size|shape|lbound|ubound|maxval|maxloc|count|any|transpose|reshape|spread|\
    pack|cshift|eoshift|matmul|dot_product|merge|transfer|mod|max|sqrt|cmplx|aimag|nint|kind|huge|ishft|ibits|len|\
    present|allocated|associated|loc|sizeof|norm2|findloc|atomicadd|__shfl_xor|syncthreads_count";

const ATTRIBUTES: &str = ", value|, shared|, device|, allocatable|, pointer|, target|, optional|, save|, volatile|\
    , dimension(2)|, dimension(:)|, dimension(*)|, dimension(0)|, dimension(2,2)|, intent(in)|, intent(out)|, external";

const SUFFIXES: &str = "(:)|(1)|(::-1)|(1:0)|(:,:)|([1,1])|()|%x|%re|(1:1)";

fn one_of(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(words.split('|').collect::<Vec<_>>()).unwrap()
}

/// Inserts `fragments` and deletes stretches anywhere, with no regard for words.
pub fn characters(rng: &mut Rng, text: &mut String, fragments: &'static str) {
    let at = text.floor_char_boundary(rng.usize(..=text.len()));
    if rng.u8(..3) == 0 {
        text.replace_range(at..text.ceil_char_boundary(at + rng.usize(..12)), "");
    } else {
        text.insert_str(at, one_of(rng, fragments));
    }
}

/// Deletes, repeats or moves a line.
pub fn lines(rng: &mut Rng, text: &mut String) {
    let mut lines: Vec<_> = text.split('\n').collect();
    let (from, to) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    match rng.u8(..3) {
        0 => drop(lines.remove(from)),
        1 => lines.insert(to, lines[from]),
        _ => lines.swap(from, to),
    }
    *text = lines.join("\n");
}

/// Changes one word of Fortran so that the statement usually still parses, and often is still legal.
pub fn words(rng: &mut Rng, text: &mut String) {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut words: Vec<&str> = Vec::new();
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let len = match first {
            '!' if !rest.starts_with("!$") => rest.find('\n'),
            _ if is_word(first) => rest.find(|letter| !is_word(letter)),
            _ => Some(if rest.starts_with("::") { 2 } else { first.len_utf8() }),
        };
        let word;
        (word, rest) = rest.split_at(len.unwrap_or(rest.len()));
        words.push(word);
    }
    // Names that follow `::` or a comma are mostly variables.
    let named =
        words.windows(3).filter(|three| ["::", ","].contains(&three[0]) && three[2].starts_with(char::is_alphabetic));
    let variables: Vec<_> = named.map(|three| three[2]).collect();
    for _ in 0..words.len() {
        let at = rng.usize(..words.len());
        let word = words[at];
        let variable = rng.choice(&variables).copied().unwrap_or("x");
        let replacement = if let Some(alike) = ALIKE.iter().find(|alike| alike.split('|').any(|other| other == word)) {
            if word == "," && rng.u8(..8) > 0 {
                continue;
            }
            one_of(rng, alike).to_owned()
        } else if word == "::" {
            format!("{} ::", one_of(rng, ATTRIBUTES))
        } else if word.starts_with(|first: char| first.is_ascii_digit()) || variables.contains(&word) {
            match rng.u8(..8) {
                0..3 => one_of(rng, EDGE_NUMBERS).to_owned(),
                3..6 => variable.to_owned(),
                6 => format!("{}({variable})", one_of(rng, FUNCTIONS)),
                _ => format!("{variable}{}", one_of(rng, SUFFIXES)),
            }
        } else {
            continue;
        };
        *text = [&words[..at].concat(), &replacement, &words[at + 1..].concat()].map(String::as_str).concat();
        return;
    }
}
