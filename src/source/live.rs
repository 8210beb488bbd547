//! Asks Slurm: the same few commands, side by side, whatever the cluster's size.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    Error, Need,
    assemble::{self, Context, Piece},
    building, now,
};
use crate::{
    config::Config,
    model::{AccessList, Name, Query, Snapshot, Time},
    slurm::{Consumer, RunError, Runner, accounts, commands, queue},
};

/// One poll in so many asks for partitions and reservations.
const SLOW_EVERY: u32 = 4;
/// How long the cluster's config, and the user's accounts, are kept.
const CONFIG_LIFE: Duration = Duration::from_secs(3600);

type Associations = (Vec<Name>, Vec<Name>);

/// The output of a command that is not run on every poll.
struct Kept {
    text: Arc<String>,
    at: Time,
    since: Instant,
    polls: u32,
}

pub struct Live {
    runner: Runner,
    kept: BTreeMap<Query, Kept>,
    /// The viewer's accounts and QOS, or `None` if slurmdbd did not say.
    associations: Option<(Instant, Option<Associations>)>,
    pub rpcs: u64,
}

/// What one command printed.
pub struct Output {
    pub text: Result<Arc<String>, RunError>,
    pub at: Time,
    /// `None` when it was kept from an earlier poll.
    took: Option<Duration>,
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Live {
    pub async fn open(config: &Config) -> Result<Self, Error> {
        let mut runner = Runner::new(config);
        runner.log_in().await?;
        if !runner.is_installed("scontrol") && !runner.is_installed("sdiag") {
            return Err(RunError::NotFound("scontrol").into());
        }
        Ok(Self {
            runner,
            kept: BTreeMap::new(),
            associations: None,
            rpcs: 0,
        })
    }

    pub fn forget(&mut self) {
        self.kept.retain(|part, _| *part == Query::Config);
    }

    pub async fn context(&mut self) -> Result<Context, Error> {
        let identity = self.runner.prepare().await?;
        Ok(Context {
            taken: now(),
            zone: identity.zone,
            viewer: Some(identity.viewer),
            format: queue::Format::unguessable(),
        })
    }

    pub async fn output(
        &self,
        part: Query,
        context: &Context,
        config: &Config,
        consume: Consumer<'_>,
    ) -> Output {
        if let Some(kept) = self.kept.get(&part) {
            return Output {
                text: Ok(kept.text.clone()),
                at: kept.at,
                took: None,
            };
        }
        let started = Instant::now();
        let text = self
            .runner
            .run_into(
                &commands::for_part(part, &context.format, config.cluster.as_deref()),
                consume,
            )
            .await;
        Output {
            text: text.map(Arc::new),
            at: context.taken,
            took: Some(started.elapsed()),
        }
    }

    pub async fn poll(&mut self, need: Need, config: &Arc<Config>) -> Result<Snapshot, Error> {
        self.kept.retain(|part, kept| {
            kept.polls += 1;
            kept.since.elapsed() < CONFIG_LIFE
                && (*part == Query::Config || kept.polls < SLOW_EVERY)
        });
        let context = self.context().await?;
        let fetched = side_by_side(|part| self.piece(part, need, &context, config)).await;

        let (mut pieces, mut query_seconds) = (Vec::new(), None);
        for (piece, took, text) in fetched.into_iter().flatten() {
            if let Some(took) = took {
                self.rpcs += u64::from(commands::for_part(piece.part, &context.format, None).rpcs);
                query_seconds = query_seconds
                    .or((piece.part == Query::Sdiag).then_some(took.as_micros() as f64 / 1e6));
                if let Some(text) = text.filter(|_| piece.error().is_none()) {
                    self.kept.insert(
                        piece.part,
                        Kept {
                            text,
                            at: context.taken,
                            since: Instant::now(),
                            polls: 0,
                        },
                    );
                }
            }
            pieces.push(piece);
        }
        let mut snapshot = assemble::snapshot(context, pieces);
        if let Some(stats) = &mut snapshot.scheduler {
            stats.query_seconds = query_seconds;
        }
        if need != Need::Scheduler && snapshot.missing(Query::Nodes).is_some() {
            // The controller may come back with another configuration.
            self.kept.clear();
        }
        self.add_associations(&mut snapshot).await;
        Ok(snapshot)
    }

    /// Runs and parses one part. Also gives how long it ran, and its text if that is to be kept.
    async fn piece(
        &self,
        part: Query,
        need: Need,
        context: &Context,
        config: &Arc<Config>,
    ) -> Option<(Piece, Option<Duration>, Option<Arc<String>>)> {
        if !need.wants(part) {
            return None;
        }
        let mut reader =
            (part == Query::Queue).then(|| queue::Reader::new(&context.format, &context.zone));
        let mut consume =
            |bytes: &mut Vec<u8>| reader.iter_mut().for_each(|reader| reader.consume(bytes));
        let Output { text, at, took } =
            self.output(part, context, config, Some(&mut consume)).await;
        let slow = matches!(
            part,
            Query::Partitions | Query::Reservations | Query::Config
        );
        let to_keep = text.as_ref().ok().filter(|_| slow).cloned();
        let (context, config) = (context.clone(), config.clone());
        let parse = move || match text {
            Ok(text) => match reader {
                Some(reader) => assemble::read_rest(reader, at, &text),
                None => assemble::read(part, at, Ok(&text), &context, &config.patterns),
            }
            .blaming(&format!("the {} from Slurm", super::noun(part))),
            Err(error) => {
                assemble::read(part, at, Err(error.to_string()), &context, &config.patterns)
            }
        };
        Some((building(parse).await, took, to_keep))
    }

    /// Asks for the viewer's accounts and QOS, but only where some partition goes by them.
    async fn add_associations(&mut self, snapshot: &mut Snapshot) {
        let restricts = snapshot
            .partitions
            .iter()
            .any(|p| p.accounts != AccessList::All || p.qos_names != AccessList::All);
        let settings = snapshot
            .settings
            .as_ref()
            .filter(|settings| settings.has_accounting && restricts);
        let Some((settings, viewer)) = settings.zip(snapshot.viewer.as_mut()) else {
            return;
        };
        if self
            .associations
            .as_ref()
            .is_none_or(|(since, _)| since.elapsed() > CONFIG_LIFE)
        {
            let text = self
                .runner
                .run(&commands::for_accounts(
                    &viewer.user,
                    settings.cluster.as_ref(),
                ))
                .await;
            let held = text
                .ok()
                .map(|text| accounts::parse(&text, &viewer.user))
                .filter(|(accounts, _)| !accounts.is_empty());
            self.associations = Some((Instant::now(), held));
        }
        (viewer.accounts, viewer.qos) = self
            .associations
            .as_ref()
            .and_then(|(_, held)| held.clone())
            .unzip();
    }
}

/// Awaits `each` for all of [`Query::ALL`] at once. The queue takes longest, so it starts first.
pub async fn side_by_side<F: Future>(each: impl Fn(Query) -> F) -> [F::Output; 6] {
    let [nodes, queue, sdiag, partitions, reservations, config] = Query::ALL.map(each);
    let (queue, nodes, sdiag, partitions, reservations, config) =
        tokio::join!(queue, nodes, sdiag, partitions, reservations, config);
    [nodes, queue, sdiag, partitions, reservations, config]
}
