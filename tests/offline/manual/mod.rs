//! The README and the pages in `docs` stay true.

mod examples;
mod links;

use std::fs;

use crate::support::in_project;

/// One page of the manual.
struct Page {
    /// The path in the repository.
    path: String,
    text: String,
}

fn pages() -> Vec<Page> {
    let mut paths = vec!["README.md".to_owned()];
    for file in fs::read_dir(in_project("docs")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".md") {
            paths.push(format!("docs/{name}"));
        }
    }
    let read = |path: String| Page {
        text: fs::read_to_string(in_project(&path)).unwrap(),
        path,
    };
    paths.into_iter().map(read).collect()
}
