//! A real sshd on loopback, as awkward as a site's: it has banners, lives in Tokyo, and only its
//! login shell knows of Slurm.

use std::{env, fs, os::unix::fs::symlink, path::PathBuf, process::Command};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{
    Home, Ran,
    lab::{Lab, first_port},
    running::Running,
};

pub struct LoginNode {
    home: Home,
    sshd: Option<Running>,
}

fn port() -> u16 {
    first_port() + 4
}

fn which(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let found = env::split_paths(&path)
        .map(|dir| dir.join(program))
        .find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{program} is not on PATH"))
}

impl LoginNode {
    /// Root gets in with a key that has this `passphrase`.
    pub fn up(lab: &Lab, passphrase: &str) -> Self {
        let home = Home::new();
        let dir = home.path().display();
        for (key, passphrase) in [("host_key", ""), ("key", passphrase)] {
            lab.slurm(&[
                "ssh-keygen",
                "-q",
                "-t",
                "ed25519",
                "-N",
                passphrase,
                "-f",
                &format!("{dir}/{key}"),
            ]);
        }
        fs::create_dir(home.path().join("bin")).unwrap();
        for tool in ["sh", "env", "id", "date", "readlink"] {
            symlink(which(tool), home.path().join("bin").join(tool)).unwrap();
        }
        // A name that only survives careful quoting.
        symlink(
            which("scontrol").parent().unwrap(),
            home.path().join("slurm's $bin"),
        )
        .unwrap();
        home.write("banner", "Authorised users only. error: NodeName=fake\n");
        home.write(".bashrc", "printf 'NodeName=fake CPUTot=1\\nquota: 93%%'\n");
        let conf = lab.path().join("slurm.conf");
        let exports = format!(
            r#"PATH="$HOME/slurm's \$bin:$PATH" SLURM_CONF={} SQUEUE_USERS=games"#,
            conf.display()
        );
        home.write(".bash_profile", format!("echo Welcome\nexport {exports}\n"));
        let settings = [
            format!("ListenAddress 127.0.0.1:{}", port()),
            format!("HostKey {dir}/host_key"),
            format!("AuthorizedKeysFile {dir}/key.pub"),
            format!("Banner {dir}/banner"),
            format!("SetEnv HOME={dir} PATH={dir}/bin TZ=Asia/Tokyo SQUEUE_STATES=RUNNING"),
            "PidFile none\nStrictModes no\nAuthenticationMethods publickey\nPermitUserRC no\n"
                .into(),
        ];
        home.write("sshd_config", settings.join("\n"));
        let mut node = Self { home, sshd: None };
        node.open();
        node
    }

    /// Starts taking connections.
    pub fn open(&mut self) {
        // sshd refuses to start without its empty privilege separation folder.
        fs::create_dir_all("/run/sshd").unwrap();
        let mut sshd = Running::start(
            self.home
                .command(which("sshd"), &["-D", "-e", "-f", "sshd_config"]),
        );
        sshd.says("Server listening on");
        self.sshd = Some(sshd);
    }

    /// Kills sshd and every connection.
    pub fn crash(&mut self) {
        let connections = self.connections();
        self.sshd = None;
        assert!(!connections.is_empty(), "nobody is connected");
        connections
            .into_iter()
            .for_each(|pid| kill_process(pid, Signal::KILL).unwrap());
    }

    /// The process that sshd forked for each connection.
    pub fn connections(&self) -> Vec<Pid> {
        let children = Ran::of(
            Command::new("pgrep").arg(format!("--parent={}", self.sshd.as_ref().unwrap().pid())),
        );
        children
            .stdout
            .lines()
            .filter_map(|pid| Pid::from_raw(pid.parse().unwrap()))
            .collect()
    }

    /// Makes `home` a laptop without Slurm, whose ssh config knows this node as `login1`.
    pub fn admit(&self, home: &mut Home) {
        let host_key = fs::read_to_string(self.home.path().join("host_key.pub")).unwrap();
        let known_hosts = home.write("known_hosts", format!("[127.0.0.1]:{} {host_key}", port()));
        let key = home.write("key", fs::read(self.home.path().join("key")).unwrap());
        let settings = [
            format!(
                "Host login1\nHostName 127.0.0.1\nPort {}\nUser root",
                port()
            ),
            format!(
                "IdentityFile {}\nUserKnownHostsFile {}",
                key.display(),
                known_hosts.display()
            ),
            // Common settings that get in the way of a command.
            "RequestTTY force\nRemoteCommand tmux attach\n".into(),
        ];
        let config = home.write("ssh_config", settings.join("\n"));
        // ssh finds its config through the user database, not through HOME.
        home.write(
            "ssh",
            format!(
                "#!/bin/sh\nexec {} -F {} \"$@\"\n",
                which("ssh").display(),
                config.display()
            ),
        );
        let prepare = "install -D ssh bin/ssh && chmod 600 key && chown --reference=. key";
        Ran::of(
            home.command(which("sh"), &["-c", prepare])
                .env("PATH", env::var("PATH").unwrap()),
        )
        .exits(0);
        home.variables
            .retain(|(name, _)| name != "PATH" && name != "SLURM_CONF");
        home.variables
            .push(("PATH".into(), format!("{}/bin", home.path().display())));
    }

    pub fn laptop(&self) -> Home {
        let mut home = Home::new();
        self.admit(&mut home);
        home
    }
}
