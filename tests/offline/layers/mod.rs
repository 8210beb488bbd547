//! Each folder of `src/` uses only the folders that its job allows, and no files import each other.

mod imports;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use imports::Crate;
use regex::Regex;

use crate::support::in_project;

/// What each folder may use besides the model. The first row whose path starts a file's decides.
const MAY_USE: &[(&str, &str)] = &[
    ("model/", ""),
    ("config/", ""),
    ("slurm/", "config"),
    ("cluster/", ""),
    ("capacity/", "cluster"),
    ("scheduling/", "cluster"),
    ("analysis/", "analysis"),
    ("document/", "analysis"),
    ("export/", "analysis"),
    ("report/", "analysis config"),
    ("demo/", "slurm"),
    ("source/", "analysis config demo document slurm"),
    ("history/", "analysis document"),
    ("serve/", "analysis config document export source"),
    // The event loop carries out what the views ask for: polls, exports and reading the log.
    (
        "tui/run/",
        "analysis config document history report slurm source",
    ),
    ("tui/", "analysis config report"),
    (
        "cli/",
        "analysis config document export history report serve slurm source tui",
    ),
];

/// Whoever may use `analysis` may name the types that it hands on.
const HANDED_ON_BY_ANALYSIS: [&str; 3] = ["cluster", "capacity", "scheduling"];

const PURE_FOLDERS: [&str; 5] = ["model", "cluster", "capacity", "scheduling", "analysis"];

fn sources() -> Crate {
    Crate::read(&in_project("src"))
}

fn folder_of(file: &str) -> &str {
    file.split('/').next().unwrap()
}

fn allowed_folders(file: &str) -> Vec<&str> {
    let row = MAY_USE.iter().find(|(path, _)| file.starts_with(path));
    let (_, listed) = row.unwrap_or_else(|| panic!("MAY_USE has no row for {file}"));
    let mut allowed: Vec<&str> = listed.split(' ').collect();
    if allowed.contains(&"analysis") {
        allowed.extend(HANDED_ON_BY_ANALYSIS);
    }
    allowed.extend(["model", folder_of(file)]);
    allowed
}

/// The shortest circle of imports that leads from `start` back to it, as `a -> b -> a`.
fn circle_from(start: &str, dependencies: &BTreeMap<&str, BTreeSet<&str>>) -> Option<String> {
    let mut seen = BTreeSet::new();
    let mut routes = VecDeque::from([vec![start]]);
    while let Some(route) = routes.pop_front() {
        for &next in &dependencies[route.last().unwrap()] {
            let longer = [route.as_slice(), &[next]].concat();
            if next == start {
                return Some(longer.join(" -> "));
            }
            if seen.insert(next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

#[test]
fn no_folder_uses_one_that_it_may_not() {
    let mut breaches = Vec::new();
    for (file, used_files) in sources().dependencies() {
        let allowed = allowed_folders(file);
        for used in used_files {
            if !allowed.contains(&folder_of(used)) {
                breaches.push(format!("{file} uses {used}"));
            }
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

#[test]
fn no_files_import_each_other() {
    let sources = sources();
    let dependencies = sources.dependencies();
    let circles: Vec<String> = dependencies
        .keys()
        .filter_map(|file| circle_from(file, &dependencies))
        .collect();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_re_exports_and_a_plain_mod_file_makes_none() {
    let files = [
        (
            "a/mod.rs",
            "mod one;\nmod two;\npub use one::One;\npub use two::two;",
        ),
        (
            "a/one.rs",
            "use crate::{b::{self, c}};\nfn f() { b::run() }",
        ),
        (
            "a/two.rs",
            "use super::One as First;\n// use crate::b::run;",
        ),
        (
            "b/mod.rs",
            "pub mod c;\nuse std::fmt;\npub fn run() { c::go() }",
        ),
        ("b/c.rs", "pub fn go() { crate::a::two() }"),
    ];
    let example = Crate::of(files.map(|(file, text)| (file.to_owned(), text.to_owned())));
    let dependencies = example.dependencies();
    assert_eq!(
        circle_from("a/one.rs", &dependencies).as_deref(),
        Some("a/one.rs -> b/mod.rs -> b/c.rs -> a/two.rs -> a/one.rs")
    );
    assert_eq!(dependencies["a/two.rs"], ["a/one.rs"].into());
    assert_eq!(circle_from("a/mod.rs", &dependencies), None);
}

#[test]
fn the_model_and_what_is_derived_from_it_have_no_io_and_no_clock() {
    let impure = r"\b(fs|io|env|net|tokio)::|(Instant|SystemTime|Timestamp|Zoned)::now";
    let impure = Regex::new(impure).unwrap();
    for module in sources().modules() {
        if PURE_FOLDERS.contains(&folder_of(&module.file)) {
            let found = impure.find(&module.code).map(|found| found.as_str());
            assert_eq!(found, None, "{}", module.file);
        }
    }
}

#[test]
fn only_the_slurm_folder_starts_processes() {
    let sources = sources();
    let starters = sources
        .modules()
        .filter(|module| module.code.contains("Command::new("));
    let folders: BTreeSet<&str> = starters.map(|module| folder_of(&module.file)).collect();
    assert_eq!(folders, ["slurm"].into());
}
