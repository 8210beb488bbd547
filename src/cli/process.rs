//! The life of the process: its arguments, its runtime, its signals and its exit code.

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
    time::Duration,
};

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};

use super::{Args, Failure, Outcome, args::Command, dispatch, fit_words};
use crate::source::await_blocking_work;

/// How long a file that is being written gets to finish, after a command that may be logging.
const GRACE_FOR_LOGGING: Duration = Duration::from_millis(500);
const GRACE_OTHERWISE: Duration = Duration::from_millis(50);

enum Ending {
    Finished(Outcome),
    Signalled(SignalKind),
}

/// Runs the program and gives its exit code. It fails only where the process cannot be set up.
pub fn main(words: Vec<OsString>) -> io::Result<u8> {
    let args = match Args::try_parse_from(fit_words::set_apart(words)) {
        Ok(args) => args,
        Err(error) => {
            let _ = error.print();
            return Ok(if error.use_stderr() { 2 } else { 0 });
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let has_screen = opens_screen(&args);
    let runs_until_stopped =
        has_screen || args.log || matches!(args.command, Some(Command::Serve(_)));
    let ending = runtime.block_on(run_until_signal(args, has_screen))?;
    // This kills any Slurm command that still runs.
    drop(runtime);
    await_blocking_work(if runs_until_stopped {
        GRACE_FOR_LOGGING
    } else {
        GRACE_OTHERWISE
    });
    match ending {
        Ending::Finished(outcome) => Ok(outcome.unwrap_or_else(Failure::report)),
        Ending::Signalled(_) if runs_until_stopped => Ok(0),
        Ending::Signalled(signal) => {
            // A shell's loop stops only if the process dies of the signal.
            signal_hook::low_level::emulate_default_handler(signal.as_raw_value())?;
            Ok(0)
        }
    }
}

async fn run_until_signal(args: Args, has_screen: bool) -> io::Result<Ending> {
    // SIGHUP is left alone here, so that nohup keeps its meaning.
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    // Once SIGXFSZ is caught, a write past `ulimit -f` fails like one to a full disk.
    drop(signal(SignalKind::from_raw(signal_hook::consts::SIGXFSZ))?);
    Ok(tokio::select! {
        outcome = dispatch::run(args, has_screen) => Ending::Finished(outcome),
        _ = interrupt.recv() => Ending::Signalled(SignalKind::interrupt()),
        _ = terminate.recv() => Ending::Signalled(SignalKind::terminate()),
    })
}

fn opens_screen(args: &Args) -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    let has_a_screen = matches!(args.command, None | Some(Command::Replay(_)));
    let wants_other_output = args.once || args.log || args.global.json;
    io::stdout().is_terminal() && !is_dumb && has_a_screen && !wants_other_output
}
