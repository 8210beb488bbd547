//! `squeue -O`: the jobs that run and wait, and those that have just ended.

use foldhash::HashSet;

use super::definition::{Context, Definition, Period, Service};
use crate::{
    model::{
        ArrayTasks, Ending, GresRequest, Job, JobExtras, JobState, MAX_ARRAY_TASKS, Mebibytes,
        MemoryRequest, Name, Per, Pseudonyms, Snapshot, Zone, reason,
    },
    slurm::{
        Command, ParseError, Parsed, QueueFormat, RecordError, SkippedRecords, ending,
        fields::checked_hostlist,
        gres,
        queue_format::{CLUSTER_HEADING, Column},
        values,
    },
};

pub const DEFINITION: Definition = Definition {
    subject: "queue",
    service: Service::Controller { rpcs: 2 },
    period: Period::EveryPoll,
    after: &[],
    max_bytes: 512 << 20,
    command,
    read,
    hide_names,
};

/// `-a` brings in the jobs of hidden partitions, and `--states=all` the ended ones, which the
/// controller sends in any case.
fn command(context: &Context, _: &Snapshot) -> Option<Command> {
    let fields = context.queue_format.argument();
    let arguments = [
        "-a",
        "-h",
        "--states=all",
        "--noconvert",
        "--sort=i",
        "-O",
        &fields,
    ];
    Some(context.local_command("squeue", &arguments))
}

fn read(
    text: &str,
    context: &Context,
    snapshot: &mut Snapshot,
) -> Result<SkippedRecords, ParseError> {
    Reader::new(&context.queue_format, &snapshot.zone).finish_into(text, snapshot)
}

fn hide_names(text: &str, context: &Context, names: &mut Pseudonyms) -> String {
    let format = &context.queue_format;
    let columns: Vec<_> = format
        .fields
        .iter()
        .map(|name| Column::named(name))
        .collect();
    let mut hidden = String::new();
    format.for_each_row(text, |row| {
        if row.len() == columns.len() {
            let mut values = Vec::new();
            for (column, value) in columns.iter().zip(row) {
                values.push(match column {
                    Some(column) => value_without_names(*column, value, names),
                    None => Name::from(*value),
                });
            }
            hidden.push_str(&values.join(&format.separator));
        } else {
            // A row that cannot be split cannot be cleaned. A stub keeps it counted as skipped.
            hidden.push('0');
        }
        hidden.push_str(&format.row_end());
    });
    hidden
}

/// The match has no wildcard, so that a new column must say whether it holds a name.
fn value_without_names(column: Column, value: &str, names: &mut Pseudonyms) -> Name {
    use Column::*;
    if column != JobName && values::present(value).is_none() {
        return value.into();
    }
    match column {
        JobName => names.job(value),
        User => names.user(value),
        Account | Qos => names.list(value, Pseudonyms::group),
        Reservation => names.list(value, Pseudonyms::reservation),
        Reason => reason::without_names(value).into(),
        Licenses => names.license_list(value),
        Tres | PerTask => names.tres_list(value),
        WorkDir | StdOut => "N/A".into(),
        End | ExitCode | IsBatch => value.into(),
        Id | ArrayId | ArrayIndexes | HetId | HetOffset | Partition | State | Priority
        | Submitted | Start | TimeLimit | NodeCount | Cpus | MinCpus | Tasks | CpusPerTask
        | Sockets | MinMemory | PerNode | PerJob | PerSocket | CpusPerGpu | MemoryPerGpu
        | Feature | OverSubscribe | Dependency | RequiredNodes | Nodes | PlannedNodes
        | ExcludedNodes | Exclusive | Eligible | Accruing | Preempted | Restarts | Requeue
        | Nice => value.into(),
    }
}

/// Reads the whole queue at once.
pub fn parse(text: &str, format: &QueueFormat, zone: &Zone) -> Result<Parsed<Job>, ParseError> {
    Reader::new(format, zone).finish(text)
}

/// Reads the queue piece by piece. squeue is the slowest command, and this keeps up with it.
pub struct Reader {
    format: QueueFormat,
    zone: Zone,
    row_end: String,
    /// Where each of [`Column::ALL`] is in a row.
    positions: Vec<Option<usize>>,
    parsed: Parsed<Job>,
    tres_texts: SharedTexts,
}

/// Gives jobs that have the same text one copy of it. Most of a long queue is a few kinds of job.
#[derive(Default)]
struct SharedTexts(HashSet<Name>);

impl SharedTexts {
    const MOST: usize = 4096;

    fn share(&mut self, text: &str) -> Name {
        if let Some(known) = self.0.get(text) {
            return known.clone();
        }
        if self.0.len() == Self::MOST {
            self.0.clear();
        }
        let name = Name::from(text);
        self.0.insert(name.clone());
        name
    }
}

impl Reader {
    pub fn new(format: &QueueFormat, zone: &Zone) -> Self {
        let positions = Column::ALL.iter().map(|column| format.position(*column));
        Self {
            format: format.clone(),
            zone: zone.clone(),
            row_end: format.row_end(),
            positions: positions.collect(),
            parsed: Parsed::in_own_mapping(),
            tres_texts: SharedTexts::default(),
        }
    }

    /// Reads the whole jobs in `text`, and returns what follows the last.
    fn read_rows<'a>(&mut self, text: &'a str) -> &'a str {
        let expected = self.format.fields.len();
        let positions = &self.positions;
        self.format.for_each_row(text, |values| {
            let found = values.len();
            let job = if found == expected {
                Row { values, positions }.job(&self.zone, &mut self.tres_texts)
            } else {
                Err(RecordError::FieldCount { found, expected })
            };
            self.parsed.push(values[0], job);
        })
    }

    /// Takes the whole jobs off the front of `bytes`.
    pub fn consume(&mut self, bytes: &mut Vec<u8>) {
        // Output that never ends a job is not searched from its start again and again.
        let from = bytes.len().saturating_sub(1 << 16);
        let Some(at) = memchr::memmem::rfind(&bytes[from..], self.row_end.as_bytes()) else {
            return;
        };
        let end = from + at + self.row_end.len();
        // The strict check is much the faster of the two.
        if let Ok(text) = str::from_utf8(&bytes[..end]) {
            self.read_rows(text);
        } else {
            self.read_rows(&String::from_utf8_lossy(&bytes[..end]));
        }
        bytes.drain(..end);
    }

    /// Reads the `rest`. Fails when that stops in the middle of a job, since others may be missing too.
    fn finish(mut self, rest: &str) -> Result<Parsed<Job>, ParseError> {
        for line in self.read_rows(rest).lines() {
            if !line.trim().is_empty() && !line.starts_with(CLUSTER_HEADING) {
                return Err(ParseError::QueueCutShort);
            }
        }
        self.parsed.finish(rest, "job", "")
    }

    /// Reads the `rest` of the output, and puts all the jobs into `snapshot`.
    pub fn finish_into(
        self,
        rest: &str,
        snapshot: &mut Snapshot,
    ) -> Result<SkippedRecords, ParseError> {
        let mut parsed = self.finish(rest)?;
        // A document that is read back has them in this order too.
        parsed.records.sort_unstable_by_key(|job| job.id);
        // A federation lists a job as revoked on the clusters that did not get to run it.
        parsed.records.retain(|job| job.state.0 != "REVOKED");
        snapshot.ended_jobs.clear();
        for mut job in parsed.records.extract_if(.., |job| job.ending.is_some()) {
            if !snapshot.is_mine(&job)
                && let Some(ending) = &mut job.ending
            {
                ending.log = None;
            }
            snapshot.ended_jobs.push(job);
        }
        snapshot.jobs = Some(parsed.records);
        Ok(parsed.skipped)
    }
}

struct Row<'a> {
    values: &'a [&'a str],
    positions: &'a [Option<usize>],
}

impl<'a> Row<'a> {
    fn raw(&self, column: Column) -> &'a str {
        self.positions[column as usize].map_or("", |position| self.values[position])
    }

    fn get(&self, column: Column) -> Option<&'a str> {
        values::present(self.raw(column))
    }

    fn name(&self, column: Column) -> Option<Name> {
        self.get(column).map(Name::from)
    }

    fn number(&self, column: Column) -> Option<u32> {
        self.raw(column).parse().ok()
    }

    fn required(&self, column: Column) -> Result<u32, RecordError> {
        let value = self.raw(column);
        // Counts of nodes can be a range, whose low end is what the job needs.
        let low_end = value.split('-').next().unwrap_or(value);
        low_end.parse().map_err(|_| RecordError::NotANumber {
            column: column.name(),
            value: value.into(),
        })
    }

    /// A list of nodes that only bears on the forecast. A broken one does not cost the job its
    /// place in the counts.
    fn optional_hostlist(&self, column: Column) -> Option<Name> {
        checked_hostlist(self.get(column)).unwrap_or_default()
    }

    fn gres_requests(&self) -> Vec<GresRequest> {
        let mut requests = Vec::new();
        requests.extend(gres::asks(self.raw(Column::PerNode), Per::Node));
        requests.extend(gres::asks(self.raw(Column::PerJob), Per::Job));
        requests.extend(gres::asks(self.raw(Column::PerTask), Per::Task));
        requests.extend(gres::asks(self.raw(Column::PerSocket), Per::Socket));
        requests.shrink_to_fit();
        requests
    }

    fn is_exclusive(&self) -> bool {
        match self.get(Column::Exclusive) {
            Some(kind) => matches!(kind, "NODE" | "TOPO"),
            // Until 26.05 brought `Exclusive`, `NO` here meant a whole node.
            None => self.raw(Column::OverSubscribe) == "NO",
        }
    }

    fn extras(&self, zone: &Zone) -> Option<Box<JobExtras>> {
        let extras = JobExtras {
            licenses: self.name(Column::Licenses),
            preempted: values::time(self.raw(Column::Preempted), zone),
            restarts: self.number(Column::Restarts).unwrap_or(0),
            nice: self.raw(Column::Nice).parse().unwrap_or(0),
        };
        (extras != JobExtras::default()).then(|| Box::new(extras))
    }

    fn job(&self, zone: &Zone, tres_texts: &mut SharedTexts) -> Result<Job, RecordError> {
        use Column::*;
        let mut job = Job {
            id: self.required(Id)?,
            array: self.array()?,
            het: self.number(HetId).zip(self.number(HetOffset)),
            name: self.raw(JobName).into(),
            user: self.raw(User).into(),
            account: self.name(Account),
            qos: self.name(Qos),
            partition: self.raw(Partition).into(),
            state: JobState(self.name(State).ok_or(RecordError::Missing("state"))?),
            reason: self
                .get(Reason)
                .filter(|reason| *reason != "None")
                .map(Name::from),
            priority: self.number(Priority).unwrap_or(0),
            submitted: values::time(self.raw(Submitted), zone),
            start: values::time(self.raw(Start), zone),
            time_limit: values::limit(self.raw(TimeLimit)),
            node_count: self.required(NodeCount)?,
            cpus: self.required(Cpus)?,
            tasks: self.number(Tasks).unwrap_or(1),
            min_cpus_per_node: self.number(MinCpus).unwrap_or(0),
            sockets_per_node: self.number(Sockets),
            memory_request: None,
            tres_memory: values::keyed(self.raw(Tres), "mem")
                .and_then(|memory| memory.parse().ok()),
            gres: self.gres_requests(),
            tres_gpus: gres::tres_gpus(self.raw(Tres)).and_then(|gpus| gpus.try_into().ok()),
            exclusive: self.is_exclusive(),
            oversubscribe: self.raw(Column::OverSubscribe) == "YES",
            constraint: self.name(Feature),
            reservation: self.name(Reservation),
            dependency: self.name(Dependency),
            nodes: checked_hostlist(self.get(Nodes))?,
            planned_nodes: self.optional_hostlist(PlannedNodes),
            required_nodes: self.optional_hostlist(RequiredNodes),
            excluded_nodes: self.optional_hostlist(ExcludedNodes),
            tres: self.get(Tres).map(|text| tres_texts.share(text)),
            eligible: values::time(self.raw(Eligible), zone),
            accruing_since: values::time(self.raw(Accruing), zone),
            requeue: self.number(Requeue).map(|requeue| requeue != 0),
            extras: self.extras(zone),
            ending: None,
        };
        job.memory_request = self.memory_request(&job);
        if job.is_pending() {
            job.cpus = self.cpus_of_pending(&job);
            job.drop_stale_plan();
        }
        if job.outcome().is_some() {
            job.ending = Some(Box::new(self.ending(&job, zone)));
        }
        Ok(job)
    }

    fn ending(&self, job: &Job, zone: &Zone) -> Ending {
        let mut ending = Ending {
            at: values::time(self.raw(Column::End), zone),
            ..Ending::default()
        };
        ending::read_exit_status(self.raw(Column::ExitCode), &mut ending);
        // Some releases name a log for the jobs of srun and salloc too, which write none.
        let is_batch = self.number(Column::IsBatch).is_some_and(|flag| flag > 0);
        if is_batch && let Some(std_out) = self.get(Column::StdOut) {
            ending.log = Some(ending::log_path(job, std_out, self.get(Column::WorkDir)));
        }
        ending
    }

    /// NumCPUs of a pending job can be too low, so this is the most that any of its options implies.
    fn cpus_of_pending(&self, job: &Job) -> u32 {
        let per_task = self.number(Column::CpusPerTask).unwrap_or(1);
        let per_gpu = gres::per_gpu(self.raw(Column::CpusPerGpu)).unwrap_or(0);
        let by_tasks = per_task.saturating_mul(job.tasks);
        let by_gpus = u32::try_from(per_gpu.saturating_mul(job.gpus())).unwrap_or(u32::MAX);
        let by_nodes = job.min_cpus_per_node.saturating_mul(job.node_count);
        job.cpus.max(by_tasks).max(by_gpus).max(by_nodes)
    }

    fn array(&self) -> Result<Option<Box<ArrayTasks>>, RecordError> {
        let Some(indexes) = self.get(Column::ArrayIndexes) else {
            return Ok(None);
        };
        let (list, throttle) = indexes.split_once('%').unwrap_or((indexes, ""));
        let Some(count) = values::index_count(list) else {
            return Err(RecordError::ArrayTasks(indexes.into()));
        };
        let count = u32::try_from(count).unwrap_or(u32::MAX);
        if count > MAX_ARRAY_TASKS {
            return Err(RecordError::TooManyArrayTasks);
        }
        Ok(Some(Box::new(ArrayTasks {
            count,
            job_id: self.required(Column::ArrayId)?,
            indexes: indexes.into(),
            throttle: throttle.parse().ok(),
        })))
    }

    /// squeue prints a request per CPU and one per node alike. The TRES total tells them apart.
    fn memory_request(&self, job: &Job) -> Option<MemoryRequest> {
        if let Some(each) = gres::per_gpu(self.raw(Column::MemoryPerGpu)) {
            return Some(MemoryRequest::Gpu(Mebibytes(each)));
        }
        let each: Mebibytes = self.raw(Column::MinMemory).parse().ok()?;
        let counted = |key| {
            values::keyed(self.raw(Column::Tres), key).and_then(|count| count.parse::<u64>().ok())
        };
        let cpus = counted("cpu").unwrap_or(job.cpus.into());
        let nodes = counted("node").unwrap_or(job.node_count.into());
        match job.tres_memory {
            Some(_) if each == Mebibytes::ZERO => Some(MemoryRequest::WholeNode),
            None if each == Mebibytes::ZERO => None,
            // With several threads to a core, a running job may be charged for fewer CPUs than it holds.
            Some(total) if total > each * nodes && total <= each * cpus => {
                Some(MemoryRequest::Cpu(each))
            }
            _ => Some(MemoryRequest::Node(each)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_split_anywhere_reads_as_the_whole_does() {
        let fields = ["JobID", "State", "NumNodes", "NumCPUs", "Name"]
            .map(String::from)
            .into();
        let format = QueueFormat {
            fields,
            separator: "|".into(),
            terminator: "END".into(),
        };
        let zone = Zone::default();
        let output = b"1|RUNNING|1|2|\xe7\x95\x8c\nEND\nbrokenEND\n3|PENDING|1|4|\xffEND\n";
        let whole = parse(&String::from_utf8_lossy(output), &format, &zone).unwrap();
        assert_eq!((whole.records.len(), whole.skipped.count), (2, 1));
        for size in 1..output.len() {
            let mut reader = Reader::new(&format, &zone);
            let mut bytes = Vec::new();
            for piece in output.chunks(size) {
                bytes.extend(piece);
                reader.consume(&mut bytes);
            }
            let read = reader.finish(&String::from_utf8(bytes).unwrap()).unwrap();
            assert_eq!((&read.records, read.skipped.count), (&whole.records, 1));
        }
    }
}
