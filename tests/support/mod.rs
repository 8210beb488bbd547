//! What the test programs share. Each of them uses only a part of it.
#![allow(dead_code)]

pub mod fake;
pub mod lab;
pub mod running;
pub mod server;
pub mod terminal;

use std::{
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_slurmfrag");

/// Generous, since it bounds only how long a failure takes to show.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A capture of the small lab cluster that never changes, in the repository.
pub const SMALL_CLUSTER: &str = "tests/fixtures/version-1/capture";

/// A path in the repository.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Fails unless the repository has `wanted` at `path`. It is rewritten along with the snapshots.
#[track_caller]
pub fn keep_current(path: &str, wanted: &str) {
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(in_project(path), wanted).unwrap();
    }
    let is_current = std::fs::read_to_string(in_project(path)).is_ok_and(|found| found == wanted);
    assert!(
        is_current,
        "{path} is stale; run `INSTA_UPDATE=always cargo test`"
    );
}

/// Asks until there is an answer, and fails with `what` if none comes.
#[track_caller]
pub fn eventually<T>(what: &str, mut answer: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = answer() {
            return answer;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in:\n{text}");
    }
}

/// The total, used, usable, stranded and unavailable of one resource in any JSON output.
#[track_caller]
pub fn classes(figures: &Value) -> [u64; 5] {
    ["total", "used", "usable", "stranded", "unavailable"].map(|class| {
        figures[class]
            .as_u64()
            .unwrap_or_else(|| panic!("no {class} in {figures}"))
    })
}

/// The entry of `list` whose `name` is that.
#[track_caller]
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let found = list
        .as_array()
        .and_then(|list| list.iter().find(|entry| entry["name"] == name));
    found.unwrap_or_else(|| panic!("no {name} in {list}"))
}

/// An empty home folder, which is also the current one, and an environment with nothing of the tester's.
pub struct Home {
    dir: TempDir,
    pub variables: Vec<(String, String)>,
}

impl Home {
    /// Its PATH is its own `bin` folder alone, so no Slurm is found.
    pub fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let home = dir.path().to_str().unwrap();
        let variables = [
            ("HOME", home),
            ("PATH", &format!("{home}/bin")),
            ("TZ", "UTC"),
            ("LANG", "C.UTF-8"),
        ];
        Self {
            variables: variables
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
            dir,
        }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.retain(|(known, _)| known != name);
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Any program, set to run here.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .envs(self.variables.iter().cloned())
            .current_dir(self.path());
        command
    }

    /// Runs slurmfrag to its end.
    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(BINARY, arguments))
    }

    /// Runs slurmfrag as a user for whom permissions hold: the tester, or `nobody` in place of root.
    pub fn run_unprivileged(&self, arguments: &[&str]) -> Ran {
        if !rustix::process::geteuid().is_root() {
            return self.run(arguments);
        }
        // `nobody` may not reach the checkout. A file that this process wrote could be busy, hence `cp`.
        Ran::of(&mut self.command("/bin/cp", &[BINARY, "slurmfrag"])).exits(0);
        Ran::of(&mut self.command("/bin/chmod", &["-R", "a+rX", "."])).exits(0);
        Ran::of(
            self.command(self.path().join("slurmfrag"), arguments)
                .uid(65534)
                .gid(65534),
        )
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// It exited with `code`, printed no figures, and its message has each of `words`.
    #[track_caller]
    pub fn refuses(self, code: i32, words: &[&str]) -> Self {
        assert_eq!(self.stdout, "", "{}", self.stderr);
        assert_has(&self.stderr, words);
        self.exits(code)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
