//! Text to tokens.

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A name, or an opcode with its modifiers.
    Word,
    /// One word that starts with a dot.
    Directive,
    Number,
    /// A string, with its quotes.
    Text,
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
}

/// The tokens of `text`, the last of which is [`Kind::End`].
pub(crate) fn tokens(text: &str) -> Result<Vec<Token<'_>>, Error> {
    let mut rest = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    let mut line = 1u32;
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let fail = |message: String| Error { line, message };
        let (kind, length) = match first {
            ' ' | '\t' | '\r' | '\n' | '\x0c' => (None, 1),
            '/' if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            '/' if rest.starts_with("/*") => {
                (None, rest[2..].find("*/").ok_or_else(|| fail("this comment has no end".into()))? + 4)
            }
            '"' => (Some(Kind::Text), string_length(rest).ok_or_else(|| fail("this string has no end".into()))?),
            '0'..='9' => (Some(Kind::Number), number_length(rest.as_bytes())),
            '.' => (Some(Kind::Directive), word_length(rest.as_bytes(), false)),
            'a'..='z' | 'A'..='Z' | '_' | '$' | '%' => (Some(Kind::Word), word_length(rest.as_bytes(), true)),
            _ if first.is_ascii_punctuation() => (Some(Kind::Punctuation), 1),
            _ => return Err(fail(format!("{first:?} is not a character of PTX"))),
        };
        let (text, after) = rest.split_at(length);
        match kind {
            Some(kind) => tokens.push(Token { kind, text, line }),
            None => line = line.saturating_add(text.bytes().filter(|&byte| byte == b'\n').count() as u32),
        }
        rest = after;
    }
    tokens.push(Token { kind: Kind::End, text: "", line });
    Ok(tokens)
}

fn word_length(bytes: &[u8], with_dots: bool) -> usize {
    let mut length = 1;
    loop {
        match bytes[length..] {
            [b':', b':', ..] => length += 2,
            [b'.', ..] if with_dots => length += 1,
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$', ..] => length += 1,
            _ => return length,
        }
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let is_decimal = !matches!(bytes, [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..]);
    let continues = |pair: &[u8]| match pair {
        [b'e' | b'E', b'+' | b'-'] => is_decimal,
        _ => pair[1] == b'.' || pair[1].is_ascii_alphanumeric(),
    };
    1 + bytes.windows(2).take_while(|pair| continues(pair)).count()
}

fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1).take_while(|&(_, byte)| byte != b'\n');
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at + 1),
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}

/// The value of a [`Kind::Text`] token. LLVM writes bytes outside ASCII as octal escapes.
pub(crate) fn unquote(token: &str) -> String {
    let mut rest = &token.as_bytes()[1..token.len() - 1];
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
