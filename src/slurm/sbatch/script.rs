//! The `#SBATCH` lines of a batch script.

use super::{Setting, options};
use crate::model::text::excerpt;

/// What sbatch would refuse the file for, before it reads any of its options.
pub fn flaw(bytes: &[u8]) -> Option<&'static str> {
    if !bytes.starts_with(b"#!") {
        return Some("it does not start with #! (look for a byte order mark)");
    }
    memchr::memmem::find(bytes, b"\r\n").map(|_| "it has DOS line breaks")
}

/// Each setting with its line. As in sbatch, they end at the first command.
pub fn directives(script: &str) -> Result<Vec<(usize, Setting)>, String> {
    let mut settings = Vec::new();
    for (index, line) in script.lines().enumerate() {
        let number = index + 1;
        let Some(rest) = line
            .strip_prefix("#SBATCH")
            .or_else(|| line.strip_prefix("#SLURM"))
        else {
            if line.trim().is_empty() || line.trim_start().starts_with('#') {
                continue;
            }
            if number == 1 {
                return Err(
                    "line 1: this is no batch script, which starts with #! and the path of a shell"
                        .into(),
                );
            }
            break;
        };
        let (read, others) = words(rest)
            .and_then(|words| options::scan(&words))
            .map_err(|cause| format!("line {number}: {cause}"))?;
        settings.extend(read.into_iter().map(|setting| (number, setting)));
        match others.first() {
            Some(word) if ["hetjob", "packjob"].contains(&word.to_lowercase().as_str()) => {
                settings.push((number, ("hetjob", None)));
                break;
            }
            Some(word) => {
                return Err(format!(
                    "line {number}: `{}` is not an option",
                    excerpt(word)
                ));
            }
            None => {}
        }
    }
    Ok(settings)
}

/// Unlike a shell, sbatch ends the line at a `#` in the middle of a word too.
fn words(line: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', _) => word.get_or_insert_default().extend(chars.next()),
            (c, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            ('#', None) => break,
            (c, None) if c.is_whitespace() => words.extend(word.take()),
            (c, _) => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    if quote.is_some() {
        Err("a quote is not closed".into())
    } else {
        Ok(words)
    }
}
