//! The files of a log folder, and what their names tell.

use std::{fs, io, path::Path};

use jiff::civil::Date;

#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    /// From a name like `gpu_20261225_030316.json`. It is in the writer's time zone.
    pub date: Option<Date>,
    pub bytes: u64,
    pub modified: i64,
}

fn date_in(name: &str) -> Option<Date> {
    let digits =
        |word: &str, length| word.len() == length && word.bytes().all(|b| b.is_ascii_digit());
    let words: Vec<&str> = name
        .strip_suffix(".gz")
        .unwrap_or(name)
        .strip_suffix(".json")?
        .split('_')
        .collect();
    let pair = words
        .windows(2)
        .rev()
        .take(2)
        .find(|pair| digits(pair[0], 8) && digits(pair[1], 6))?;
    Date::strptime("%Y%m%d", pair[0]).ok()
}

/// The files in `dir` that could be documents and whose date passes `wanted`, by date and name.
pub fn list(dir: &Path, wanted: impl Fn(Option<Date>) -> bool) -> io::Result<Vec<Listed>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let Ok(name) = entry.file_name().into_string() else {
            continue;
        };
        let date = date_in(&name);
        if name.starts_with('.')
            || !(name.ends_with(".json") || name.ends_with(".json.gz"))
            || !wanted(date)
        {
            continue;
        }
        // It may have been pruned since it was listed.
        if let Some(metadata) = fs::metadata(entry.path())
            .ok()
            .filter(fs::Metadata::is_file)
        {
            use std::os::unix::fs::MetadataExt;
            let modified = metadata
                .mtime()
                .saturating_mul(1_000_000_000)
                .saturating_add(metadata.mtime_nsec());
            files.push(Listed {
                name,
                date,
                bytes: metadata.len(),
                modified,
            });
        }
    }
    files.sort_by(|a, b| (a.date, &a.name).cmp(&(b.date, &b.name)));
    Ok(files)
}
