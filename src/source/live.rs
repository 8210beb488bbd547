//! Asks Slurm: the same few commands, side by side, whatever the cluster's size.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::{task::JoinSet, time::Instant};

use super::{
    accounting::Database,
    assemble::{Assembler, finish_policy},
    background::Background,
    cache::{Answer, Cache},
    clock::now,
    error::Error,
    need::Need,
    threads::{blocking, joined, on_parser_thread},
    usage_drift::Drift,
};
use crate::{
    config::Config,
    model::{Gap, Name, Partition, Query, Snapshot, Time},
    slurm::{
        Command, QueueFormat,
        queries::{Context, Service, Users, definition, queue},
        run::{Host, Identity, RunError, Runner},
    },
};

/// The longest that a poll waits for first answers from slurmdbd, over all its queries.
const DATABASE_PATIENCE: Duration = Duration::from_secs(5);

pub struct Live {
    host: Host,
    config: Arc<Config>,
    local_identity: Option<Identity>,
    cache: Cache,
    background: Background,
    drift: Drift,
    last_accounts: Option<Vec<Name>>,
    /// What the polls so far have cost the controller.
    pub rpcs: u64,
}

/// One poll while it is under way.
struct Poll {
    runner: Runner,
    assembler: Assembler,
    /// Set when the poll first has to wait for slurmdbd.
    database_deadline: Option<Instant>,
}

/// A query to slurmdbd, and how long this poll waits for it.
struct Awaited {
    query: Query,
    command: Command,
    deadline: Instant,
}

/// An answer, with what else is known if the command has only just run.
struct Output {
    answer: Answer,
    took: Option<Duration>,
    /// Holds the jobs that were parsed while squeue still printed. The answer has the rest.
    reader: Option<queue::Reader>,
}

impl From<Answer> for Output {
    fn from(answer: Answer) -> Self {
        Self {
            answer,
            took: None,
            reader: None,
        }
    }
}

impl Live {
    pub fn new(host: Host, config: Arc<Config>) -> Self {
        Self {
            host,
            config,
            local_identity: None,
            cache: Cache::default(),
            background: Background::new(),
            drift: Drift::default(),
            last_accounts: None,
            rpcs: 0,
        }
    }

    pub fn invalidate_cache(&mut self) {
        self.cache.invalidate();
    }

    /// Asks the queries that are due. One that fails is noted in the snapshot's sources.
    pub async fn poll(&mut self, need: Need) -> Result<Snapshot, Error> {
        if !matches!(
            need,
            Need::Dashboard {
                shows_scheduler: false
            }
        ) {
            self.cache.remove(Query::Sdiag);
        }
        let poll = self.begin(need).await?;
        let assembler = self.ask_all(need.queries().collect(), poll).await;
        let snapshot = self.update_policy(assembler).await.finish();
        if snapshot.gap(Query::Nodes) == Some(Gap::Failed) {
            // The controller may come back with another configuration.
            self.cache.invalidate_controller();
        }
        Ok(snapshot)
    }

    /// Asks only for the limits that go with `served`, a server's snapshot. It is left as it is
    /// unless this Slurm says that it is the same cluster.
    pub async fn add_policy(&mut self, mut served: Snapshot, need: Need) -> Snapshot {
        let Ok(poll) = self.begin(need).await else {
            return served;
        };
        let mut poll = self.ask_round(&[Query::Config], poll).await;
        let local = std::mem::take(&mut poll.assembler.snapshot);
        if local.cluster_name().is_none() || local.cluster_name() != served.cluster_name() {
            return served;
        }
        if served.anonymized {
            // The served partitions name their QOS and accounts by stand-ins, which match no limit.
            poll = self.ask_round(&[Query::Partitions], poll).await;
            if !take_access_rules(&mut served, &poll.assembler.snapshot.partitions) {
                return served;
            }
            // Use cannot follow a queue whose names are hidden.
            self.cache.remove(Query::Usage);
            self.cache.remove(Query::Licenses);
        }
        served.viewer = local.viewer;
        served.hides_own_jobs = served.anonymized;
        served.policy = None;
        served
            .sources
            .retain(|query, _| !Query::POLICY.contains(query));
        poll.assembler.snapshot = served;
        let assembler = self.ask_all(Query::POLICY.into(), poll).await;
        let mut snapshot = self.update_policy(assembler).await.snapshot;
        finish_policy(&mut snapshot, need.audience());
        snapshot
    }

    /// Asks every query, and keeps what each printed.
    pub async fn record(&mut self) -> Result<Assembler, Error> {
        let mut poll = self.begin(Need::Everything).await?;
        poll.assembler.keep_texts();
        Ok(self.ask_all(Query::ALL.into(), poll).await)
    }

    /// Brings the use of limits in step with the queue, and notes which accounts to ask for next time.
    async fn update_policy(&mut self, mut assembler: Assembler) -> Assembler {
        let context = &assembler.context;
        if let Some(Users::Only(users)) = context.audience.users(&assembler.snapshot) {
            self.last_accounts = context.accounts_of(&users, &assembler.snapshot);
        }
        let mut drift = std::mem::take(&mut self.drift);
        (self.drift, assembler) = on_parser_thread(move || {
            drift.correct(&mut assembler.snapshot);
            (drift, assembler)
        })
        .await;
        assembler
    }

    async fn begin(&mut self, need: Need) -> Result<Poll, Error> {
        self.cache.count_poll();
        let runner = self.host.runner().await?;
        let identity = self.identity_on(&runner).await?;
        let context = Context {
            audience: need.audience(),
            last_accounts: self.last_accounts.clone(),
            ..Context::new(self.config.clone(), QueueFormat::unguessable())
        };
        let start = Snapshot {
            taken: now(),
            zone: identity.zone,
            viewer: Some(identity.viewer),
            ..Snapshot::default()
        };
        Ok(Poll {
            runner,
            assembler: Assembler::new(context, start),
            database_deadline: None,
        })
    }

    /// slurmdbd's past jobs, for the cluster called `cluster`.
    pub async fn database(&mut self, cluster: Option<&str>) -> Result<Database, RunError> {
        let runner = self.host.runner().await?;
        let identity = self.identity_on(&runner).await?;
        Ok(Database::new(
            runner,
            identity,
            self.config.clone(),
            cluster,
        ))
    }

    async fn identity_on(&mut self, runner: &Runner) -> Result<Identity, RunError> {
        if let Some(identity) = runner.remote_identity().or(self.local_identity.as_ref()) {
            return Ok(identity.clone());
        }
        let limit = self.config.timeout;
        match tokio::time::timeout(limit, blocking(Identity::local)).await {
            Ok(identity) => Ok(self.local_identity.insert(identity).clone()),
            Err(_) => Err(RunError::TimedOut("the user database", limit)),
        }
    }

    /// Asks in rounds. A query's round is the first after those of the queries that it depends on.
    async fn ask_all(&mut self, mut waiting: Vec<Query>, mut poll: Poll) -> Assembler {
        // The queue takes longest, so it starts first.
        waiting.sort_by_key(|query| *query != Query::Queue);
        while !waiting.is_empty() {
            let is_ready = |query: &Query| {
                let dependencies = definition(*query).after;
                !dependencies.iter().any(|other| waiting.contains(other))
            };
            let (round, later): (Vec<Query>, _) = waiting.iter().copied().partition(is_ready);
            poll = self.ask_round(&round, poll).await;
            waiting = later;
        }
        poll.assembler.explain_denials();
        poll.assembler
    }

    async fn ask_round(&mut self, round: &[Query], mut poll: Poll) -> Poll {
        let mut running = JoinSet::new();
        let mut cached = Vec::new();
        let mut from_database = Vec::new();
        for &query in round {
            let Some(command) = poll.assembler.command(query) else {
                continue;
            };
            match definition(query).service {
                Service::Database => {
                    from_database.push(self.start_in_background(query, command, &mut poll));
                }
                Service::Controller { rpcs } if self.cache.is_due(query, &command) => {
                    self.rpcs += u64::from(rpcs);
                    self.drift.note_asked(query);
                    running.spawn(poll.ask(query, command));
                }
                Service::Controller { .. } => cached.extend(self.cache.latest(query, &command)),
            }
        }
        for answer in cached {
            poll = poll.read(answer.into()).await;
        }
        while let Some(outcome) = running.join_next().await {
            poll = self.read_and_store(joined(outcome).await, poll).await;
        }
        for awaited in from_database {
            poll = self.read_from_database(awaited, poll).await;
        }
        poll
    }

    /// Starts `command` if it is due. The poll waits for it only if there is no earlier answer.
    fn start_in_background(&mut self, query: Query, command: Command, poll: &mut Poll) -> Awaited {
        let mut deadline = Instant::now();
        if self.cache.is_due(query, &command) && !self.background.has(query, &command) {
            let output = poll.ask(query, command.clone());
            let answer = async move { output.await.answer };
            self.background.start(query, command.clone(), answer);
            if self.cache.latest(query, &command).is_none() {
                deadline = *poll
                    .database_deadline
                    .get_or_insert(deadline + DATABASE_PATIENCE);
            }
        }
        Awaited {
            query,
            command,
            deadline,
        }
    }

    async fn read_from_database(&mut self, awaited: Awaited, poll: Poll) -> Poll {
        let Awaited {
            query,
            command,
            deadline,
        } = awaited;
        if self.background.has(query, &command)
            && let Some(answer) = self.background.take(query, deadline).await
        {
            return self.read_and_store(answer.into(), poll).await;
        }
        let answer = self.cache.latest(query, &command).unwrap_or(Answer {
            query,
            at: poll.taken(),
            text: Err(RunError::TimedOut(command.program, DATABASE_PATIENCE)),
            command,
        });
        poll.read(answer.into()).await
    }

    async fn read_and_store(&mut self, output: Output, poll: Poll) -> Poll {
        let answer = output.answer.clone();
        let poll = poll.read(output).await;
        let failed = poll.assembler.snapshot.missing(answer.query).is_some();
        self.cache.store(answer, failed);
        poll
    }
}

impl Poll {
    fn taken(&self) -> Time {
        self.assembler.snapshot.taken
    }

    /// A task that runs `command`. It may outlive the poll.
    fn ask(&self, query: Query, command: Command) -> impl Future<Output = Output> + use<> {
        let runner = self.runner.clone();
        let at = self.taken();
        let mut reader = None;
        // A capture needs the queue's text whole.
        if query == Query::Queue && self.assembler.texts.is_none() {
            let format = &self.assembler.context.queue_format;
            reader = Some(queue::Reader::new(format, &self.assembler.snapshot.zone));
        }
        async move {
            let mut consume = |bytes: &mut Vec<u8>| {
                if let Some(reader) = &mut reader {
                    reader.consume(bytes);
                }
            };
            let max_bytes = definition(query).max_bytes;
            let run = runner.run(&command, max_bytes, &mut consume).await;
            let answer = Answer {
                query,
                command,
                at,
                text: run.text.map(Arc::new),
            };
            Output {
                answer,
                took: Some(run.took),
                reader,
            }
        }
    }

    /// Parses `output` into the snapshot, off the event loop.
    async fn read(mut self, output: Output) -> Self {
        on_parser_thread(move || {
            add_output(&mut self.assembler, output);
            self
        })
        .await
    }
}

/// Gives each partition of `served` its QOS and access lists from `own`. Returns false, and changes
/// nothing, unless `own` has every one.
fn take_access_rules(served: &mut Snapshot, own: &[Partition]) -> bool {
    let own: HashMap<&Name, &Partition> = own.iter().map(|own| (&own.name, own)).collect();
    if !served
        .partitions
        .iter()
        .all(|partition| own.contains_key(&partition.name))
    {
        return false;
    }
    for partition in &mut served.partitions {
        let own = own[&partition.name];
        partition.qos.clone_from(&own.qos);
        partition.groups.clone_from(&own.groups);
        partition.accounts.clone_from(&own.accounts);
        partition.qos_names.clone_from(&own.qos_names);
    }
    true
}

fn add_output(assembler: &mut Assembler, output: Output) {
    let Answer { query, at, .. } = output.answer;
    let text = match &output.answer.text {
        Ok(text) => text,
        Err(error @ RunError::Denied(_)) => {
            return assembler.record_denial(query, at, error.to_string());
        }
        Err(error) => return assembler.record_failure(query, at, error.to_string()),
    };
    let outcome = match output.reader {
        Some(reader) => reader.finish_into(text, &mut assembler.snapshot),
        None => assembler.read(query, text),
    };
    match outcome {
        Ok(skipped) => assembler.record_success(query, at, skipped),
        Err(error) => {
            let cause = format!("the {} from Slurm: {error}", definition(query).subject);
            tracing::debug!(?cause, "unreadable output");
            assembler.record_failure(query, at, cause);
        }
    }
    if query == Query::Sdiag
        && let Some(stats) = &mut assembler.snapshot.scheduler
    {
        stats.query_seconds = output.took.map(|took| took.as_micros() as f64 / 1e6);
    }
}
