//! A real sshd on loopback, as awkward as a site's: it prints banners, its time zone is Tokyo's,
//! and only its login shell can find Slurm.

use std::{env, fs, os::unix::fs::symlink, path::PathBuf, process::Command};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{
    Home, Ran,
    lab::{Lab, first_port},
    running::Running,
    wait_until,
};

/// A lab's login node, which `slurmfrag --ssh login1` reaches from a laptop.
pub struct LoginNode {
    /// Root's home on the node, which also holds the keys and sshd's config.
    home: Home,
    sshd: Option<Running>,
}

fn port() -> u16 {
    first_port() + 4
}

/// Where `program` is on the tester's PATH.
fn which(program: &str) -> PathBuf {
    for dir in env::split_paths(&env::var_os("PATH").unwrap()) {
        let path = dir.join(program);
        if path.is_file() {
            return path;
        }
    }
    panic!("{program} is not on PATH");
}

fn generate_key(lab: &Lab, home: &Home, name: &str, passphrase: &str) {
    let file = home.path().join(name);
    let keygen = ["ssh-keygen", "-q", "-t", "ed25519"];
    let options = ["-N", passphrase, "-f", file.to_str().unwrap()];
    lab.slurm(&[keygen, options].concat());
}

/// Gives the node's shell a few tools and noisy startup files. Only a login shell finds Slurm.
fn set_up_shell(lab: &Lab, home: &Home) {
    let bin = home.path().join("bin");
    fs::create_dir(&bin).unwrap();
    for tool in ["sh", "env", "id", "date", "readlink"] {
        symlink(which(tool), bin.join(tool)).unwrap();
    }
    // This folder's name survives only careful quoting.
    let slurm_bin = home.path().join("slurm's $bin");
    symlink(which("scontrol").parent().unwrap(), slurm_bin).unwrap();

    home.write(".bashrc", "printf 'NodeName=fake CPUTot=1\\nquota: 93%%'\n");
    let exports = format!(
        r#"PATH="$HOME/slurm's \$bin:$PATH" SLURM_CONF={} SQUEUE_USERS=games"#,
        lab.path().join("slurm.conf").display()
    );
    home.write(".bash_profile", format!("echo Welcome\nexport {exports}\n"));
}

fn write_sshd_config(home: &Home) {
    let dir = home.path().display();
    let port = port();
    home.write("banner", "Authorised users only. error: NodeName=fake\n");
    let config = format!(
        "ListenAddress 127.0.0.1:{port}\n\
         HostKey {dir}/host_key\n\
         AuthorizedKeysFile {dir}/key.pub\n\
         Banner {dir}/banner\n\
         SetEnv HOME={dir} PATH={dir}/bin TZ=Asia/Tokyo SQUEUE_STATES=RUNNING\n\
         PidFile none\n\
         StrictModes no\n\
         AuthenticationMethods publickey\n\
         PermitUserRC no\n"
    );
    home.write("sshd_config", config);
}

impl LoginNode {
    /// Starts the node. Root logs in with a key that has this `passphrase`, which may be empty.
    pub fn up(lab: &Lab, passphrase: &str) -> Self {
        let home = Home::new();
        generate_key(lab, &home, "host_key", "");
        generate_key(lab, &home, "key", passphrase);
        set_up_shell(lab, &home);
        write_sshd_config(&home);
        let mut node = Self { home, sshd: None };
        node.open();
        node
    }

    /// Starts sshd, and waits until it takes connections.
    pub fn open(&mut self) {
        // sshd refuses to start without its empty privilege separation folder.
        fs::create_dir_all("/run/sshd").unwrap();
        let arguments = ["-D", "-e", "-f", "sshd_config"];
        let mut sshd = Running::start(self.home.command(which("sshd"), &arguments));
        sshd.says("Server listening on");
        self.sshd = Some(sshd);
    }

    /// Restarts sshd with a `MaxSessions` of `sessions`.
    pub fn limit_sessions(&mut self, sessions: u32) {
        self.sshd = None;
        write_sshd_config(&self.home);
        let config = fs::read_to_string(self.home.path().join("sshd_config")).unwrap();
        self.home
            .write("sshd_config", format!("{config}MaxSessions {sessions}\n"));
        self.open();
    }

    /// Kills sshd and every connection. Fails if nobody is connected.
    pub fn crash(&mut self) {
        let connections = self.connections();
        self.sshd = None;
        assert!(!connections.is_empty(), "nobody is connected");
        for pid in connections {
            kill_process(pid, Signal::KILL).unwrap();
        }
    }

    /// The process that sshd forked for each connection.
    pub fn connections(&self) -> Vec<Pid> {
        let sshd = self.sshd.as_ref().unwrap().pid();
        let children = Ran::of(Command::new("pgrep").arg(format!("--parent={sshd}")));
        children
            .stdout
            .lines()
            .filter_map(|pid| Pid::from_raw(pid.parse().unwrap()))
            .collect()
    }

    /// Waits until the last connection has closed.
    #[track_caller]
    pub fn await_no_connections(&self) {
        wait_until("the connection to close", || self.connections().is_empty());
    }

    /// Turns `home` into a laptop without Slurm, whose ssh config knows this node as `login1`.
    pub fn admit(&self, home: &mut Home) {
        let config = self.write_ssh_config(home);
        // ssh finds its config through the user database and not through HOME, so a wrapper names it.
        let wrapper = format!(
            "#!/bin/sh\nexec {} -F {} \"$@\"\n",
            which("ssh").display(),
            config.display()
        );
        home.write("ssh", wrapper);
        let script = "install -D ssh bin/ssh && chmod 600 key && chown --reference=. key";
        let mut install = home.command(which("sh"), &["-c", script]);
        Ran::of(install.env("PATH", env::var("PATH").unwrap())).exits(0);

        let bin = format!("{}/bin", home.path().display());
        home.variables
            .retain(|(name, _)| name != "PATH" && name != "SLURM_CONF");
        home.variables.push(("PATH".into(), bin));
    }

    /// Gives `laptop` the keys and an ssh config for this node. Returns the config's path.
    fn write_ssh_config(&self, laptop: &Home) -> PathBuf {
        let port = port();
        let host_key = fs::read_to_string(self.home.path().join("host_key.pub")).unwrap();
        let known_hosts = laptop.write("known_hosts", format!("[127.0.0.1]:{port} {host_key}"));
        let key = laptop.write("key", fs::read(self.home.path().join("key")).unwrap());
        // RequestTTY and RemoteCommand are common settings that get in the way of a command.
        let config = format!(
            "Host login1\n\
             HostName 127.0.0.1\n\
             Port {port}\n\
             User root\n\
             IdentityFile {}\n\
             UserKnownHostsFile {}\n\
             RequestTTY force\n\
             RemoteCommand tmux attach\n",
            key.display(),
            known_hosts.display()
        );
        laptop.write("ssh_config", config)
    }

    /// A new home without Slurm, whose ssh config knows this node as `login1`.
    pub fn laptop(&self) -> Home {
        let mut home = Home::new();
        self.admit(&mut home);
        home
    }
}
