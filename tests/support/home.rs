//! A user's home folder and environment, in which a test runs programs.

use std::{
    ffi::OsStr,
    fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use tempfile::TempDir;

use super::{project::BINARY, ran::Ran};

/// The user and group id of `nobody`.
const NOBODY: u32 = 65534;

/// A temporary home folder, which is also the current folder of the programs that run in it.
/// Those programs inherit none of the tester's environment.
pub struct Home {
    dir: TempDir,
    /// The whole environment, as names and values.
    pub variables: Vec<(String, String)>,
}

impl Home {
    /// An empty home. PATH has only the home's own `bin` folder, so no Slurm is found.
    pub fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let path = dir.path().to_str().unwrap().to_owned();
        let home = Self {
            dir,
            variables: Vec::new(),
        };
        home.with("HOME", &path)
            .with("PATH", &format!("{path}/bin"))
            .with("TZ", "UTC")
            .with("LANG", "C.UTF-8")
    }

    /// Sets an environment variable.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.retain(|(known, _)| known != name);
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Writes a file and the folders above it. Returns the file's absolute path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A command that runs any program in this home.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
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

    /// Runs slurmfrag with the arguments in `line`, which are split and unquoted as by a shell.
    pub fn run_line(&self, line: &str) -> Ran {
        let arguments = shlex::split(line).unwrap();
        Ran::of(self.command(BINARY, &[]).args(arguments))
    }

    /// What slurmfrag prints with `--json` after `arguments`. It must exit with 0.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        let arguments = [arguments, &["--json"]].concat();
        self.run(&arguments).exits(0).json()
    }

    /// What `slurmfrag --json` prints. It must exit with 0.
    #[track_caller]
    pub fn document(&self) -> Value {
        self.json(&[])
    }

    /// Runs slurmfrag as a user whom permissions and limits bind.
    pub fn run_unprivileged(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.unprivileged("./slurmfrag", arguments))
    }

    /// A command that runs any program as the tester, or as `nobody` in place of root. That user finds
    /// slurmfrag at `./slurmfrag`.
    pub fn unprivileged(&self, program: &str, arguments: &[&str]) -> Command {
        // `nobody` may be unable to reach the checkout, so it runs a copy. `cp` makes the copy
        // because a file that this process wrote could still be open in another test's child.
        if !self.path().join("slurmfrag").exists() {
            Ran::of(&mut self.command("/bin/cp", &[BINARY, "slurmfrag"])).exits(0);
        }
        let mut command = self.command(self.path().join(program), arguments);
        if rustix::process::geteuid().is_root() {
            Ran::of(&mut self.command("/bin/chmod", &["-R", "a+rX", "."])).exits(0);
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}
