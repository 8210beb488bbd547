//! One child process: bounded in time and output, and never left behind.

use std::{io, process::Stdio, time::Duration};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
};

const STDERR_KEPT: u64 = 16 << 10;
/// Slurm prints 4 KiB at a time. After a read below this the pipe is left to fill, to spare wake-ups.
const SMALL_READ: usize = 32 << 10;
/// glibc maps a block above 32 MiB by itself and gives it back when freed; a smaller one would stay in
/// the heap between polls. Only the pages written to take memory.
pub(super) const MAPPED: usize = 33 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    #[error(
        "`{0}` was not found. Load Slurm's module, set slurm_bin_dir in the config or use --ssh HOST; to look around without Slurm, try --demo"
    )]
    NotFound(&'static str),
    #[error("{0} gave no answer within {1:?}")]
    TimedOut(&'static str, Duration),
    #[error("{0} printed more than {1} MiB and was stopped")]
    Flooded(&'static str, usize),
    #[error("{0}: {1}")]
    Failed(&'static str, String),
}

/// Kills the child and whatever it started, unless it has been waited for.
struct Group(Child);

impl Group {
    fn kill(&self) {
        if let Some(pid) = self
            .0
            .id()
            .and_then(|id| Pid::from_raw(id.try_into().ok()?))
        {
            let _ = kill_process_group(pid, Signal::KILL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Finished {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    /// The last thing it complained of, else how it ended.
    pub fn cause(&self) -> String {
        let otherwise = || {
            self.code
                .map_or("it was killed before it finished".into(), |code| {
                    format!("it exited with status {code}")
                })
        };
        last_complaint(&self.stderr).unwrap_or_else(otherwise)
    }
}

pub fn last_complaint(stderr: &[u8]) -> Option<String> {
    let stderr = String::from_utf8_lossy(stderr);
    // Older releases grumble about the fields of newer ones on every call.
    let mut lines = stderr
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.contains("Invalid job format specification"));
    let last = lines.next_back()?;
    // A fatal line sums up, and the error before it has the particulars.
    let cause = match (last.split_once("fatal: "), lines.next_back()) {
        (Some((_, summary)), Some(error)) => format!("{summary}: {}", without_origin(error)),
        (Some((_, summary)), None) => summary.into(),
        (None, _) => without_origin(last).into(),
    };
    Some(cause.chars().take(240).collect())
}

/// Less `squeue: error: ` or `slurm_load_jobs: `, since the caller names the command itself.
fn without_origin(line: &str) -> &str {
    let line = line.rsplit_once("error: ").map_or(line, |(_, cause)| cause);
    line.split_once(": ")
        .filter(|(call, _)| call.starts_with("slurm_"))
        .map_or(line, |(_, cause)| cause)
}

/// Keeps the start of a stream and reads the rest away, so that its writer never blocks.
pub async fn drain(mut stream: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut kept = Vec::new();
    let _ = (&mut stream).take(STDERR_KEPT).read_to_end(&mut kept).await;
    let _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
    kept
}

/// Takes what it can use off the front of the output while the command still prints.
pub type Consumer<'a> = Option<&'a mut (dyn FnMut(&mut Vec<u8>) + Send)>;

/// What `consume` has left of `stream`, or `None` if the stream has `max_bytes` or more.
async fn read_bounded(
    stream: impl AsyncRead + Unpin,
    max_bytes: usize,
    mut consume: Consumer<'_>,
) -> io::Result<Option<Vec<u8>>> {
    let (mut stream, mut bytes, mut total) = (stream.take(max_bytes as u64), Vec::new(), 0);
    let _ = bytes.try_reserve(if max_bytes > MAPPED {
        MAPPED
    } else {
        SMALL_READ
    });
    loop {
        let length = stream.read_buf(&mut bytes).await?;
        total += length;
        if length == 0 {
            return Ok((total < max_bytes).then_some(bytes));
        }
        // Consuming is done on the event loop, so a flood gets only so much of it.
        if let Some(consume) = consume.as_mut().filter(|_| total < MAPPED) {
            consume(&mut bytes);
        }
        match length < SMALL_READ && (SMALL_READ..MAPPED).contains(&total) {
            true => tokio::time::sleep(Duration::from_micros(500)).await,
            false => tokio::task::yield_now().await,
        }
    }
}

/// Runs `command` in a process group of its own. Any `input` is written to it, and its standard
/// input stays open until it ends.
pub async fn run(
    mut command: Command,
    program: &'static str,
    input: Option<&str>,
    max_bytes: usize,
    timeout: Duration,
    consume: Consumer<'_>,
) -> Result<Finished, RunError> {
    let failed = |error: io::Error| RunError::Failed(program, error.to_string());
    command.stdin(if input.is_some() {
        Stdio::piped()
    } else {
        Stdio::null()
    });
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .kill_on_drop(true);
    let mut group = Group(command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => RunError::NotFound(program),
        _ => failed(error),
    })?);
    let (mut stdin, stdout, stderr) = (
        group.0.stdin.take(),
        group.0.stdout.take(),
        group.0.stderr.take(),
    );
    let (stdout, stderr) = stdout
        .zip(stderr)
        .ok_or_else(|| failed(io::ErrorKind::BrokenPipe.into()))?;
    // A roomier pipe means fewer wake-ups for a long list. The default works too.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&stdout, 256 << 10);

    let work = async {
        if let Some((stdin, input)) = stdin.as_mut().zip(input) {
            // If it has already ended, its status says why.
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        let read = async {
            let bytes = read_bounded(stdout, max_bytes, consume)
                .await
                .map_err(failed)?;
            bytes.ok_or(RunError::Flooded(program, max_bytes >> 20))
        };
        let (stdout, stderr) = tokio::try_join!(read, async { Ok(drain(stderr).await) })?;
        Ok(Finished {
            code: group.0.wait().await.map_err(failed)?.code(),
            stdout,
            stderr,
        })
    };
    let outcome = tokio::time::timeout(timeout, work)
        .await
        .unwrap_or(Err(RunError::TimedOut(program, timeout)));
    if outcome.is_err() {
        group.kill();
        // A process stuck on NFS cannot die yet; the runtime reaps it when it does.
        let _ = tokio::time::timeout(Duration::from_secs(1), group.0.wait()).await;
    }
    outcome
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_complaint_keeps_the_cause_and_drops_who_made_it() {
        for (stderr, cause) in [
            (
                "slurm_load_node error: Access/permission denied\n",
                "Access/permission denied",
            ),
            (
                "slurm_get_statistics: Socket timed out\n\n",
                "Socket timed out",
            ),
            ("scontrol: fatal: No config\n", "No config"),
            (
                "scontrol: error: No cluster 'x'\nscontrol: fatal: Gave up\n",
                "Gave up: No cluster 'x'",
            ),
        ] {
            assert_eq!(super::last_complaint(stderr.as_bytes()).unwrap(), cause);
        }
    }
}
