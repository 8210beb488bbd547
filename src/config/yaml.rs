//! Reads the text of one config file, and words the YAML reader's errors for the user.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

use super::{error::Fault, file::File};
use crate::model::text;

const MAX_BYTES: u64 = 1 << 20;
/// The YAML scanner's time grows with the square of the nesting.
const MAX_NESTING: usize = 64;

/// The text of the file at `path`, however an editor saved it.
pub fn read(path: &Path) -> Result<String, Fault> {
    let file = match fs::File::open(path) {
        Ok(file) => file,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Fault::NotFound),
        Err(error) => return Err(Fault::Unreadable(error)),
    };
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(Fault::Unreadable)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Fault::TooLarge {
            limit_mib: MAX_BYTES >> 20,
        });
    }
    Ok(text::decode_pasted(bytes))
}

/// The keys in `yaml`. An empty file has none.
pub fn parse(yaml: &str) -> Result<File, Fault> {
    if nesting_depth(yaml) > MAX_NESTING {
        return Err(Fault::TooDeep { limit: MAX_NESTING });
    }
    let merged = with_merges_applied(yaml);
    let error = match serde_yaml::from_str::<Option<File>>(merged.as_deref().unwrap_or(yaml)) {
        Ok(file) => return Ok(file.unwrap_or_default()),
        Err(error) => error,
    };
    let line = match error.location() {
        // The lines of merged text are not those of the file.
        Some(location) if merged.is_none() => Some(location.line()),
        _ => None,
    };
    let line_text = line.and_then(|line| yaml.lines().nth(line.saturating_sub(1)));
    let message = reword(&error, line_text.unwrap_or_default());
    Err(Fault::Yaml { line, message })
}

/// How deeply brackets and braces are nested, outside lines that are comments.
fn nesting_depth(yaml: &str) -> usize {
    let mut depth = 0usize;
    let mut deepest = 0;
    for line in yaml
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
    {
        for c in line.chars() {
            match c {
                '[' | '{' => depth += 1,
                ']' | '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            deepest = deepest.max(depth);
        }
    }
    deepest
}

/// `yaml` with each `<<: *anchor` written out, or `None` if it has none or cannot be parsed.
fn with_merges_applied(yaml: &str) -> Option<String> {
    if !yaml.contains("<<:") {
        return None;
    }
    let mut value: serde_yaml::Value = serde_yaml::from_str(yaml).ok()?;
    value.apply_merge().ok()?;
    serde_yaml::to_string(&value).ok()
}

/// The message of `error`, with a hint on how to mend the line `line_text`.
///
/// The YAML reader tells the kind of an error only in its message. Nothing but the hint depends on
/// that wording: a message that is not recognized is shown as it is.
fn reword(error: &serde_yaml::Error, line_text: &str) -> String {
    let with_position = error.to_string();
    let message = with_position.split(" at line ").next().unwrap_or_default();
    if let Some((section, keys)) = message.split_once("unknown field ") {
        let mut quoted = keys.split('`').skip(1).step_by(2);
        let key = quoted.next().unwrap_or_default();
        let known_keys: Vec<&str> = quoted.collect();
        return format!(
            "{section}unknown key `{key}`{}",
            unknown_key_hint(key, &known_keys)
        );
    }
    if line_text.starts_with('\t') {
        return format!("{message}; indent with spaces, not tabs");
    }
    if message.contains("unknown escape") {
        return format!("{message}; put text with backslashes in single quotes");
    }
    message.into()
}

fn unknown_key_hint(key: &str, known_keys: &[&str]) -> String {
    if matches!(key, "cores_per_gpu" | "memory_per_gpu" | "memory_per_cpu") {
        return "; it belongs under `stranded:`, indented".into();
    }
    let suggestion = text::suggestion(key, known_keys.iter().copied());
    if suggestion.is_empty() {
        return format!("; the keys here are {}", known_keys.join(", "));
    }
    suggestion
}
