//! Text from outside: decoding it, and keeping it harmless on a terminal.

use std::borrow::Cow;

/// Decodes a command's output. Bytes that are not UTF-8 become U+FFFD.
pub fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Decodes a file as editors save it: UTF-8 or UTF-16, with any BOM and line ends.
pub fn decode_saved(bytes: Vec<u8>) -> String {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &units
                .chunks_exact(2)
                .map(|pair| unit([pair[0], pair[1]]))
                .collect::<Vec<_>>(),
        )
    };
    let mut text = match bytes.as_slice() {
        [0xff, 0xfe, units @ ..] => utf16(units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => utf16(units, u16::from_be_bytes),
        _ => decode(bytes),
    };
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    text
}

/// `text` without the no-break spaces that browsers and chat programs make of indents.
pub fn with_plain_spaces(text: String) -> String {
    if text.contains('\u{a0}') {
        text.replace('\u{a0}', " ")
    } else {
        text
    }
}

/// Characters that move the cursor, change colours or reorder the line.
fn acts_on_a_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with such characters spelled out, as `\n` or `\e`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(acts_on_a_terminal) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\x1b' => shown.push_str("\\e"),
            c if acts_on_a_terminal(c) => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    shown.into()
}

/// The start of `text`, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// "; did you mean `x`?" when one of `known` is close to `typed`, else nothing.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = excerpt(typed).to_lowercase();
    let scored = known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    let best = scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}

/// The ranges of `0,2-3` or `1-99:7`, as first, last and step.
pub fn index_ranges(value: &str) -> impl Iterator<Item = Option<(u64, u64, u64)>> {
    value.split(',').map(|part| {
        let (range, step) = part.split_once(':').unwrap_or((part, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let range = (first.parse().ok()?, last.parse().ok()?, step.parse().ok()?);
        (range.0 <= range.1 && range.2 > 0).then_some(range)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(
            printable("a|b\n\x1b[31m\u{9b}\u{202e}é"),
            r"a|b\n\e[31m\u{9b}\u{202e}é"
        );
    }

    #[test]
    fn saved_files_lose_their_bom_and_carriage_returns() {
        assert_eq!(decode_saved(b"\xef\xbb\xbfa\r\nb\rc".to_vec()), "a\nb\nc");
        assert_eq!(decode_saved(b"\xff\xfea\0\r\0\n\0".to_vec()), "a\n");
    }
}
