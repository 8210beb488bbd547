//! A real Slurm on loopback, started by the `slurm-lab` script beside this file. It needs root.

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tempfile::TempDir;

use super::{Home, Ran, in_project};

/// The labs of one test program share their ports, so they run one at a time.
static TURN: Mutex<()> = Mutex::new(());

pub struct Lab {
    dir: TempDir,
    _turn: MutexGuard<'static, ()>,
}

/// The first of the 25 ports that a lab takes.
pub fn first_port() -> u16 {
    env::var("SLURMFRAG_LAB_PORT").map_or(16800, |port| port.parse().unwrap())
}

fn script(action: &str, dir: &Path) -> Command {
    let mut command = Command::new(in_project("tests/support/slurm-lab"));
    command.arg(action).arg(dir);
    command
}

impl Lab {
    /// `options` are the script's: `small`, `empty` or `large`, and `--accounting`.
    pub fn up(options: &[&str]) -> Self {
        let lab = Self { _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner), dir: TempDir::new().unwrap() };
        fs::set_permissions(lab.path(), Permissions::from_mode(0o755)).unwrap();
        Ran::of(script("up", lab.path()).args(options).args(["--port", &first_port().to_string()])).exits(0);
        lab
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// A home from which this cluster is the local one.
    pub fn home(&self) -> Home {
        let conf = self.path().join("slurm.conf");
        Home::new().with("PATH", &env::var("PATH").unwrap()).with("SLURM_CONF", conf.to_str().unwrap())
    }

    /// Runs one of Slurm's own commands as root, however it ends.
    pub fn attempt(&self, words: &[&str]) -> Ran {
        let mut command = Command::new(words[0]);
        Ran::of(command.args(&words[1..]).env("SLURM_CONF", self.path().join("slurm.conf")).current_dir(self.path()))
    }

    /// What one of Slurm's own commands prints. It must succeed.
    #[track_caller]
    pub fn slurm(&self, words: &[&str]) -> String {
        self.attempt(words).exits(0).stdout.trim().into()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = script("down", self.path()).output();
    }
}
