//! Stand-ins for scontrol, squeue and sdiag that serve a capture, and fail on request.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use regex::{Captures, Regex};
use rustix::process::{Pid, test_kill_process};
use serde_json::Value;
pub use slurmfrag::model::Query;

use super::{Home, SMALL_CLUSTER, in_project};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// "Unable to contact slurm controller".
    Down,
    /// "Access/permission denied".
    Denied,
    Hangs,
    /// Three whole lines, and then it is killed.
    DiesHalfway,
    /// It exits 0 in the middle of a line.
    StopsMidLine,
    /// It never stops printing.
    Floods,
}

/// A cluster that `home` has on its PATH.
pub struct Fake {
    pub home: Home,
}

/// `text` with the epoch times around `taken` moved so that `taken` is now. Otherwise the capture's
/// jobs would run out, and its reservation begin, as the years go by.
fn brought_forward(text: &str, taken: i64) -> String {
    let shift = jiff::Timestamp::now().as_second() - taken;
    let moved = |number: &Captures| {
        let number: i64 = number[0].parse().unwrap();
        (number
            + if (number - taken).abs() < 400 * 86_400 {
                shift
            } else {
                0
            })
        .to_string()
    };
    Regex::new(r"\b[0-9]{10}\b")
        .unwrap()
        .replace_all(text, moved)
        .into()
}

impl Fake {
    /// The small lab cluster.
    pub fn new() -> Self {
        Self::serving(&in_project(SMALL_CLUSTER))
    }

    pub fn serving(capture: &Path) -> Self {
        let fake = Self { home: Home::new() };
        fs::create_dir(fake.home.path().join("bin")).unwrap();
        for program in ["scontrol", "squeue", "sdiag"] {
            symlink(
                in_project("tests/support/fake-slurm"),
                fake.home.path().join("bin").join(program),
            )
            .unwrap();
        }
        let read = |name: &str| fs::read_to_string(capture.join(name)).unwrap();
        let manifest: Value = serde_json::from_str(&read("manifest.json")).unwrap();
        let taken: jiff::Timestamp = manifest["time"].as_str().unwrap().parse().unwrap();
        let format: slurmfrag::slurm::queue::Format =
            serde_json::from_value(manifest["squeue"].clone()).unwrap();
        for part in Query::ALL {
            let mut text = read(&format!("{}.txt", part.name()));
            if part == Query::Queue {
                let rows = text
                    .replace(&format.separator, "\x1f")
                    .replace(&format!("{}\n", format.terminator), "\x1e");
                text = format!("{}\x1e{rows}", format.fields.join("\x1f"));
            }
            fake.put(part, "txt", &brought_forward(&text, taken.as_second()));
        }
        fake
    }

    fn file(&self, part: Query, kind: &str) -> PathBuf {
        self.home
            .path()
            .join(format!("slurm/{}.{kind}", part.name()))
    }

    /// Atomically, since a poll may be under way.
    fn put(&self, part: Query, kind: &str, text: &str) {
        fs::rename(self.home.write("slurm/next", text), self.file(part, kind)).unwrap();
    }

    /// Replaces `old` in what the command for `part` prints from now on.
    #[track_caller]
    pub fn edit(&self, part: Query, old: &str, new: &str) {
        let text = fs::read_to_string(self.file(part, "txt")).unwrap();
        assert!(text.contains(old), "no {old:?} in {text}");
        self.put(part, "txt", &text.replace(old, new));
    }

    pub fn fail(&self, part: Query, fault: Fault) {
        self.put(part, "fault", &format!("{fault:?}"));
    }

    pub fn fail_all(&self, fault: Fault) {
        Query::ALL
            .into_iter()
            .for_each(|part| self.fail(part, fault));
    }

    /// Ends every fault. A command that already hangs goes on hanging.
    pub fn recover(&self) {
        Query::ALL
            .into_iter()
            .for_each(|part| self.put(part, "fault", ""));
    }

    /// The process id and the arguments of each call for `part` so far.
    pub fn calls(&self, part: Query) -> Vec<(i32, String)> {
        let calls = fs::read_to_string(self.file(part, "calls")).unwrap_or_default();
        let calls = calls.lines().filter_map(|line| line.split_once(' '));
        calls
            .map(|(pid, arguments)| (pid.parse().unwrap(), arguments.into()))
            .collect()
    }

    /// What `env` printed in the last call for `part`.
    pub fn environment(&self, part: Query) -> String {
        fs::read_to_string(self.file(part, "env")).unwrap()
    }

    /// How many of the calls for `part` still run, or have not been reaped.
    pub fn survivors(&self, part: Query) -> usize {
        self.calls(part)
            .iter()
            .filter(|(pid, _)| test_kill_process(Pid::from_raw(*pid).unwrap()).is_ok())
            .count()
    }
}
