//! One shared ssh connection to a login node.

use std::{
    fs::Permissions,
    io,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::Stdio,
    sync::Arc,
    time::{Duration, Instant},
};

use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
    process::{Child, ChildStdin, ChildStdout, Command},
    time::timeout,
};

use super::{
    child::{self, Bounds, Finished},
    error::{RunError, last_complaint},
    login_shell::{self, LoginShell, PROBE, PROBE_END},
};

/// What a person gets, beyond the timeout, to answer ssh's prompts.
const PROMPT_TIME: Duration = Duration::from_secs(300);
/// The rest after a refused login. Sites ban an address that fails a few times in ten minutes.
const REST_AFTER_REFUSAL: Duration = Duration::from_secs(600);
const MAX_PROBE_BYTES: u64 = 4 << 20;
/// A shell's exit code for a program that it cannot find.
const NOT_FOUND: i32 = 127;

#[derive(Debug, thiserror::Error)]
enum SshError {
    #[error("{0}")]
    SocketFolder(io::Error),
    #[error("cannot run ssh: {0}")]
    CannotRun(io::Error),
    /// The login node did not accept the user's key or password.
    #[error("{0}")]
    LoginRefused(String),
    #[error("{0}")]
    Closed(String),
    #[error("its shell gave no user name")]
    NoUser,
    #[error("the connection dropped ({0})")]
    Dropped(String),
    #[error("the connection dropped; restart slurmfrag to log in again")]
    NeedsLogin,
}

impl SshError {
    /// Why ssh ended before the shell had answered. ssh exits with 255 whatever the cause, so only
    /// its words tell a refused login apart.
    fn from_stderr(stderr: &[u8]) -> Self {
        let Some(complaint) = last_complaint(stderr) else {
            return Self::Closed("the connection closed".into());
        };
        let cause = complaint.trim_start_matches("ssh: ").to_owned();
        if cause.contains("Permission denied") {
            Self::LoginRefused(cause)
        } else {
            Self::Closed(cause)
        }
    }

    fn at(&self, host: &str) -> RunError {
        RunError::Failed("ssh", format!("{host}: {self}"))
    }
}

/// Whether ssh may ask the user for a password.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompts {
    Allowed,
    Forbidden,
}

/// Keeps a connection to `host` open.
pub struct Link {
    host: String,
    timeout: Duration,
    master: Option<Master>,
    refused_at: Option<Instant>,
}

/// The ssh process that holds the connection.
struct Master {
    process: Child,
    /// The remote shell waits on this, so the connection ends when slurmfrag does, however it ends.
    _stdin: ChildStdin,
    connection: Arc<Connection>,
}

/// What it takes to run a command over the open connection.
pub struct Connection {
    host: String,
    socket_dir: TempDir,
    pub shell: LoginShell,
}

fn socket_path(socket_dir: &TempDir) -> PathBuf {
    socket_dir.path().join("s")
}

fn ssh_command(host: &str, socket_dir: &TempDir, options: &[&str]) -> Command {
    let always = [
        "ClearAllForwardings=yes",
        "RemoteCommand=none",
        "PermitLocalCommand=no",
    ];
    let mut ssh = Command::new("ssh");
    ssh.args(["-T", "-x", "-S"]);
    ssh.arg(socket_path(socket_dir));
    for option in options.iter().chain(&always) {
        ssh.args(["-o", option]);
    }
    ssh.args(["--", host, "sh"]);
    ssh
}

impl Link {
    pub fn new(host: &str, timeout: Duration) -> Self {
        Self {
            host: host.into(),
            timeout,
            master: None,
            refused_at: None,
        }
    }

    /// The open connection, or a new one if there is none.
    pub async fn connect(&mut self, prompts: Prompts) -> Result<Arc<Connection>, RunError> {
        if let Some(master) = &mut self.master
            && matches!(master.process.try_wait(), Ok(None))
        {
            return Ok(master.connection.clone());
        }
        self.master = None;
        if self
            .refused_at
            .is_some_and(|at| at.elapsed() <= REST_AFTER_REFUSAL)
        {
            return Err(SshError::NeedsLogin.at(&self.host));
        }
        let limit = match prompts {
            Prompts::Allowed => self.timeout + PROMPT_TIME,
            Prompts::Forbidden => self.timeout,
        };
        let Ok(opened) = timeout(limit, self.open(prompts)).await else {
            return Err(RunError::TimedOut("ssh", limit));
        };
        tracing::debug!(host = ?self.host, error = ?opened.as_ref().err(), "ssh login");
        match opened {
            Ok(master) => Ok(self.master.insert(master).connection.clone()),
            Err(SshError::LoginRefused(_)) if prompts == Prompts::Forbidden => {
                self.refused_at = Some(Instant::now());
                Err(SshError::NeedsLogin.at(&self.host))
            }
            Err(error) => Err(error.at(&self.host)),
        }
    }

    async fn open(&self, prompts: Prompts) -> Result<Master, SshError> {
        // Not in TMPDIR: a socket's path is limited to about a hundred bytes.
        let socket_dir = tempfile::Builder::new()
            .prefix("slurmfrag-")
            // Whoever can reach the socket can run commands as the user.
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in("/tmp")
            .map_err(SshError::SocketFolder)?;
        let mut process = self.spawn_master(&socket_dir, prompts)?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) = (
            process.stdin.take(),
            process.stdout.take(),
            process.stderr.take(),
        ) else {
            return Err(SshError::CannotRun(io::ErrorKind::BrokenPipe.into()));
        };
        let complaints = tokio::spawn(child::drain(stderr));
        // If ssh has already given up, what it complained of says why.
        let _ = stdin.write_all(PROBE.as_bytes()).await;
        let Some(reply) = read_probe_reply(stdout).await else {
            let stderr = match timeout(Duration::from_secs(1), complaints).await {
                Ok(Ok(stderr)) => stderr,
                _ => Vec::new(),
            };
            return Err(SshError::from_stderr(&stderr));
        };
        let connection = Connection {
            host: self.host.clone(),
            socket_dir,
            shell: LoginShell::from_probe(&reply).ok_or(SshError::NoUser)?,
        };
        Ok(Master {
            process,
            _stdin: stdin,
            connection: Arc::new(connection),
        })
    }

    fn spawn_master(&self, socket_dir: &TempDir, prompts: Prompts) -> Result<Child, SshError> {
        let batch_mode = match prompts {
            Prompts::Allowed => "BatchMode=no",
            Prompts::Forbidden => "BatchMode=yes",
        };
        let connect_timeout = format!("ConnectTimeout={}", self.timeout.as_secs().max(1));
        let options = [
            "ControlMaster=yes",
            "ControlPersist=no",
            "Compression=yes",
            "ServerAliveInterval=15",
            batch_mode,
            &connect_timeout,
        ];
        ssh_command(&self.host, socket_dir, &options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(SshError::CannotRun)
    }
}

/// `None` if the connection closed before the reply was whole.
async fn read_probe_reply(stdout: ChildStdout) -> Option<String> {
    let mut reader = BufReader::new(stdout.take(MAX_PROBE_BYTES));
    let mut reply = Vec::new();
    while !reply.ends_with(PROBE_END.as_bytes()) {
        if reader.read_until(b'\n', &mut reply).await.ok()? == 0 {
            return None;
        }
    }
    Some(String::from_utf8_lossy(&reply).into_owned())
}

impl Connection {
    /// Runs the program at `path` on the login node.
    pub async fn run(
        &self,
        path: &str,
        arguments: &[String],
        bounds: Bounds,
    ) -> Result<Finished, RunError> {
        // `ProxyCommand=false`: without the shared connection, fail rather than log in again.
        let options = ["ControlMaster=no", "BatchMode=yes", "ProxyCommand=false"];
        let ssh = ssh_command(&self.host, &self.socket_dir, &options);
        let script = self.shell.script(path, arguments);
        let mut finished = child::run(ssh, Some(&script), bounds, &mut |_| {}).await?;
        let Some(start) = login_shell::output_start(&finished.stdout) else {
            return Err(self.why_nothing_ran(&finished).await);
        };
        if finished.code == Some(NOT_FOUND) {
            return Err(RunError::NotFound(bounds.program));
        }
        finished.stdout.drain(..start);
        Ok(finished)
    }

    /// If the shared connection is still there, the login node has refused another session on it.
    async fn why_nothing_ran(&self, finished: &Finished) -> RunError {
        if UnixStream::connect(socket_path(&self.socket_dir))
            .await
            .is_err()
        {
            return SshError::Dropped(finished.cause()).at(&self.host);
        }
        let host = &self.host;
        let cause = format!(
            "{host}: it refuses a second session on one connection; its sshd needs a MaxSessions of 2 or more"
        );
        RunError::NoRoom("ssh", cause)
    }
}
