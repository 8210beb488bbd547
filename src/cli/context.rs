//! What every command starts from: the config with the flags laid over it, and a source.

use std::{
    env,
    io::{self, IsTerminal, Write},
    mem::ManuallyDrop,
    sync::Arc,
};

use super::{
    Args, Failure, Outcome,
    args::{Command, Global},
    output::{Output, tell, warn},
};
use crate::{
    analysis::{Analysis, Doubt},
    config::{Config, SearchPath, Theme},
    model::Snapshot,
    report,
    source::{Need, Source, blocking, now},
};

/// What a command is run with.
#[derive(Clone)]
pub struct Context {
    pub config: Arc<Config>,
    pub demo: bool,
    pub json: bool,
}

/// An environment variable. An empty one counts as unset.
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

fn apply_source_flags(
    config: &mut Config,
    flags: &Global,
    command: Option<&Command>,
) -> Result<(), Failure> {
    let names_slurm = flags.ssh.is_some() || flags.cluster.is_some();
    let sources = [flags.demo, flags.from.is_some(), names_slurm];
    if sources.into_iter().filter(|&is_named| is_named).count() > 1 {
        return Err(Failure::usage(
            "--demo, --from and --ssh or -M each name a source; give one of them",
        ));
    }
    // A site's `from` names its server, which must not poll itself and has no raw output to give.
    let needs_slurm = matches!(command, Some(Command::Serve(_) | Command::Capture { .. }));
    if sources.contains(&true) || needs_slurm {
        config.from.clone_from(&flags.from);
    }
    if flags.ssh.is_some() {
        config.ssh.clone_from(&flags.ssh);
    }
    if flags.cluster.is_some() {
        config.cluster.clone_from(&flags.cluster);
    }
    config.timeout = flags.timeout.unwrap_or(config.timeout);
    if let Some(interval) = flags.interval {
        config.interval = interval;
        let polls_slurm = config.from.is_none() && !flags.demo;
        if polls_slurm && interval < config.min_interval {
            let least = config.min_interval;
            let notice =
                format!("polling every {least:?}, the shortest interval that this site allows");
            config.notices.push(notice);
        }
    }
    Ok(())
}

/// Turns colour and Unicode off where the flags or the terminal ask for that.
fn fit_to_terminal(theme: &mut Theme, flags: &Global) {
    let is_dumb = variable("TERM").is_some_and(|term| term == "dumb");
    let refuses_color = flags.no_color || variable("NO_COLOR").is_some();
    theme.color &= io::stdout().is_terminal() && !refuses_color && !is_dumb;
    theme.name = flags.theme.unwrap_or(theme.name);
    theme.mouse &= !flags.no_mouse;
    theme.ascii |= flags.ascii || is_dumb || !locale_is_unicode();
}

impl Context {
    /// Loads the config, lays the flags over it, and tells the user of its notices.
    pub fn new(args: &Args, command: Option<&Command>) -> Result<Self, Failure> {
        let flags = &args.global;
        let config_file = flags.config.as_deref().or(args.short_config.as_deref());
        let mut config = SearchPath::standard().load(config_file)?;
        apply_source_flags(&mut config, flags, command)?;
        if let Some(interval) = args.log_interval {
            config.logging.interval = interval;
        }
        if let Some(dir) = &args.log_dir {
            config.logging.output_dir.clone_from(dir);
        }
        fit_to_terminal(&mut config.theme, flags);
        for notice in &config.notices {
            tell(notice);
        }
        Ok(Self {
            config: Arc::new(config),
            demo: flags.demo,
            json: flags.json,
        })
    }

    /// Opens the source that the flags and the config name.
    pub async fn source(&self) -> Result<Source, Failure> {
        Ok(if self.demo {
            Source::demo(self.config.clone())
        } else {
            Source::open(self.config.clone()).await?
        })
    }

    /// The source for a command that keeps running. An outage may pass, but a broken file is refused at once.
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
            let analysis = ManuallyDrop::new(Analysis::new(snapshot));
            write(&analysis, output)
        })
        .await
    }

    /// Polls once and prints a report.
    pub async fn report(
        &self,
        need: Need,
        write: impl FnOnce(&Analysis, &mut Output) -> Outcome + Send + 'static,
    ) -> Outcome {
        let snapshot = self.source().await?.poll(need).await?;
        self.report_on(snapshot, write).await
    }
}

/// States the age of old data. Fails if a query has failed that every verdict needs.
pub fn check_for_verdict(snapshot: &Snapshot) -> Result<(), Failure> {
    if let Some(doubt) = Doubt::of_queries(snapshot) {
        return Err(doubt.into());
    }
    if let Some(doubt) = Doubt::of_age(snapshot, now()) {
        tell(&format!("warning: {}", report::doubt::sentence(&doubt)));
    }
    Ok(())
}
