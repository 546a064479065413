//! Bytes to text, however an editor saved them.

/// Decodes UTF-8, UTF-16 or Latin-1, without the byte-order mark and with `\n` ending every line.
///
/// The error completes a sentence that starts with the file's name.
pub(super) fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let text = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => return Err("is encoded as UTF-32"),
        [0xEF, 0xBB, 0xBF, rest @ ..] => utf8_or_latin1(rest),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [1..=255, 0, 1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0, 1..=255, 0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => utf8_or_latin1(bytes),
    };
    // DOS editors end a file with Ctrl-Z, and some tools pad it with zeros.
    let text = text.trim_end_matches(['\x1a', '\0']);
    if text.contains('\0') {
        return Err("is not a text file: it holds a zero byte");
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Files are often UTF-8 apart from an old comment, so each invalid byte is read as Latin-1 on its own.
fn utf8_or_latin1(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    text
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, &'static str> {
    let (pairs, []) = bytes.as_chunks() else { return Err("is UTF-16 that ends in half a character") };
    Ok(char::decode_utf16(pairs.iter().copied().map(unit)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let clean = "x = 1 ! caf\u{e9}\ny = 2\n";
        let units = || clean.encode_utf16();
        let saved: [Vec<u8>; 7] = [
            [b"\xEF\xBB\xBF", clean.as_bytes()].concat(),
            b"x = 1 ! caf\xE9\r\ny = 2\r\n\x1a".to_vec(),
            clean.replace('\n', "\r").into_bytes(),
            [0xFEFF].into_iter().chain(units()).flat_map(u16::to_le_bytes).collect(),
            [0xFEFF].into_iter().chain(units()).flat_map(u16::to_be_bytes).collect(),
            units().flat_map(u16::to_le_bytes).collect(),
            units().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in saved {
            assert_eq!(decode(&bytes).as_deref(), Ok(clean));
        }
    }

    #[test]
    fn what_is_not_text_is_refused() {
        assert_eq!(decode(b"\x7fELF\0\0\x01"), Err("is not a text file: it holds a zero byte"));
        assert_eq!(decode(b"\xFF\xFEx\0y"), Err("is UTF-16 that ends in half a character"));
        assert_eq!(decode(b"\xFF\xFE\0\0x\0\0\0"), Err("is encoded as UTF-32"));
    }
}
