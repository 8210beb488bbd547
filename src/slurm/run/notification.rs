//! Runs the user's own command when something has happened to one of their jobs.

use std::{process::Stdio, time::Duration};

use tokio::process::Command;

use super::error::RunError;

const KEY: &str = "notify_command";
const TIMEOUT: Duration = Duration::from_secs(30);

/// Runs `command`, a program and its arguments, on this host and without a shell. The job's
/// details reach it only as `variables` in its environment.
pub async fn run_notification(
    command: &[String],
    variables: &[(&str, String)],
) -> Result<(), RunError> {
    let Some((program, arguments)) = command.split_first() else {
        return Ok(());
    };
    let failure = |cause: String| RunError::Failed(KEY, format!("{program}: {cause}"));
    let mut command = Command::new(program);
    command
        .args(arguments)
        .envs(variables.iter().map(|(name, value)| (name, value)))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .kill_on_drop(true);
    match tokio::time::timeout(TIMEOUT, command.status()).await {
        Ok(Ok(status)) if status.success() => Ok(()),
        Ok(Ok(status)) => Err(failure(format!("it ended with {status}"))),
        Ok(Err(error)) => Err(failure(error.to_string())),
        Err(_) => Err(RunError::TimedOut(KEY, TIMEOUT)),
    }
}
