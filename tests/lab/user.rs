//! Any ordinary user of a lab, who runs slurmfrag and Slurm's own commands.

use std::{
    env,
    ffi::OsStr,
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
};

use crate::support::{BINARY, Home, Ran, lab::Lab};

pub struct User {
    pub name: &'static str,
    account: uzers::User,
    home: Home,
    slurmfrag: PathBuf,
}

impl User {
    /// `name` is one of the users that every Debian has. The variable `SLURMFRAG_BINARY` can name
    /// another build for them to run.
    pub fn of(lab: &Lab, name: &'static str) -> Self {
        // The build folder may be closed to others, so the lab gets a copy.
        let slurmfrag = lab.path().join("slurmfrag");
        if !slurmfrag.exists() {
            let built = env::var("SLURMFRAG_BINARY").unwrap_or_else(|_| BINARY.into());
            lab.slurm(&["install", &built, slurmfrag.to_str().unwrap()]);
        }
        let account = uzers::get_user_by_name(name).unwrap();
        let home = lab.home();
        chown(home.path(), Some(account.uid()), None).unwrap();
        Self {
            name,
            account,
            home,
            slurmfrag,
        }
    }

    /// Their home, where their commands run.
    pub fn folder(&self) -> &Path {
        self.home.path()
    }

    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Ran {
        let mut command = self.home.command(program, arguments);
        command.uid(self.account.uid());
        command.gid(self.account.primary_group_id());
        Ran::of(&mut command)
    }

    /// Runs a command line as if it were pasted into their shell.
    pub fn paste(&self, line: &str) -> Ran {
        self.run("/bin/sh", &["-c", line])
    }

    /// Runs slurmfrag with `arguments`, which are parted as a shell would part them.
    pub fn slurmfrag(&self, arguments: &str) -> Ran {
        let words = shlex::split(arguments).unwrap();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        self.run(&self.slurmfrag, &words)
    }

    /// Submits a job that sleeps. It prints the job's id, unless Slurm refuses it.
    pub fn sbatch(&self, options: &str) -> Ran {
        self.paste(&format!(
            "exec sbatch --parsable --chdir=/ --output=/dev/null {options} --wrap='exec sleep 1000000'"
        ))
    }

    /// The id of an allocation without processes, if Slurm grants it at once.
    pub fn salloc(&self, options: &str) -> Option<String> {
        // 26.05's salloc now and then hangs after it has been refused for a partition's limit.
        let ran = self.paste(&format!(
            "exec timeout 10 salloc --immediate --no-shell {options}"
        ));
        if ran.code != Some(0) {
            return None;
        }
        let (_, granted) = ran.stderr.split_once("Granted job allocation ")?;
        granted.lines().next().map(String::from)
    }
}
