//! Text from outside: decoding it, and keeping it harmless on a terminal.

use std::borrow::Cow;

/// Decodes a command's output. Bytes that are not UTF-8 become U+FFFD.
pub fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Decodes a file as editors save it: UTF-8, or whatever its byte order mark says.
pub fn decode_saved(bytes: Vec<u8>) -> String {
    match encoding_rs::UTF_8.decode(&bytes).0 {
        // Plain UTF-8 keeps its buffer, since a document can be large.
        Cow::Borrowed(text) if text.len() == bytes.len() => decode(bytes),
        // Joining files can leave a second mark.
        text => text.trim_start_matches('\u{feff}').into(),
    }
}

/// Decodes text that a person pasted or typed, and undoes what browsers and editors do to it: they
/// change its line ends, and make no-break spaces of its indents.
pub fn decode_pasted(bytes: Vec<u8>) -> String {
    let text = with_unix_line_ends(decode_saved(bytes));
    if text.contains('\u{a0}') {
        return text.replace('\u{a0}', " ");
    }
    text
}

pub fn with_unix_line_ends(text: String) -> String {
    if text.contains('\r') {
        return text.replace("\r\n", "\n").replace('\r', "\n");
    }
    text
}

/// Whether `c` moves the cursor, changes colours or reorders the line.
fn acts_on_a_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with the characters that act on a terminal spelled out, as `\n` or `\e`.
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
    let mut best = None;
    let mut best_score = 0.8;
    for name in known {
        let score = strsim::jaro_winkler(&typed, &name.to_lowercase());
        let is_tie = best.is_some() && score == best_score;
        if score > best_score || is_tie {
            best = Some(name);
            best_score = score;
        }
    }
    match best {
        Some(name) => format!("; did you mean `{name}`?"),
        None => String::new(),
    }
}

/// Every `step`th index from `first` to `last`.
#[derive(Clone, Copy, Debug)]
pub struct IndexRange {
    pub first: u64,
    pub last: u64,
    pub step: u64,
}

/// The ranges of `0,2-3` or `1-99:7`, with `None` for each that cannot be read.
pub fn index_ranges(value: &str) -> impl Iterator<Item = Option<IndexRange>> {
    value.split(',').map(index_range)
}

fn index_range(text: &str) -> Option<IndexRange> {
    let (ends, step) = text.split_once(':').unwrap_or((text, "1"));
    let (first, last) = ends.split_once('-').unwrap_or((ends, ends));
    let range = IndexRange {
        first: first.parse().ok()?,
        last: last.parse().ok()?,
        step: step.parse().ok()?,
    };
    if range.first > range.last || range.step == 0 {
        return None;
    }
    Some(range)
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
        assert_eq!(decode_pasted(b"\xef\xbb\xbfa\r\nb\rc".to_vec()), "a\nb\nc");
        assert_eq!(decode_pasted(b"\xff\xfea\0\r\0\n\0".to_vec()), "a\n");
    }
}
