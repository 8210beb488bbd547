//! Stand-ins for scontrol, squeue and sdiag that print a capture, and fail on request.
//!
//! The stand-ins are the script `fake-slurm` beside this file. For each query, the script and the
//! test share four files in the home's `slurm` folder: `.txt`, `.fault`, `.calls` and `.env`.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use regex::{Captures, Regex};
use rustix::process::{Pid, test_kill_process};
pub use slurmfrag::model::Query;
use slurmfrag::slurm::QueueFormat;

use super::{Home, SMALL_CLUSTER, epoch, in_project, read_json};

/// A way in which a Slurm command goes wrong.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The command fails with "Unable to contact slurm controller".
    Down,
    /// The command fails with "Access/permission denied".
    Denied,
    /// The command prints nothing and does not end.
    Hangs,
    /// The command prints three whole lines and is then killed.
    DiesHalfway,
    /// The command exits with 0 in the middle of a line.
    StopsMidLine,
    /// The command never stops printing.
    Floods,
}

/// One run of a stand-in.
#[derive(Debug)]
pub struct Call {
    pub pid: i32,
    /// The arguments, joined by spaces.
    pub arguments: String,
}

/// A cluster whose Slurm commands are on the PATH of `home`.
pub struct Fake {
    pub home: Home,
}

/// Moves the epoch times in `text` so that the moment `taken` becomes now.
/// Otherwise the capture's jobs would run out, and its reservation begin, as the years go by.
fn shift_times_to_now(text: &str, taken: i64) -> String {
    let shift = jiff::Timestamp::now().as_second() - taken;
    let shifted = |found: &Captures| {
        let number: i64 = found[0].parse().unwrap();
        // Priorities have ten digits too, but are far from `taken`.
        let is_a_time = (number - taken).abs() < 400 * 86_400;
        if is_a_time {
            (number + shift).to_string()
        } else {
            number.to_string()
        }
    };
    let ten_digits = Regex::new(r"\b[0-9]{10}\b").unwrap();
    ten_digits.replace_all(text, shifted).into()
}

/// A captured queue as the script reads it: a row of field names comes first,
/// `\x1f` separates the fields and `\x1e` ends each row.
fn queue_for_script(captured: &str, format: &QueueFormat) -> String {
    let header = format.fields.join("\x1f");
    let rows = captured
        .replace(&format.separator, "\x1f")
        .replace(&format!("{}\n", format.terminator), "\x1e");
    format!("{header}\x1e{rows}")
}

impl Fake {
    /// The small lab cluster.
    pub fn new() -> Self {
        Self::serving(&in_project(SMALL_CLUSTER))
    }

    /// The cluster in a capture folder, as if it had been captured just now.
    pub fn serving(capture: &Path) -> Self {
        let fake = Self { home: Home::new() };
        let bin = fake.home.path().join("bin");
        fs::create_dir(&bin).unwrap();
        for program in ["scontrol", "squeue", "sdiag", "sacctmgr", "sshare"] {
            symlink(in_project("tests/support/fake-slurm"), bin.join(program)).unwrap();
        }

        let manifest = read_json(capture.join("manifest.json"));
        let taken = epoch(&manifest["time"]);
        let format: QueueFormat = serde_json::from_value(manifest["squeue"].clone()).unwrap();
        for query in Query::CORE {
            let file = capture.join(format!("{}.txt", query.name()));
            let mut text = fs::read_to_string(file).unwrap();
            if query == Query::Queue {
                text = queue_for_script(&text, &format);
            }
            fake.write(query, "txt", &shift_times_to_now(&text, taken));
        }
        for query in Query::POLICY {
            if let Ok(text) = fs::read_to_string(capture.join(format!("{}.txt", query.name()))) {
                fake.answer(query, &text);
            }
        }
        fake
    }

    /// Adds a stand-in for sacct, by which daemon ran a job on each of the last ten days.
    pub fn add_accounting(&self) {
        symlink(
            in_project("tests/support/fake-sacct"),
            self.home.path().join("bin/sacct"),
        )
        .unwrap();
        let mut text = String::from(
            "JobID|User|Account|Partition|State|Submit|Eligible|Start|End|TimelimitRaw|AllocTRES|NodeList|JobName\n",
        );
        for days in 0..10 {
            let end = jiff::Timestamp::now().as_second() - days * 86_400 - 1000;
            let start = end - 3600;
            text += &format!(
                "{}|daemon|vision|gpu|COMPLETED|{start}|{start}|{start}|{end}|2160|cpu=1,gres/gpu=1,node=1|a100-01|old\n",
                900 + days
            );
        }
        self.home.write("slurm/sacct.txt", text);
        self.answer(
            Query::DatabaseConfig,
            "SlurmDBD configuration:\nPrivateData = none\n",
        );
    }

    fn file(&self, query: Query, extension: &str) -> PathBuf {
        let name = format!("slurm/{}.{extension}", query.name());
        self.home.path().join(name)
    }

    /// Replaces one of the query's files atomically, since a poll may be reading it.
    fn write(&self, query: Query, extension: &str, text: &str) {
        let next = self.home.write("slurm/next", text);
        fs::rename(next, self.file(query, extension)).unwrap();
    }

    /// Sets what the command for `query` prints from now on.
    pub fn answer(&self, query: Query, text: &str) {
        self.write(query, "txt", text);
    }

    /// Replaces every `old` in what the command for `query` prints. Fails if there is none.
    #[track_caller]
    pub fn edit(&self, query: Query, old: &str, new: &str) {
        let text = fs::read_to_string(self.file(query, "txt")).unwrap();
        assert!(text.contains(old), "no {old:?} in {text}");
        self.write(query, "txt", &text.replace(old, new));
    }

    /// Makes the command for `query` go wrong until `recover` is called.
    pub fn fail(&self, query: Query, fault: Fault) {
        self.write(query, "fault", &format!("{fault:?}"));
    }

    /// Makes every command go wrong until `recover` is called.
    pub fn fail_all(&self, fault: Fault) {
        for query in Query::ALL {
            self.fail(query, fault);
        }
    }

    /// Ends every fault. A command that already hangs goes on hanging.
    pub fn recover(&self) {
        for query in Query::ALL {
            self.write(query, "fault", "");
        }
    }

    /// The runs of the command for `query` so far, oldest first.
    pub fn calls(&self, query: Query) -> Vec<Call> {
        let log = fs::read_to_string(self.file(query, "calls")).unwrap_or_default();
        let mut calls = Vec::new();
        for line in log.lines() {
            if let Some((pid, arguments)) = line.split_once(' ') {
                calls.push(Call {
                    pid: pid.parse().unwrap(),
                    arguments: arguments.into(),
                });
            }
        }
        calls
    }

    /// The environment of the last call for `query`, as `env` prints it.
    pub fn environment(&self, query: Query) -> String {
        fs::read_to_string(self.file(query, "env")).unwrap()
    }

    /// How many of the calls for `query` still run, or have not been reaped.
    pub fn survivors(&self, query: Query) -> usize {
        let exists = |call: &Call| test_kill_process(Pid::from_raw(call.pid).unwrap()).is_ok();
        self.calls(query).into_iter().filter(exists).count()
    }
}
