//! A real Slurm on loopback, started by the `slurm-lab` script beside this file. It needs root.

use std::{
    env,
    fs::{self, Permissions},
    net::TcpStream,
    os::unix::fs::{PermissionsExt, chown},
    path::Path,
    process::Command,
    sync::{Mutex, MutexGuard, PoisonError},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{BINARY, Home, Ran, eventually, in_project, terminal::Terminal};

/// The labs of one test program share their ports, so they run one at a time.
static TURN: Mutex<()> = Mutex::new(());

/// The words before a command that make the guest run it.
pub const AS_GUEST: [&str; 4] = [
    "/usr/bin/setpriv",
    "--reuid=bin",
    "--regid=bin",
    "--init-groups",
];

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
    /// `options` are the script's: `small`, `empty` or `large`, `--accounting`, and `--set` with a line for slurm.conf.
    pub fn up(options: &[&str]) -> Self {
        let lab = Self {
            _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner),
            dir: TempDir::new().unwrap(),
        };
        fs::set_permissions(lab.path(), Permissions::from_mode(0o755)).unwrap();
        Ran::of(
            script("up", lab.path())
                .args(options)
                .args(["--port", &first_port().to_string()]),
        )
        .exits(0);
        lab
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// A home from which this cluster is the local one.
    pub fn home(&self) -> Home {
        let conf = self.path().join("slurm.conf");
        Home::new()
            .with("PATH", &env::var("PATH").unwrap())
            .with("SLURM_CONF", conf.to_str().unwrap())
    }

    /// Runs one of Slurm's own commands as root, however it ends.
    pub fn attempt(&self, words: &[&str]) -> Ran {
        let mut command = Command::new(words[0]);
        Ran::of(
            command
                .args(&words[1..])
                .env("SLURM_CONF", self.path().join("slurm.conf"))
                .current_dir(self.path()),
        )
    }

    /// What one of Slurm's own commands prints. It must succeed.
    #[track_caller]
    pub fn slurm(&self, words: &[&str]) -> String {
        self.attempt(words).exits(0).stdout.trim().into()
    }

    /// Submits a job that sleeps, and gives its id.
    #[track_caller]
    pub fn submit(&self, options: &[&str]) -> String {
        let fixed = ["sbatch", "--parsable", "--chdir=/", "--output=/dev/null"];
        self.slurm(&[&fixed, options, &["--wrap=exec sleep 1000000"]].concat())
    }

    /// Waits until squeue's `field` of job `id` is `value` in every row.
    #[track_caller]
    pub fn await_job(&self, id: &str, field: &str, value: &str) {
        eventually(&format!("job {id} to have {field} {value}"), || {
            let rows = self.slurm(&[
                "squeue",
                "-h",
                "-t",
                "all",
                "-j",
                id,
                "-O",
                &format!("{field}:"),
            ]);
            (!rows.is_empty() && rows.lines().all(|row| row == value)).then_some(())
        });
    }

    /// Submits a job that sleeps, and gives its id once it runs.
    #[track_caller]
    pub fn start(&self, options: &[&str]) -> String {
        let id = self.submit(options);
        self.await_job(&id, "State", "RUNNING");
        id
    }

    pub fn signal_controller(&self, signal: Signal) {
        let pid = fs::read_to_string(self.path().join("pid/slurmctld")).unwrap();
        kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), signal).unwrap();
    }

    /// Starts a controller in place of one that was killed, and waits until it answers.
    pub fn restart_controller(&self) {
        let is_free = || TcpStream::connect(("127.0.0.1", first_port())).err();
        eventually("the old controller to let go of its port", is_free);
        self.slurm(&["slurmctld"]);
        eventually("a new controller", || {
            self.attempt(&["scontrol", "ping"])
                .stdout
                .contains("is UP")
                .then_some(())
        });
    }

    /// The user `bin`, who has no privileges, on this cluster's login node.
    pub fn guest(&self) -> Guest {
        let home = self.home();
        // The build folder may be closed to others. `install` copies in a process of its own, so no
        // child of another test inherits a handle that would make the copy unrunnable.
        let binary = home.path().join("slurmfrag").to_str().unwrap().to_owned();
        self.slurm(&["install", BINARY, &binary]);
        chown(
            home.path(),
            Some(self.slurm(&["id", "-u", "bin"]).parse().unwrap()),
            None,
        )
        .unwrap();
        Guest { home, binary }
    }
}

pub struct Guest {
    pub home: Home,
    binary: String,
}

impl Guest {
    /// slurmfrag, set to run as this user.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.home.command(
            AS_GUEST[0],
            &[&AS_GUEST[1..], &[&self.binary], arguments].concat(),
        )
    }

    pub fn open(&self, arguments: &[&str]) -> Terminal {
        Terminal::running(
            &self.home,
            AS_GUEST[0],
            &[&AS_GUEST[1..], &[&self.binary], arguments].concat(),
        )
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = script("down", self.path()).output();
    }
}
