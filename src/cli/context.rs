//! What every command starts from: the config with the flags laid over it, and a source.

use std::{
    env,
    io::{self, IsTerminal, Write},
    sync::Arc,
};

use super::{
    Args, Failure, Outcome,
    args::Command,
    output::{Output, tell, warn},
};
use crate::{
    analysis::Analysis,
    config::{Config, SearchPath},
    model::Snapshot,
    source::{Need, Source, blocking},
};

#[derive(Clone)]
pub struct Context {
    pub config: Arc<Config>,
    pub demo: bool,
    pub json: bool,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// With no locale at all, as under cron or a bare ssh, the terminal is most likely a modern one.
fn locale_is_unicode() -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(variable);
    locale.is_none_or(|locale| locale.to_lowercase().replace('-', "").contains("utf8"))
}

impl Context {
    pub fn new(args: &Args, command: Option<&Command>) -> Result<Self, Failure> {
        let flags = &args.global;
        let mut config = SearchPath::standard()
            .load(flags.config.as_deref().or(args.short_config.as_deref()))?;
        let asks_slurm = flags.ssh.is_some() || flags.cluster.is_some();
        if usize::from(flags.demo) + usize::from(flags.from.is_some()) + usize::from(asks_slurm) > 1
        {
            return Err(Failure::usage(
                "--demo, --from and --ssh or -M each name a source; give one of them",
            ));
        }
        // A site's `from` names its server, which must not poll itself and has no raw output to give.
        let needs_slurm =
            asks_slurm || matches!(command, Some(Command::Serve(_) | Command::Capture { .. }));
        config.from = flags
            .from
            .clone()
            .or(config.from.filter(|_| !needs_slurm && !flags.demo));
        config.ssh = flags.ssh.clone().or(config.ssh);
        config.cluster = flags.cluster.clone().or(config.cluster);
        config.interval = flags.interval.unwrap_or(config.interval);
        config.timeout = flags.timeout.unwrap_or(config.timeout);
        config.logging.interval = args.log_interval.unwrap_or(config.logging.interval);
        config.logging.output_dir = args.log_dir.clone().unwrap_or(config.logging.output_dir);
        if flags
            .interval
            .is_some_and(|interval| interval < config.min_interval)
            && config.from.is_none()
            && !flags.demo
        {
            config.notices.push(format!(
                "polling every {:?}, the least that this site allows",
                config.min_interval
            ));
        }
        let is_dumb = variable("TERM").is_some_and(|term| term == "dumb");
        config.theme.color &= io::stdout().is_terminal()
            && !flags.no_color
            && variable("NO_COLOR").is_none()
            && !is_dumb;
        config.theme.ascii |= flags.ascii || is_dumb || !locale_is_unicode();
        config.notices.iter().for_each(|notice| tell(notice));
        Ok(Self {
            config: Arc::new(config),
            demo: flags.demo,
            json: flags.json,
        })
    }

    pub async fn source(&self) -> Result<Source, Failure> {
        Ok(if self.demo {
            Source::demo(self.config.clone())
        } else {
            Source::open(self.config.clone()).await?
        })
    }

    /// The source for a command that stays. An outage may pass, but a broken file is refused at once.
    pub async fn checked_source(&self) -> Result<Source, Failure> {
        let mut source = self.source().await?;
        if !source.is_current() {
            source.poll(Need::Everything).await?;
        }
        Ok(source)
    }

    /// Runs `write` off the event loop, so that a signal is heard while the reader stalls.
    pub async fn print(
        &self,
        write: impl FnOnce(&mut Output) -> Outcome + Send + 'static,
    ) -> Outcome {
        let mut output = Output::new(self.config.theme.clone(), self.json);
        blocking(move || {
            let code = write(&mut output)?;
            match output.raw.flush().map_err(Failure::from) {
                // `fit | head -1` still exits with the verdict.
                Ok(()) | Err(Failure::ClosedPipe) => Ok(code),
                Err(failure) => Err(failure),
            }
        })
        .await
    }

    /// Warns of what `snapshot` lacks, and prints a report on it.
    pub async fn report_on(
        &self,
        snapshot: Snapshot,
        write: impl FnOnce(&Analysis, &mut Output) -> Outcome + Send + 'static,
    ) -> Outcome {
        self.print(|output| {
            warn(&snapshot);
            // The process is about to end, and freeing a large queue takes longer than printing it.
            write(
                &std::mem::ManuallyDrop::new(Analysis::new(snapshot)),
                output,
            )
        })
        .await
    }

    /// Polls once and prints a report.
    pub async fn report(
        &self,
        need: Need,
        write: impl FnOnce(&Analysis, &mut Output) -> Outcome + Send + 'static,
    ) -> Outcome {
        self.report_on(self.source().await?.poll(need).await?, write)
            .await
    }
}
