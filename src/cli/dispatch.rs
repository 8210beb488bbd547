//! Hands the arguments to the command that they name.

use super::{
    Args, Context, Failure, Outcome, args::Command, capture, dashboard, debug_log, demo_time, fit,
    free, history, jobs, limits, log, manual, metrics, mine, overview, period::Period, rebuilt,
    sched, serve, why,
};

/// Runs the command in `args`. Without one it logs, opens the dashboard or prints the overview.
pub async fn run(mut args: Args, has_screen: bool) -> Outcome {
    let command = args.command.take();
    match &command {
        Some(Command::Completions { shell }) => return manual::completions(*shell),
        Some(Command::Man) => return manual::man(),
        Some(command) => args.check_flags_for(command)?,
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
    // A logger deletes old files by the clock, so it keeps the real one.
    if args.global.demo && !args.log {
        demo_time::set_clock()?;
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
        Some(Command::Fit(fit)) => fit::run(context, fit, &args.global, partition).await,
        Some(Command::Mine) => mine::run(context).await,
        Some(Command::Why { job }) => why::run(context, job).await,
        Some(Command::Limits {
            account,
            partition: own,
        }) => limits::run(context, account, own.or(partition)).await,
        Some(Command::Sched { graphite }) => sched::run(context, graphite).await,
        Some(Command::Metrics { output, series }) => metrics::run(context, output, series).await,
        Some(Command::Serve(serve)) => serve::run(context, serve).await,
        Some(Command::History {
            range,
            csv,
            accounting: true,
        }) => {
            rebuilt::run(
                context,
                Period::of(&range)?,
                range.partition.or(partition),
                csv,
            )
            .await
        }
        Some(Command::History { range, csv, .. }) => {
            history::run(context, range.or_partition(partition), csv).await
        }
        Some(Command::Replay(range)) if has_screen => {
            dashboard::replay(context, range.or_partition(partition)).await
        }
        Some(Command::Replay(_)) => Err(Failure::usage(
            "replay needs a terminal; `slurmfrag history` prints the log's figures",
        )),
        Some(Command::Capture { dir, anonymize }) => capture::run(context, dir, anonymize).await,
        Some(Command::Completions { .. } | Command::Man) => Ok(0),
    }
}
