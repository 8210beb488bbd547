//! Making and checking text.

use std::{fs, path::Path};

/// Splits a command line at its spaces. Quotes have no meaning.
pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// Fails unless `text` contains every one of `phrases`.
#[track_caller]
pub fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

/// Fails if `text` contains any of `phrases`.
#[track_caller]
pub fn assert_lacks(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(!text.contains(phrase), "{phrase:?} is in:\n{text}");
    }
}

/// The text of every file in `folder`, joined in no particular order.
pub fn text_of_folder(folder: &Path) -> String {
    let mut text = String::new();
    for file in fs::read_dir(folder).unwrap() {
        text += &fs::read_to_string(file.unwrap().path()).unwrap();
    }
    text
}

/// `text` as Windows saves "Unicode": little-endian UTF-16 after a byte order mark.
pub fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The column and row at which `screen` first shows `text`.
#[track_caller]
pub fn place_of(screen: &str, text: &str) -> (u16, u16) {
    for (row, line) in screen.lines().enumerate() {
        if let Some((before, _)) = line.split_once(text) {
            return (before.chars().count() as u16, row as u16);
        }
    }
    panic!("no {text:?} in\n{screen}");
}
