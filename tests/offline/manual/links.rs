//! Every link within the repository leads to a file, and to a heading if it names one.

use std::fs;

use regex::Regex;

use super::pages;
use crate::support::in_project;

/// The anchor that GitHub gives to `heading`.
fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    let kept: String = words.chars().filter(is_kept).collect();
    kept.replace(' ', "-")
}

/// Whether `link`, on the page at `path`, leads somewhere.
fn resolves(path: &str, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let mut target = in_project(path);
    if !file.is_empty() {
        target.set_file_name(file);
    }
    if anchor.is_empty() {
        return target.exists();
    }
    let text = fs::read_to_string(target).unwrap_or_default();
    let mut headings = text.lines().filter(|line| line.starts_with('#'));
    headings.any(|heading| anchor_of(heading) == anchor)
}

#[test]
fn no_link_is_broken() {
    let local_link = Regex::new(r"\]\(([^):]+)\)").unwrap();
    let mut broken = Vec::new();
    for page in pages() {
        for found in local_link.captures_iter(&page.text) {
            if !resolves(&page.path, &found[1]) {
                broken.push(format!("{}: {}", page.path, &found[1]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = fs::read_to_string(in_project("README.md")).unwrap();
    for page in pages().iter().filter(|page| page.path != "README.md") {
        assert!(
            readme.contains(&format!("]({})", page.path)),
            "{}",
            page.path
        );
    }
}
