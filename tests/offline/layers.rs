//! Each folder of `src/` uses only the folders that its job allows.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

use crate::support::in_project;

/// The first row whose path starts a file's decides.
const MAY_USE: &[(&str, &str)] = &[
    ("model", ""),
    ("config", "model"),
    ("slurm", "model config"),
    ("demo", "model slurm"),
    ("cluster", "model"),
    ("capacity", "model cluster"),
    ("scheduling", "model cluster"),
    ("analysis", "model cluster capacity scheduling"),
    ("document", "model analysis"),
    ("export", "model analysis"),
    ("report", "model analysis document config"),
    ("history", "model analysis document"),
    ("source", "model config slurm demo analysis document"),
    // Beside the three that it joins, it must name the types that they hand over.
    ("serve", "source document export model config analysis"),
    (
        "tui/run",
        "model config slurm analysis document report history source",
    ),
    ("tui", "model config analysis report"),
    (
        "cli",
        "model config slurm analysis document export report history source serve tui",
    ),
];

fn files_under(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// Each file in a folder of `src/` by its path there, with its code less comments and tests.
fn sources() -> Vec<(String, String)> {
    let (root, comment) = (in_project("src"), Regex::new(r"(?m)^\s*//.*").unwrap());
    let source = |path: PathBuf| {
        let name = path
            .strip_prefix(&root)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let text = Some(&path)
            .filter(|_| name.contains('/') && name.ends_with(".rs") && !name.contains("tests"));
        let text = fs::read_to_string(text?).unwrap();
        Some((
            name,
            comment
                .replace_all(text.split("#[cfg(test)]\nmod tests {").next()?, "")
                .into(),
        ))
    };
    files_under(&root).into_iter().filter_map(source).collect()
}

/// The first step of every path from the crate's root: `a` and `d` in `crate::{a::{b, c}, d}`.
fn folders_used(code: &str) -> BTreeSet<&str> {
    let mut used = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        let (mut depth, mut starts) = (0, vec![0]);
        for (at, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, ',' | '{') => starts.push(at + 1),
                _ => {}
            }
        }
        used.extend(starts.into_iter().filter_map(|at| {
            path[at..]
                .trim_start()
                .split(|c: char| !c.is_alphabetic())
                .next()
        }));
    }
    used.remove("");
    used
}

#[test]
fn no_folder_uses_one_that_it_may_not() {
    assert_eq!(
        folders_used("use crate::{a::{b, c}, d};\nf(crate::e::G, h)"),
        ["a", "d", "e"].into()
    );
    let mut breaches = Vec::new();
    for (name, code) in sources() {
        let (_, allowed) = MAY_USE
            .iter()
            .find(|(path, _)| name.starts_with(path))
            .unwrap_or_else(|| panic!("no row for {name}"));
        let is_allowed = |folder: &&str| {
            let is_part_of_analysis = ["cluster", "capacity", "scheduling"].contains(folder);
            let folder = if is_part_of_analysis && allowed.contains("analysis") {
                &"analysis"
            } else {
                folder
            };
            name.starts_with(folder) || allowed.split(' ').any(|known| known == *folder)
        };
        breaches.extend(
            folders_used(&code)
                .into_iter()
                .filter(|folder| !is_allowed(folder))
                .map(|folder| format!("{name} uses {folder}")),
        );
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn the_model_and_the_analysis_have_no_io_and_no_clock() {
    let impure =
        Regex::new(r"\b(fs|io|env|net|tokio)::|(Instant|SystemTime|Timestamp|Zoned)::now").unwrap();
    for (name, code) in sources()
        .iter()
        .filter(|(name, _)| name.starts_with("model") || name.starts_with("analysis"))
    {
        assert_eq!(
            impure.find(code).map(|found| found.as_str()),
            None,
            "{name}"
        );
    }
}

#[test]
fn only_the_runner_starts_processes() {
    let mut starters = sources()
        .into_iter()
        .filter(|(_, code)| code.contains("Command::new("))
        .peekable();
    assert!(starters.peek().is_some());
    starters.for_each(|(name, _)| assert!(name.starts_with("slurm/"), "{name}"));
}
