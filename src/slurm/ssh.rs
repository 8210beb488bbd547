//! One shared ssh connection to a login node.
//!
//! The remote side is only ever asked to run `sh`, and gets its script on standard input, so the
//! quoting is the same whatever the user's login shell is.

use std::{
    collections::BTreeMap,
    process::Stdio,
    time::{Duration, Instant},
};

use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, Command},
};

use super::{
    Identity, RunError,
    child::{self, Finished},
    commands,
};
use crate::model::{Name, Viewer, Zone};

/// What precedes this line is a banner or a start-up file's chatter.
const MARK: &str = "@slurmfrag@";

/// What a person gets, beyond the timeout, to answer ssh's prompts.
const PROMPT_TIME: Duration = Duration::from_secs(300);
/// The rest after a refused login. Sites ban an address that fails a few times in ten minutes.
const REST_AFTER_REFUSAL: Duration = Duration::from_secs(600);

/// Prints the environments of a plain shell and a login shell, then who and where the user is.
const PROBE: &str = r#"echo; echo @slurmfrag@env; env
printf 'echo\necho @slurmfrag@login\nenv\necho @slurmfrag@other\nsh -c "command -v scontrol"\n' | "${SHELL:-sh}" -l 2>/dev/null
echo; command -v scontrol
echo @slurmfrag@who; id -un; id -Gn 2>/dev/null; date +%z; echo "${TZ:-$(readlink /etc/localtime)}"
echo @slurmfrag@end
"#;

pub struct Link {
    host: String,
    timeout: Duration,
    master: Option<Master>,
    refused: Option<Instant>,
}

struct Master {
    process: Child,
    /// The remote shell waits on this, so the connection ends when this process does, however.
    _stdin: ChildStdin,
    socket_dir: TempDir,
    remote: Remote,
}

struct Remote {
    identity: Identity,
    /// Shell commands that give a plain shell the login shell's view of Slurm.
    prelude: String,
    found_slurm: bool,
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

impl Link {
    pub fn new(host: &str, timeout: Duration) -> Self {
        Self {
            host: host.into(),
            timeout,
            master: None,
            refused: None,
        }
    }

    pub fn found_slurm(&self) -> bool {
        self.master
            .as_ref()
            .is_some_and(|master| master.remote.found_slurm)
    }

    fn ssh(&self, socket_dir: &TempDir, options: &[&str]) -> Command {
        let mut ssh = Command::new("ssh");
        ssh.args(["-T", "-x", "-S"])
            .arg(socket_dir.path().join("s"));
        for option in options.iter().chain(&[
            "ClearAllForwardings=yes",
            "RemoteCommand=none",
            "PermitLocalCommand=no",
        ]) {
            ssh.args(["-o", option]);
        }
        ssh.args(["--", &self.host, "sh"]);
        ssh
    }

    fn failure(&self, cause: impl std::fmt::Display) -> RunError {
        RunError::Failed("ssh", format!("{}: {cause}", self.host))
    }

    /// Connects unless connected. Without `may_prompt`, a login that needs a password fails.
    pub async fn connect(&mut self, may_prompt: bool) -> Result<Identity, RunError> {
        if let Some(master) = &mut self.master
            && matches!(master.process.try_wait(), Ok(None))
        {
            return Ok(master.remote.identity.clone());
        }
        self.master = None;
        if self
            .refused
            .is_none_or(|at| at.elapsed() > REST_AFTER_REFUSAL)
        {
            let (batch_mode, limit) = match may_prompt {
                true => ("BatchMode=no", self.timeout + PROMPT_TIME),
                false => ("BatchMode=yes", self.timeout),
            };
            let opened = tokio::time::timeout(limit, self.open(batch_mode)).await;
            match opened.map_err(|_| RunError::TimedOut("ssh", limit))? {
                Ok(master) => return Ok(self.master.insert(master).remote.identity.clone()),
                Err(error) if may_prompt || !error.to_string().contains("Permission denied") => {
                    return Err(error);
                }
                Err(_) => self.refused = Some(Instant::now()),
            }
        }
        Err(self.failure("the connection dropped; restart slurmfrag to log in again"))
    }

    async fn open(&self, batch_mode: &str) -> Result<Master, RunError> {
        // Not TMPDIR: a socket's path is limited to about a hundred bytes.
        let socket_dir = tempfile::Builder::new()
            .prefix("slurmfrag-")
            .tempdir_in("/tmp")
            .map_err(|error| self.failure(error))?;
        let connect_timeout = format!("ConnectTimeout={}", self.timeout.as_secs().max(1));
        let options = [
            "ControlMaster=yes",
            "ControlPersist=no",
            "Compression=yes",
            "ServerAliveInterval=15",
            batch_mode,
            &connect_timeout,
        ];
        let mut ssh = self.ssh(&socket_dir, &options);
        ssh.stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let mut process = ssh
            .spawn()
            .map_err(|error| self.failure(format!("cannot run ssh: {error}")))?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) = (
            process.stdin.take(),
            process.stdout.take(),
            process.stderr.take(),
        ) else {
            return Err(self.failure("no pipes to ssh"));
        };
        let complaints = tokio::spawn(child::drain(stderr));
        // If ssh has already given up, what it complained of says why.
        let _ = stdin.write_all(PROBE.as_bytes()).await;
        let (mut reader, mut reply) = (BufReader::new(stdout.take(4 << 20)), Vec::new());
        while !reply.ends_with(format!("{MARK}end\n").as_bytes()) {
            if reader.read_until(b'\n', &mut reply).await.unwrap_or(0) == 0 {
                let stderr = tokio::time::timeout(Duration::from_secs(1), complaints)
                    .await
                    .ok()
                    .and_then(Result::ok);
                let cause = child::last_complaint(&stderr.unwrap_or_default());
                return Err(self.failure(
                    cause.as_deref().map_or("the connection closed", |cause| {
                        cause.trim_start_matches("ssh: ")
                    }),
                ));
            }
        }
        let remote = Remote::read(&String::from_utf8_lossy(&reply))
            .ok_or_else(|| self.failure("its shell gave no user name"))?;
        Ok(Master {
            process,
            _stdin: stdin,
            socket_dir,
            remote,
        })
    }

    pub async fn run(
        &self,
        program: &str,
        command: &commands::Command,
    ) -> Result<Finished, RunError> {
        let master = self
            .master
            .as_ref()
            .ok_or_else(|| self.failure("not connected"))?;
        let words: Vec<String> = [program]
            .into_iter()
            .chain(command.arguments.iter().map(String::as_str))
            .map(quote)
            .collect();
        // When this end gives up, the input closes and the watcher kills the command.
        let script = format!(
            "{} echo; echo {MARK}; exec 3<&0; {} </dev/null & c=$!; {{ read x <&3; kill -9 $c; }} >/dev/null 2>&1 & w=$!; wait $c; s=$?; kill $w; exit $s\n",
            master.remote.prelude,
            words.join(" "),
        );
        // `ProxyCommand=false`: without the shared connection, fail rather than log in again.
        let ssh = self.ssh(
            &master.socket_dir,
            &["ControlMaster=no", "BatchMode=yes", "ProxyCommand=false"],
        );
        let mut finished = child::run(
            ssh,
            command.program,
            Some(&script),
            command.max_bytes,
            self.timeout,
            None,
        )
        .await?;
        let line = format!("\n{MARK}\n");
        match (
            memchr::memmem::find(&finished.stdout, line.as_bytes()),
            finished.code,
        ) {
            (Some(_), Some(127)) => Err(RunError::NotFound(command.program)),
            (Some(at), _) => {
                finished.stdout.drain(..at + line.len());
                Ok(finished)
            }
            (None, _) => {
                Err(self.failure(format!("the connection dropped ({})", finished.cause())))
            }
        }
    }
}

impl Remote {
    fn read(reply: &str) -> Option<Self> {
        let section = |name: &str| {
            reply
                .split(MARK)
                .find_map(|section| section.strip_prefix(name)?.strip_prefix('\n'))
                .unwrap_or_default()
        };
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
        };
        let variables = section("env")
            .lines()
            .chain(section("login").lines())
            .filter_map(|line| line.split_once('='));
        let mut variables: BTreeMap<&str, &str> =
            variables.filter(|(name, _)| is_name(name)).collect();
        variables.extend(commands::ENVIRONMENT);
        let setting = |(name, value): (&&str, &&str)| match *name {
            _ if commands::distorts_output(name) => Some(format!("unset {name};")),
            _ if name.starts_with("SLURM_") || matches!(*name, "PATH" | "LD_LIBRARY_PATH") => {
                Some(format!("export {name}={};", quote(value)))
            }
            _ => None,
        };

        let mut who = section("who").lines();
        let user = who.next().filter(|user| !user.is_empty())?.into();
        let groups = who
            .next()
            .map(|groups| groups.split_whitespace().map(Name::from).collect());
        let hhmm: i32 = who
            .next()
            .and_then(|offset| offset.parse().ok())
            .unwrap_or(0);
        let zone_name = variables.get("TZ").copied().or(who.next()).map(|name| {
            name.rsplit("zoneinfo/")
                .next()
                .unwrap_or(name)
                .trim_start_matches(':')
        });
        let zone = Zone::new(
            zone_name,
            (hhmm / 100)
                .saturating_mul(3600)
                .saturating_add(hhmm % 100 * 60),
        );
        Some(Self {
            identity: Identity {
                viewer: Viewer {
                    user,
                    groups,
                    ..Viewer::default()
                },
                zone,
            },
            prelude: variables.iter().filter_map(setting).collect(),
            found_slurm: section("other").contains("scontrol"),
        })
    }
}
