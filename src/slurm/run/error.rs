//! Why a command gave no output.

use std::time::Duration;

/// What Slurm says when it refuses a query. Its exit code is the same as for any other failure.
pub(super) const DENIED: &str = "Access/permission denied";

/// Each variant starts with the program's name.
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
    #[error("{0}: its output stops in the middle of a line")]
    CutShort(&'static str),
    #[error("{0}: {DENIED}")]
    Denied(&'static str),
    /// The host cannot start another command just now. With the cause.
    #[error("{0}: {1}")]
    NoRoom(&'static str, String),
    /// With the cause, in the words of the program or of the operating system.
    #[error("{0}: {1}")]
    Failed(&'static str, String),
}

/// The last thing that a program complained of on standard error.
pub(super) fn last_complaint(stderr: &[u8]) -> Option<String> {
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

/// `line` less `squeue: error: ` or `slurm_load_jobs: `, since the error names the program itself.
fn without_origin(line: &str) -> &str {
    let line = line.rsplit_once("error: ").map_or(line, |(_, cause)| cause);
    match line.split_once(": ") {
        Some((function, cause)) if function.starts_with("slurm_") => cause,
        _ => line,
    }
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
