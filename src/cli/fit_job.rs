//! Reads the job that `fit` is asked about, with the help of the site's sbatch where that is needed.

use std::sync::Arc;

use super::{args::Global, context::Context, failure::Failure};
use crate::{
    config::Config,
    model::text::excerpt,
    slurm::{
        run::{Host, RunError, Runner},
        sbatch::{
            self, Acceptance, CommandLine, PluginOptions, Program, Submission, TestOnly, TestResult,
        },
    },
    source::Source,
};

const MAX_HELP_BYTES: usize = 1 << 20;

/// The machine on which the user would submit the job. It is opened only if a command must run there.
pub struct SubmitHost {
    config: Arc<Config>,
    /// With `--from` or `--demo`, the job is for a cluster whose commands cannot be run.
    has_slurm: bool,
    host: Option<Host>,
}

impl SubmitHost {
    pub fn new(context: &Context, flags: &Global) -> Self {
        Self {
            config: context.config.clone(),
            has_slurm: flags.from.is_none() && !flags.demo,
            host: None,
        }
    }

    /// The job that `words` describe. An option that is not Slurm's own, or a well-known plugin's, is
    /// looked up in the `--help` of the site's program.
    pub async fn read_job(&mut self, words: &[String]) -> Result<Submission, Failure> {
        let error = match load(words, PluginOptions::well_known()) {
            Ok(submission) => return Ok(submission),
            Err(error) => error,
        };
        if self.has_slurm
            && let Some(program) = error.program_lacking_option()
            && let Ok(help) = self.help_of(program).await
        {
            return Ok(load(words, PluginOptions::with_those_in_help(&help))?);
        }
        Err(error.into())
    }

    async fn help_of(&mut self, program: Program) -> Result<String, RunError> {
        let command = program.help_command();
        self.runner()
            .await?
            .run(&command, MAX_HELP_BYTES, &mut |_| {})
            .await
            .text
    }

    /// Runs `sbatch --test-only` once for `submission`, on `cluster` or on the local one.
    pub async fn test(
        &mut self,
        submission: &Submission,
        cluster: Option<&str>,
    ) -> Result<TestResult, Failure> {
        if !self.has_slurm {
            return Err(Failure::usage(
                "--ask-slurm runs sbatch, so it cannot be used with --from or --demo",
            ));
        }
        let test = TestOnly::new(submission, cluster, self.config.ssh.is_none())?;
        let failure = |error: RunError| Failure::Source(error.to_string());
        let runner = self.runner().await.map_err(failure)?;
        let exit = runner
            .run_for_exit(&test.command, &test.hidden_variables)
            .await
            .map_err(failure)?;
        let result = TestResult::of(exit.code, &exit.stderr);
        if result.acceptance == Acceptance::NoAnswer {
            let cause = result
                .messages
                .last()
                .map_or("it printed nothing".into(), |last| excerpt(last));
            return Err(Failure::Source(format!(
                "sbatch --test-only gave no verdict: {cause}"
            )));
        }
        Ok(result)
    }

    async fn runner(&mut self) -> Result<Runner, RunError> {
        let host = match self.host.take() {
            Some(host) => host,
            None => Host::open(self.config.clone()).await?,
        };
        self.host.insert(host).runner().await
    }

    /// The source that `context` names. If that is Slurm, a login that was made is used again.
    pub async fn into_source(self, context: &Context) -> Result<Source, Failure> {
        match self.host {
            Some(host) if context.config.from.is_none() => {
                Ok(Source::live(host, context.config.clone()))
            }
            _ => context.source().await,
        }
    }
}

fn load(words: &[String], plugins: PluginOptions) -> Result<Submission, sbatch::Error> {
    Submission::load(CommandLine::parse(words, plugins)?)
}

/// Points `context` at a cluster that the job may go to. `-M` wins over the job's own choice, as it
/// does for sbatch, and the job's choice wins over the config's.
pub fn follow_job_to_cluster(context: &mut Context, flags: &Global, submission: &mut Submission) {
    if let Some(cluster) = &flags.cluster {
        submission.choose_cluster(cluster);
    }
    let clusters = submission.clusters();
    let configured = context.config.cluster.as_deref();
    let may_stay = clusters
        .iter()
        .any(|name| name.eq_ignore_ascii_case("all") || Some(name.as_str()) == configured);
    if !may_stay && let Some(first) = clusters.first() {
        Arc::make_mut(&mut context.config).cluster = Some(first.to_string());
    }
}
