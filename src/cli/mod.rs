//! The command line: its arguments, a file for each command, and the only wiring.

mod args;
mod capture;
mod context;
mod dashboard;
mod debug_log;
mod failure;
mod fit;
mod fit_json;
mod fit_words;
mod free;
mod history;
mod jobs;
mod log;
mod manual;
mod metrics;
mod output;
mod overview;
mod sched;
mod serve;
mod why;

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
};

pub use args::Args;
use args::Command;
use clap::Parser;
use context::Context;
use failure::{Failure, Outcome};
use tokio::signal::unix::{SignalKind, signal};

/// Parsing runs side by side with itself and with a write. Login nodes limit each user's threads.
const BLOCKING_THREADS: usize = 3;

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
        .max_blocking_threads(BLOCKING_THREADS)
        .build()?;
    let has_screen = opens_screen(&args);
    let runs_until_stopped =
        has_screen || args.log || matches!(args.command, Some(Command::Serve(_)));
    let ended = runtime.block_on(async {
        // SIGHUP is left alone here, so that nohup keeps its meaning.
        let (mut interrupt, mut terminate) = (
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        );
        // Once this is caught, a write past `ulimit -f` fails like one to a full disk instead of killing us.
        drop(signal(SignalKind::from_raw(signal_hook::consts::SIGXFSZ))?);
        io::Result::Ok(tokio::select! {
            outcome = run(args, has_screen) => Ok(outcome),
            _ = interrupt.recv() => Err(SignalKind::interrupt()),
            _ = terminate.recv() => Err(SignalKind::terminate()),
        })
    })?;
    // This kills any Slurm command that still runs. A file being written gets a moment to finish.
    runtime.shutdown_timeout(std::time::Duration::from_millis(if runs_until_stopped {
        500
    } else {
        50
    }));
    Ok(match ended {
        Ok(outcome) => outcome.unwrap_or_else(Failure::report),
        Err(_) if runs_until_stopped => 0,
        // Dying of the signal is what stops a shell's loop.
        Err(signal) => {
            signal_hook::low_level::emulate_default_handler(signal.as_raw_value()).map(|()| 0)?
        }
    })
}

fn opens_screen(args: &Args) -> bool {
    let is_capable =
        io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    is_capable
        && matches!(args.command, None | Some(Command::Replay(_)))
        && !(args.once || args.log || args.global.json)
}

async fn run(mut args: Args, has_screen: bool) -> Outcome {
    let command = args.command.take();
    match &command {
        Some(Command::Completions { shell }) => return manual::completions(*shell),
        Some(Command::Man) => return manual::man(),
        Some(command) => args.check_fits(command)?,
        None => {}
    }
    if let Some(path) = &args.global.debug_log
        && let Err(error) = debug_log::start(path)
    {
        let path = path.display();
        return Err(Failure::usage(format!(
            "cannot write the debug log {path}: {error}"
        )));
    }
    let context = Context::new(&args, command.as_ref())?;
    let partition = args.partition.take();

    match command {
        None if args.log => log::run(context, partition).await,
        None if has_screen => dashboard::live(context, partition).await,
        None => overview::run(context, partition).await,
        Some(Command::Free { partition: own }) => {
            free::run(context, own.into_iter().chain(partition).collect()).await
        }
        Some(Command::Jobs(jobs)) => jobs::run(context, jobs, partition).await,
        Some(Command::Fit(fit)) => fit::run(context, fit, partition).await,
        Some(Command::Why { job }) => why::run(context, job).await,
        Some(Command::Sched { graphite }) => sched::run(context, graphite).await,
        Some(Command::Metrics { output, series }) => metrics::run(context, output, series).await,
        Some(Command::Serve(serve)) => serve::run(context, serve).await,
        Some(Command::History { range, csv }) => {
            history::run(context, range.or_in(partition), csv).await
        }
        Some(Command::Replay(range)) if has_screen => {
            dashboard::replay(context, range.or_in(partition)).await
        }
        Some(Command::Replay(_)) => Err(Failure::usage(
            "replay needs a terminal; `slurmfrag history` prints the log's figures",
        )),
        Some(Command::Capture { dir, anonymize }) => capture::run(context, dir, anonymize).await,
        Some(Command::Completions { .. } | Command::Man) => Ok(0),
    }
}
