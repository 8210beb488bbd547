//! Asks slurmdbd for the jobs that are not yet known, one window at a time.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout_at};

use super::{
    cache::Cache,
    wanted::{NoHistory, Patience, Wanted},
    windows::Windows,
};
use crate::{
    config::{AccountingScope, Config},
    model::{Coverage, JobHistory, JobId, Name, Time, Whose},
    slurm::{
        Command, QueueFormat,
        queries::Context,
        run::{Identity, RunError, Runner},
        sacct::{
            Reader,
            commands::{self, Sacct},
        },
    },
    source::{clock::now, threads::blocking},
};

/// A window with more output than this is asked for again in halves.
const MAX_BYTES: usize = 8 << 20;
/// slurmdbd learns of an end a little late, so this much of what is known is asked for again.
const OVERLAP_SECONDS: i64 = 300;
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Database {
    runner: Runner,
    user: Name,
    sacct: Sacct,
    cache: Option<Cache>,
}

/// A history, and what kept it from being all that was wanted.
pub struct Reading {
    pub history: JobHistory,
    pub interruption: Option<NoHistory>,
}

/// One walk back through the past.
struct Walk {
    wanted: Wanted,
    deadline: Option<Instant>,
    windows: Windows,
    history: JobHistory,
}

impl Database {
    pub fn new(
        runner: Runner,
        identity: Identity,
        config: Arc<Config>,
        cluster: Option<&str>,
    ) -> Self {
        let user = identity.viewer.user;
        let only_user = (config.accounting == AccountingScope::Own).then(|| user.clone());
        Self {
            cache: Cache::of((cluster, &config.cluster, &config.ssh, &user, &only_user)),
            sacct: Sacct {
                context: Context::new(config, QueueFormat::unguessable()),
                zone: identity.zone,
                only_user,
            },
            runner,
            user,
        }
    }

    /// Brings `known`, or else the cached history, up to date, and extends it back as far as `wanted`.
    pub async fn read(
        &self,
        known: Option<Arc<JobHistory>>,
        wanted: Wanted,
    ) -> Result<Reading, NoHistory> {
        let deadline = match wanted.patience {
            Patience::For(time) => Some(Instant::now() + time),
            Patience::None | Patience::Full => None,
        };
        let until = now();
        let mut known = match (known, self.cache.clone()) {
            (None, Some(cache)) => blocking(move || cache.load()).await.map(Arc::new),
            (known, _) => known,
        };
        known.take_if(|known| !(wanted.since..=until).contains(&known.coverage.until));
        if wanted.patience == Patience::None {
            return Reading::of_known(known, NoHistory::NotFetched);
        }
        let mut walk = Walk {
            wanted,
            deadline,
            windows: Windows::back_from(until),
            history: JobHistory::default(),
        };
        walk.history.coverage.until = until;
        let known_since = known.as_ref().map(|known| known.coverage.since);
        let interruption = self.walk(&mut walk, &mut known).await.err();
        if walk.windows.reached == until {
            return Reading::of_known(known, interruption.unwrap_or(NoHistory::NotFetched));
        }
        let mut history = walk.history;
        history.coverage.since = history.coverage.since.max(walk.windows.reached);
        let has_grown = known_since.is_none_or(|since| history.coverage.since < since);
        let cache = self.cache.clone();
        let history = blocking(move || finish(history, wanted, cache, has_grown)).await;
        Ok(Reading {
            history,
            interruption,
        })
    }

    /// Fetches what is newer than `known`, takes that in, and then fetches what is older.
    async fn walk(
        &self,
        walk: &mut Walk,
        known: &mut Option<Arc<JobHistory>>,
    ) -> Result<(), NoHistory> {
        let Some(Coverage {
            since,
            until,
            whose,
        }) = known.as_ref().map(|known| known.coverage)
        else {
            walk.history.coverage.whose = self.whose_jobs_are_shown(walk.deadline).await?;
            return self.walk_back_to(walk.wanted.since, walk).await;
        };
        walk.history.coverage.whose = whose;
        self.walk_back_to(until.plus(-OVERLAP_SECONDS), walk)
            .await?;
        if walk.windows.reached <= until
            && let Some(known) = known.take()
        {
            let newer = std::mem::take(&mut walk.history.jobs);
            walk.history
                .jobs
                .reserve_exact(known.jobs.len() + newer.len());
            walk.history
                .jobs
                .extend(known.jobs.iter().cloned().chain(newer));
            walk.windows.reached = walk.windows.reached.min(since);
        }
        self.walk_back_to(walk.wanted.since, walk).await
    }

    async fn walk_back_to(&self, goal: Time, walk: &mut Walk) -> Result<(), NoHistory> {
        let fetched_before = walk.windows.reached;
        while let Some(window) = walk.windows.next(goal) {
            if walk.history.jobs.len() >= walk.wanted.most_jobs {
                break;
            }
            let began = Instant::now();
            match self
                .run(&self.sacct.ended_in(window), walk.deadline)
                .await?
            {
                Ok(text) => {
                    let jobs = self.parse(text).await?.jobs;
                    walk.windows.fetched(window, jobs.len());
                    walk.history.jobs.reserve_exact(jobs.len());
                    walk.history.jobs.extend(jobs);
                }
                Err(error) => {
                    let is_too_large =
                        commands::is_too_wide(&error) || matches!(error, RunError::Flooded(..));
                    if !is_too_large || !walk.windows.was_too_large(window) {
                        return Err(error.into());
                    }
                }
            }
            // This leaves slurmdbd at least half its time for others.
            if walk.deadline.is_none() && window.to < fetched_before {
                sleep(began.elapsed().min(LONGEST_PAUSE)).await;
            }
        }
        Ok(())
    }

    /// Under slurmdbd's PrivateData, sacct leaves out other users' jobs without a word.
    async fn whose_jobs_are_shown(&self, deadline: Option<Instant>) -> Result<Whose, NoHistory> {
        if self.sacct.only_user.is_some() {
            return Ok(Whose::Own);
        }
        let config = self.run(&commands::database_config(), deadline).await?;
        match config.ok().as_deref().and_then(commands::hides_jobs) {
            Some(false) => Ok(Whose::Everyones),
            // Some sites do not let users run sacctmgr. The jobs themselves then tell.
            None => Ok(Whose::Unknown),
            Some(true) => {
                let level = self
                    .run(&commands::admin_level(&self.user), deadline)
                    .await??;
                Ok(if commands::sees_all_jobs(&level) {
                    Whose::EveryonesByPrivilege
                } else {
                    Whose::Own
                })
            }
        }
    }

    /// The jobs `ids`, with what they used.
    pub async fn read_use(
        &self,
        ids: &[JobId],
        patience: Duration,
    ) -> Result<JobHistory, NoHistory> {
        let text = self
            .run(&self.sacct.steps_of(ids), Some(Instant::now() + patience))
            .await??;
        self.parse(text).await
    }

    /// The outer error says that `deadline` has passed, which kills the command.
    async fn run(
        &self,
        command: &Command,
        deadline: Option<Instant>,
    ) -> Result<Result<String, RunError>, NoHistory> {
        let running = async { self.runner.run(command, MAX_BYTES, &mut |_| {}).await.text };
        match deadline {
            Some(deadline) => timeout_at(deadline, running)
                .await
                .map_err(|_| NoHistory::TooSlow),
            None => Ok(running.await),
        }
    }

    async fn parse(&self, text: String) -> Result<JobHistory, NoHistory> {
        let reader = Reader::new(self.sacct.delimiter(), self.sacct.zone.clone(), MAX_BYTES);
        let parsed = blocking(move || reader.read(&text)).await;
        parsed.map_err(|error| NoHistory::Failed(format!("sacct: {error}")))
    }
}

impl Reading {
    fn of_known(known: Option<Arc<JobHistory>>, cause: NoHistory) -> Result<Self, NoHistory> {
        match known {
            Some(known) => Ok(Self {
                history: Arc::unwrap_or_clone(known),
                interruption: Some(cause),
            }),
            None => Err(cause),
        }
    }
}

/// Trims and saves a history that was just fetched.
fn finish(
    mut history: JobHistory,
    wanted: Wanted,
    cache: Option<Cache>,
    has_grown: bool,
) -> JobHistory {
    history.tidy(wanted.most_jobs);
    if let Some(cache) = cache
        && (has_grown || cache.is_due_for_saving())
        && let Err(error) = cache.save(&history)
    {
        tracing::debug!(%error, "the history could not be cached");
    }
    history.forget_before(wanted.since);
    history
}
