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

use super::{BINARY, Home, Ran, in_project, terminal::Terminal, wait_until, words};

/// The labs of one test program share their ports, so they run one at a time.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Put before a command, these words run it as the guest, the user `bin`.
pub const AS_GUEST: [&str; 4] = [
    "/usr/bin/setpriv",
    "--reuid=bin",
    "--regid=bin",
    "--init-groups",
];

/// A running cluster. Dropping it stops the daemons.
pub struct Lab {
    dir: TempDir,
    _turn: Option<MutexGuard<'static, ()>>,
}

/// The first of the 25 ports that a lab takes. `SLURMFRAG_LAB_PORT` moves them.
pub fn first_port() -> u16 {
    env::var("SLURMFRAG_LAB_PORT").map_or(16800, |port| port.parse().unwrap())
}

/// Waits until no other test has a lab, and keeps the others waiting.
pub fn take_turn() -> MutexGuard<'static, ()> {
    ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner)
}

fn script(action: &str, dir: &Path) -> Command {
    let mut command = Command::new(in_project("tests/support/slurm-lab"));
    command.arg(action).arg(dir);
    command
}

impl Lab {
    /// Starts a cluster. `options` go to the script: `small`, `empty` or `large`, `--accounting`,
    /// and `--set` with a line for slurm.conf.
    pub fn up(options: &[&str]) -> Self {
        Self::on_ports(first_port(), options, Some(take_turn()))
    }

    /// One of several labs that run side by side, on the ports after those of `place` others.
    /// The caller holds `take_turn()` for as long as any of them runs.
    pub fn beside(place: u16, options: &[&str]) -> Self {
        Self::on_ports(first_port() + 25 * place, options, None)
    }

    fn on_ports(port: u16, options: &[&str], turn: Option<MutexGuard<'static, ()>>) -> Self {
        let lab = Self {
            _turn: turn,
            dir: TempDir::new().unwrap(),
        };
        fs::set_permissions(lab.path(), Permissions::from_mode(0o755)).unwrap();
        let mut up = script("up", lab.path());
        up.args(options).args(["--port", &port.to_string()]);
        Ran::of(&mut up).exits(0);
        lab
    }

    /// The folder with the cluster's slurm.conf, state and logs.
    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// A new home for root, in which this cluster is the local one.
    pub fn home(&self) -> Home {
        let conf = self.path().join("slurm.conf");
        Home::new()
            .with("PATH", &env::var("PATH").unwrap())
            .with("SLURM_CONF", conf.to_str().unwrap())
    }

    /// Runs one of Slurm's own commands as root. The command may fail.
    pub fn attempt(&self, words: &[&str]) -> Ran {
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .env("SLURM_CONF", self.path().join("slurm.conf"))
            .current_dir(self.path());
        Ran::of(&mut command)
    }

    /// Runs one of Slurm's own commands as root, and returns its trimmed output.
    /// The command must succeed.
    #[track_caller]
    pub fn slurm(&self, words: &[&str]) -> String {
        self.attempt(words).exits(0).stdout.trim().into()
    }

    /// Like `slurm`, for a command line in which no argument holds a space.
    #[track_caller]
    pub fn slurm_line(&self, line: &str) -> String {
        self.slurm(&words(line))
    }

    /// Submits a job that sleeps, and returns its id.
    #[track_caller]
    pub fn submit(&self, options: &[&str]) -> String {
        let sbatch = ["sbatch", "--parsable", "--chdir=/", "--output=/dev/null"];
        self.slurm(&[&sbatch, options, &["--wrap=exec sleep 1000000"]].concat())
    }

    /// Waits until squeue's `field` of job `id` is `value` in every row.
    #[track_caller]
    pub fn await_job(&self, id: &str, field: &str, value: &str) {
        wait_until(&format!("job {id} to have {field} {value}"), || {
            let rows = self.slurm_line(&format!("squeue -h -t all -j {id} -O {field}:"));
            !rows.is_empty() && rows.lines().all(|row| row == value)
        });
    }

    /// Submits a job that sleeps, and returns its id once it runs.
    #[track_caller]
    pub fn start(&self, options: &[&str]) -> String {
        let id = self.submit(options);
        self.await_job(&id, "State", "RUNNING");
        id
    }

    /// The count in the row of sdiag's RPC tables for `name`, which is a user or a type of RPC.
    pub fn rpcs(&self, name: &str) -> u32 {
        for row in self.slurm(&["sdiag"]).lines() {
            let mut cells = row.split_whitespace();
            if cells.next() == Some(name) {
                let count = cells.find_map(|cell| cell.strip_prefix("count:"));
                return count.unwrap().parse().unwrap();
            }
        }
        0
    }

    /// Adds them to the campus cluster, each with its association.
    pub fn add_10_000_accounts(&self) {
        for batch in 0..5 {
            let accounts: Vec<String> = (0..2000)
                .map(|number| format!("p{batch}-{number}"))
                .collect();
            let accounts = accounts.join(",");
            self.slurm_line(&format!(
                "sacctmgr -iQ add account {accounts} Parent=science"
            ));
        }
    }

    /// Sends `signal` to slurmctld, for example to stall or kill it.
    pub fn signal_controller(&self, signal: Signal) {
        let pid_file = fs::read_to_string(self.path().join("pid/slurmctld")).unwrap();
        let pid = Pid::from_raw(pid_file.trim().parse().unwrap()).unwrap();
        kill_process(pid, signal).unwrap();
    }

    /// Starts a controller in place of one that was killed, and waits until it answers.
    pub fn restart_controller(&self) {
        wait_until("the old controller to let go of its port", || {
            TcpStream::connect(("127.0.0.1", first_port())).is_err()
        });
        self.slurm(&["slurmctld"]);
        wait_until("a new controller", || {
            self.attempt(&["scontrol", "ping"]).stdout.contains("is UP")
        });
    }

    /// The user `bin`, who has no privileges, in a new home on this cluster's login node.
    pub fn guest(&self) -> Guest {
        let home = self.home();
        // The build folder may be closed to others, so the guest runs a copy. `install` makes the
        // copy because a file that this process wrote could still be open in another test's child.
        let binary = home.path().join("slurmfrag").to_str().unwrap().to_owned();
        self.slurm(&["install", BINARY, &binary]);
        let uid = self.slurm(&["id", "-u", "bin"]).parse().unwrap();
        chown(home.path(), Some(uid), None).unwrap();
        Guest { home, binary }
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = script("down", self.path()).output();
    }
}

/// An ordinary user of a lab.
pub struct Guest {
    pub home: Home,
    binary: String,
}

impl Guest {
    /// The arguments with which setpriv runs slurmfrag as this user.
    fn setpriv_arguments<'a>(&'a self, arguments: &[&'a str]) -> Vec<&'a str> {
        [&AS_GUEST[1..], &[&self.binary], arguments].concat()
    }

    /// A command that runs slurmfrag as this user.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let arguments = self.setpriv_arguments(arguments);
        self.home.command(AS_GUEST[0], &arguments)
    }

    /// Opens slurmfrag in a terminal as this user.
    pub fn open(&self, arguments: &[&str]) -> Terminal {
        let arguments = self.setpriv_arguments(arguments);
        Terminal::running(&self.home, AS_GUEST[0], &arguments)
    }

    /// Runs slurmfrag to its end as this user.
    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// What `slurmfrag --json` prints for this user. It must exit with 0.
    #[track_caller]
    pub fn document(&self) -> serde_json::Value {
        self.run(&["--json"]).exits(0).json()
    }
}
