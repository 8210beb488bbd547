//! One child process: bounded in time and output, and never left behind.

use std::{io, process::Stdio, time::Duration};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    net::unix::pipe,
    process::{Child, ChildStdout, Command},
};

use super::error::{RunError, last_complaint};

const STDERR_KEPT: u64 = 16 << 10;
/// The most that is read at once. It is parsed on the event loop, which handles no key press meanwhile.
/// Slurm prints 4 KiB at a time, so after a shorter read the pipe is left to fill.
const MAX_READ_BYTES: usize = 32 << 10;
/// glibc maps a block above 32 MiB by itself and gives it back when freed; a smaller one would stay in
/// the heap between polls. Only the pages written to take memory.
pub const MAPPED_BYTES: usize = 33 << 20;

/// Takes what it can use off the front of the output while the command still prints.
pub type Consumer<'a> = &'a mut (dyn FnMut(&mut Vec<u8>) + Send);

/// What a child process is allowed.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// What errors call the process.
    pub program: &'static str,
    pub max_bytes: usize,
    pub timeout: Duration,
}

impl Bounds {
    fn failure(&self, error: &io::Error) -> RunError {
        RunError::Failed(self.program, error.to_string())
    }
}

pub struct Finished {
    /// `None` when a signal ended the process.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    /// The last thing that the process complained of, else how it ended.
    pub fn cause(&self) -> String {
        match (last_complaint(&self.stderr), self.code) {
            (Some(complaint), _) => complaint,
            (None, Some(code)) => format!("it exited with status {code}"),
            (None, None) => "it was killed before it finished".into(),
        }
    }
}

/// Kills the child and whatever it started, unless the child has been waited for.
struct ProcessGroup(Child);

impl ProcessGroup {
    fn kill(&self) {
        if let Some(id) = self.0.id()
            && let Some(leader) = Pid::from_raw(id.cast_signed())
        {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Runs `command` in a process group of its own. Any `input` is written to it, and its standard
/// input stays open until it ends.
pub async fn run(
    mut command: Command,
    input: Option<&str>,
    bounds: Bounds,
    consume: Consumer<'_>,
) -> Result<Finished, RunError> {
    command
        .stdin(input.map_or_else(Stdio::null, |_| Stdio::piped()))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .kill_on_drop(true);
    let mut group = match command.spawn() {
        Ok(child) => ProcessGroup(child),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Err(RunError::NotFound(bounds.program));
        }
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            let cause =
                "it cannot be started, since you are at your limit on processes (ulimit -u)";
            return Err(RunError::NoRoom(bounds.program, cause.into()));
        }
        Err(error) => return Err(bounds.failure(&error)),
    };
    let work = communicate(&mut group.0, input, bounds, consume);
    let outcome = tokio::time::timeout(bounds.timeout, work)
        .await
        .unwrap_or(Err(RunError::TimedOut(bounds.program, bounds.timeout)));
    if outcome.is_err() {
        group.kill();
        // A process stuck on NFS cannot die yet; the runtime reaps it when it does.
        let _ = tokio::time::timeout(Duration::from_secs(1), group.0.wait()).await;
    }
    outcome
}

/// Writes the input, reads both outputs to their ends, and waits for the process.
async fn communicate(
    child: &mut Child,
    input: Option<&str>,
    bounds: Bounds,
    consume: Consumer<'_>,
) -> Result<Finished, RunError> {
    let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
        return Err(bounds.failure(&io::ErrorKind::BrokenPipe.into()));
    };
    // A roomier pipe means fewer wake-ups for a long list. The default works too.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&stdout, 256 << 10);

    // Taken out of `child`, since `wait` would close it.
    let mut stdin = child.stdin.take();
    if let (Some(stdin), Some(input)) = (&mut stdin, input) {
        // If the process has already ended, its status says why.
        let _ = stdin.write_all(input.as_bytes()).await;
    }
    let read_stdout = read_bounded(stdout, bounds, consume);
    let read_stderr = async { Ok(drain(stderr).await) };
    let (stdout, stderr) = tokio::try_join!(read_stdout, read_stderr)?;
    let status = child.wait().await.map_err(|error| bounds.failure(&error))?;
    Ok(Finished {
        code: status.code(),
        stdout,
        stderr,
    })
}

/// Keeps the start of a stream and reads the rest away, so that its writer never blocks.
pub async fn drain(mut stream: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut kept = Vec::new();
    let _ = (&mut stream).take(STDERR_KEPT).read_to_end(&mut kept).await;
    let _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
    kept
}

/// Reads `stdout` to its end, and returns what `consume` has left of it.
async fn read_bounded(
    stdout: ChildStdout,
    bounds: Bounds,
    consume: Consumer<'_>,
) -> Result<Vec<u8>, RunError> {
    let failure = |error| bounds.failure(&error);
    let stream = stdout
        .into_owned_fd()
        .and_then(pipe::Receiver::from_owned_fd);
    let mut stream = stream.map_err(failure)?;
    let mut bytes = Vec::new();
    let may_be_large = bounds.max_bytes > MAPPED_BYTES;
    let _ = bytes.try_reserve(if may_be_large {
        MAPPED_BYTES
    } else {
        MAX_READ_BYTES
    });
    let mut total = 0;
    loop {
        let mut piece = (&mut stream).take(MAX_READ_BYTES as u64);
        let length = piece.read_buf(&mut bytes).await.map_err(failure)?;
        total += length;
        if total >= bounds.max_bytes {
            return Err(RunError::Flooded(bounds.program, bounds.max_bytes >> 20));
        }
        if length == 0 {
            return Ok(bytes);
        }
        // Consuming is done on the event loop, so a flood gets only so much of it.
        if total < MAPPED_BYTES {
            consume(&mut bytes);
        }
        if length < MAX_READ_BYTES && (MAX_READ_BYTES..MAPPED_BYTES).contains(&total) {
            stream = let_fill(stream).await.map_err(failure)?;
        } else {
            tokio::task::yield_now().await;
        }
    }
}

/// Waits a moment for more output. Meanwhile the runtime does not watch the pipe, since every write
/// to it would wake the runtime.
async fn let_fill(stream: pipe::Receiver) -> io::Result<pipe::Receiver> {
    let unwatched = stream.into_nonblocking_fd()?;
    tokio::time::sleep(Duration::from_micros(500)).await;
    pipe::Receiver::from_owned_fd(unwatched)
}
