//! Works out which files of `src/` each file takes an item from, following re-exports.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::LazyLock,
};

use regex::{Captures, Regex};

static USE_STATEMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*(?:pub\S* )?use ([^;]+);").unwrap());

/// A path from the crate's root, such as `["report", "words"]`.
type ModulePath = Vec<String>;

/// One source file.
pub struct Module {
    /// The file's path under `src/`.
    pub file: String,
    /// The code, without comment lines and unit tests.
    pub code: String,
    /// Each name that a `use` brings in, with the path as it is written there.
    imports: Vec<(String, Vec<String>)>,
}

pub struct Crate(BTreeMap<ModulePath, Module>);

impl Crate {
    /// Reads every file in the folders under `src`, except unit tests.
    pub fn read(src: &Path) -> Self {
        let mut files = Vec::new();
        let mut folders = vec![src.to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(&folder).unwrap() {
                let path = entry.unwrap().path();
                let file = path.strip_prefix(src).unwrap().to_str().unwrap().to_owned();
                let is_test = file.ends_with("tests.rs") || file.ends_with("/tests");
                if is_test {
                    continue;
                }
                if path.is_dir() {
                    folders.push(path);
                } else if folder != src && file.ends_with(".rs") {
                    files.push((file, fs::read_to_string(path).unwrap()));
                }
            }
        }
        Self::of(files)
    }

    /// A crate of these files, each given as its path under `src/` and its text.
    pub fn of(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
        let inline_module = Regex::new(r"(?ms)^(pub\S* )?mod \w+ \{$.*?^\}$").unwrap();
        let mut modules = BTreeMap::new();
        for (file, text) in files {
            let without_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code = comment.replace_all(without_tests, "");
            // Inside `mod name { .. }`, the first `super` of a path is this very file.
            let as_from_the_file = |block: &Captures| block[0].replace(" super::", " self::");
            let code = inline_module
                .replace_all(&code, as_from_the_file)
                .into_owned();
            let mut imports = Vec::new();
            for statement in USE_STATEMENT.captures_iter(&code) {
                imports.extend(flatten(&statement[1]));
            }
            let stem = file.trim_end_matches(".rs").trim_end_matches("/mod");
            let path = stem.split('/').map(String::from).collect();
            modules.insert(
                path,
                Module {
                    file,
                    code,
                    imports,
                },
            );
        }
        Self(modules)
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.0.values()
    }

    /// For each file, the other files that define the items that it names.
    pub fn dependencies(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let inline_path = Regex::new(r"\w+(::\w+)+").unwrap();
        let mut dependencies = BTreeMap::new();
        for (own_path, module) in &self.0 {
            let mut paths: Vec<Vec<String>> = Vec::new();
            paths.extend(module.imports.iter().map(|(_, path)| path.clone()));
            for found in inline_path.find_iter(&USE_STATEMENT.replace_all(&module.code, "")) {
                paths.push(found.as_str().split("::").map(String::from).collect());
            }
            let mut files: BTreeSet<&str> = paths
                .iter()
                .filter_map(|path| self.definer(own_path, path))
                .collect();
            files.remove(module.file.as_str());
            dependencies.insert(module.file.as_str(), files);
        }
        dependencies
    }

    /// The file that defines the item that `path` names when it is written in the module `at`.
    /// `None` if it names a module. A path into another crate gives the file that imports it.
    fn definer(&self, at: &[String], path: &[String]) -> Option<&str> {
        let (first, rest) = path.split_first()?;
        match first.as_str() {
            "crate" => return self.definer(&[], rest),
            "super" => return self.definer(at.split_last()?.1, rest),
            "self" => return self.definer(at, rest),
            _ => {}
        }
        let child = [at, std::slice::from_ref(first)].concat();
        let is_child = self.0.contains_key(&child);
        // After `mod page; pub use page::page;`, a path that ends in `page` names the function.
        if is_child && !rest.is_empty() {
            return self.definer(&child, rest);
        }
        let module = self.0.get(at)?;
        for (name, target) in &module.imports {
            // A name that starts its own path, as in `use regex::regex`, is of another crate.
            let is_external = !is_child && target[0] == *first;
            let is_own_item = target[..] == ["self", name];
            if name == first && !is_external && !is_own_item {
                return self.definer(at, &[target, rest].concat());
            }
        }
        if is_child { None } else { Some(&module.file) }
    }
}

/// Each name in a `use` tree with its whole path: `a::{b, c::{self}}` has `b` and `c`.
fn flatten(tree: &str) -> Vec<(String, Vec<String>)> {
    let mut imports = Vec::new();
    let mut prefixes = vec![String::new()];
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let text = piece.trim_end_matches(['{', '}', ',']).trim();
        let whole = format!("{}{text}", prefixes.last().unwrap());
        if piece.ends_with('{') {
            prefixes.push(whole);
            continue;
        }
        if !text.is_empty() {
            let (written, alias) = whole.split_once(" as ").unwrap_or((&whole, ""));
            let segments = written.trim_end_matches("::self").split("::");
            let path: Vec<String> = segments.map(String::from).collect();
            let name = if alias.is_empty() {
                path.last().unwrap()
            } else {
                alias
            };
            imports.push((name.to_owned(), path));
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    imports
}
