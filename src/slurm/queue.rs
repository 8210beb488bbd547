//! `squeue -O`: which fields to ask for, and how to read them.

use serde::{Deserialize, Serialize};

use super::{Parsed, Unreadable, child::MAPPED, fields::checked_hostlist, gres, values};
use crate::model::{
    ArrayTasks, Job, JobState, MAX_ARRAY_TASKS, Mebibytes, MemoryRequest, Name, Per, Zone,
    text::excerpt,
};

macro_rules! columns {
    ($($column:ident $name:literal)*) => {
        #[derive(Clone, Copy)]
        enum Column { $($column),* }
        const COLUMNS: &[&str] = &[$($name),*];
    };
}

// A release that lacks a field (`ExcNodes` before 24.05, `Exclusive` before 26.05) complains,
// prints an empty column and succeeds, so one list serves them all. The name is last because it
// is the freest text.
columns! {
    Id "JobID" ArrayId "ArrayJobID" ArrayIndexes "ArrayTaskID" HetId "HetJobID" HetOffset "HetJobOffset"
    Partition "Partition" User "UserName" Account "Account" Qos "QOS" State "State" Reason "Reason"
    Priority "PriorityLong" Submitted "SubmitTime" Start "StartTime" TimeLimit "TimeLimit"
    NodeCount "NumNodes" Cpus "NumCPUs" MinCpus "MinCpus" Tasks "NumTasks" CpusPerTask "cpus-per-task"
    Sockets "Sockets" MinMemory "MinMemory" Tres "tres-alloc" PerNode "tres-per-node" PerJob "tres-per-job"
    PerTask "tres-per-task" PerSocket "tres-per-socket" CpusPerGpu "cpus-per-tres" MemoryPerGpu "mem-per-tres"
    Feature "Feature" OverSubscribe "OverSubscribe" Reservation "Reservation" Dependency "Dependency"
    Required "ReqNodes" Nodes "NodeList" Planned "SchedNodes" Excluded "ExcNodes" Exclusive "Exclusive" JobName "Name"
}

/// How the queue was printed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Format {
    pub fields: Vec<String>,
    pub separator: String,
    /// Ends each job. squeue adds a newline.
    pub terminator: String,
}

impl Format {
    /// Delimiters that differ on every call, so that no job's name can be made to hold them.
    pub fn unguessable() -> Self {
        let random = |start: char, length| {
            [start]
                .into_iter()
                .chain(std::iter::repeat_with(fastrand::alphabetic).take(length))
                .collect()
        };
        Self {
            fields: COLUMNS.iter().map(|&name| name.into()).collect(),
            separator: random('\x1f', 3),
            terminator: random('\x1e', 12),
        }
    }

    /// For text whose first line names its `|`-separated fields, and the text after that line.
    pub fn from_header(text: &str) -> Option<(Self, &str)> {
        let (header, rest) = text.split_once('\n')?;
        let fields: Vec<String> = header.split('|').map(|field| field.trim().into()).collect();
        fields.iter().any(|field| field == "JobID").then(|| {
            (
                Self {
                    fields,
                    separator: "|".into(),
                    terminator: String::new(),
                },
                rest,
            )
        })
    }

    /// The argument of `-O`. A suffix after the colon also lifts the 20-character limit.
    pub fn argument(&self) -> String {
        let suffix = |index| {
            if index + 1 == self.fields.len() {
                &self.terminator
            } else {
                &self.separator
            }
        };
        let fields = self
            .fields
            .iter()
            .enumerate()
            .map(|(index, field)| format!("{field}:{}", suffix(index)));
        fields.collect::<Vec<_>>().join(",")
    }

    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields
            .iter()
            .position(|known| known.eq_ignore_ascii_case(field))
    }

    /// Calls `each` with the values of every job, and returns what is left after the last.
    pub(super) fn for_each_row<'a>(
        &self,
        text: &'a str,
        mut each: impl FnMut(&[&'a str]),
    ) -> &'a str {
        let (end, separator) = (format!("{}\n", self.terminator), self.separator.as_bytes());
        let mut values = Vec::with_capacity(self.fields.len());
        let mut from = 0;
        for to in memchr::memmem::find_iter(text.as_bytes(), &end) {
            let mut row = &text[from..to];
            from = to + end.len();
            while let Some(rest) = row.strip_prefix("CLUSTER: ") {
                row = rest.split_once('\n').map_or("", |(_, rest)| rest);
            }
            values.clear();
            let mut start = 0;
            for at in separator
                .first()
                .into_iter()
                .flat_map(|first| memchr::memchr_iter(*first, row.as_bytes()))
            {
                if at >= start
                    && values.len() + 1 < self.fields.len()
                    && row.as_bytes()[at..].starts_with(separator)
                {
                    values.push(&row[start..at]);
                    start = at + separator.len();
                }
            }
            values.push(&row[start..]);
            if !row.trim().is_empty() {
                each(&values);
            }
        }
        &text[from..]
    }
}

/// Reads the queue piece by piece. squeue is the slowest command, and this keeps up with it.
pub struct Reader {
    format: Format,
    zone: Zone,
    end: String,
    positions: Vec<Option<usize>>,
    parsed: Parsed<Job>,
}

impl Reader {
    pub fn new(format: &Format, zone: &Zone) -> Self {
        let (positions, mut parsed) = (
            COLUMNS
                .iter()
                .map(|column| format.position(column))
                .collect(),
            Parsed::default(),
        );
        let _ = parsed.records.try_reserve_exact(MAPPED / size_of::<Job>());
        Self {
            format: format.clone(),
            zone: zone.clone(),
            end: format!("{}\n", format.terminator),
            positions,
            parsed,
        }
    }

    /// Gives what follows the last whole job.
    fn read<'a>(&mut self, text: &'a str) -> &'a str {
        let fields = self.format.fields.len();
        self.format.for_each_row(text, |values| {
            let job = match values.len() {
                count if count == fields => Row {
                    values,
                    positions: &self.positions,
                }
                .job(&self.zone),
                count => Err(format!("it has {count} fields instead of {fields}").into()),
            };
            self.parsed.push(values[0], job);
        })
    }

    /// Takes the whole jobs off the front of `bytes`.
    pub fn consume(&mut self, bytes: &mut Vec<u8>) {
        // Output that never ends a job is not searched from its start again and again.
        let from = bytes.len().saturating_sub(1 << 16);
        if let Some(at) = memchr::memmem::rfind(&bytes[from..], self.end.as_bytes()) {
            let whole = from + at + self.end.len();
            match std::str::from_utf8(&bytes[..whole]) {
                Ok(text) => _ = self.read(text),
                Err(_) => _ = self.read(&String::from_utf8_lossy(&bytes[..whole])),
            }
            bytes.drain(..whole);
        }
    }

    /// Reads the `rest`. Fails when that stops in the middle of a job, since then others may be missing too.
    pub fn finish(mut self, rest: &str) -> Result<Parsed<Job>, String> {
        if self
            .read(rest)
            .lines()
            .any(|line| !line.trim().is_empty() && !line.starts_with("CLUSTER: "))
        {
            return Err("the list of jobs is cut short or not in the format asked for".into());
        }
        self.parsed.finish(rest, "job", "")
    }
}

pub fn parse(text: &str, format: &Format, zone: &Zone) -> Result<Parsed<Job>, String> {
    Reader::new(format, zone).finish(text)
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

    fn required(&self, column: Column) -> Result<u32, String> {
        let complaint = || {
            format!(
                "{} `{}` is not a number",
                COLUMNS[column as usize],
                excerpt(self.raw(column))
            )
        };
        // Counts of nodes can be a range, whose low end is what the job needs.
        self.raw(column)
            .split('-')
            .next()
            .and_then(|number| number.parse().ok())
            .ok_or_else(complaint)
    }

    fn job(&self, zone: &Zone) -> Result<Job, Unreadable> {
        use Column::*;
        let spellings = [
            (PerNode, Per::Node),
            (PerJob, Per::Job),
            (PerTask, Per::Task),
            (PerSocket, Per::Socket),
        ];
        let mut asks: Vec<_> = spellings
            .into_iter()
            .flat_map(|(column, per)| gres::asks(self.raw(column), per))
            .collect();
        asks.shrink_to_fit();
        let mut job = Job {
            id: self.required(Id)?,
            array: self.array()?,
            het: self.number(HetId).zip(self.number(HetOffset)),
            name: self.raw(JobName).into(),
            user: self.raw(User).into(),
            account: self.name(Account),
            qos: self.name(Qos),
            partition: self.raw(Partition).into(),
            state: JobState(
                self.name(State)
                    .ok_or_else(|| "it has no state".to_owned())?,
            ),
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
            gres: asks,
            tres_gpus: gres::tres_gpus(self.raw(Tres)).and_then(|gpus| gpus.try_into().ok()),
            // Until 26.05 brought `Exclusive`, `NO` here meant a whole node.
            exclusive: self
                .get(Exclusive)
                .map_or(self.raw(OverSubscribe) == "NO", |kind| {
                    matches!(kind, "NODE" | "TOPO")
                }),
            constraint: self.name(Feature),
            reservation: self.name(Reservation),
            dependency: self.name(Dependency),
            nodes: checked_hostlist(self.get(Nodes))?,
            // Lists that only bear on the forecast do not cost the job its place in the counts.
            planned_nodes: checked_hostlist(self.get(Planned)).unwrap_or_default(),
            required_nodes: checked_hostlist(self.get(Required)).unwrap_or_default(),
            excluded_nodes: checked_hostlist(self.get(Excluded)).unwrap_or_default(),
        };
        job.memory_request = self.memory_request(&job);
        if job.is_pending() {
            // NumCPUs of a pending job can be too low.
            let by_tasks = job
                .tasks
                .saturating_mul(self.number(CpusPerTask).unwrap_or(1));
            let by_gpus = gres::per_gpu(self.raw(CpusPerGpu))
                .unwrap_or(0)
                .saturating_mul(job.gpus());
            let by_nodes = job.min_cpus_per_node.saturating_mul(job.node_count);
            job.cpus = job
                .cpus
                .max(by_tasks)
                .max(by_nodes)
                .max(by_gpus.try_into().unwrap_or(u32::MAX));
        }
        Ok(job)
    }

    fn array(&self) -> Result<Option<Box<ArrayTasks>>, Unreadable> {
        let Some(indexes) = self.get(Column::ArrayIndexes) else {
            return Ok(None);
        };
        let (list, throttle) = indexes.split_once('%').unwrap_or((indexes, ""));
        let count = values::index_count(list)
            .ok_or_else(|| format!("its array tasks `{}` cannot be counted", excerpt(indexes)))?;
        let count = u32::try_from(count)
            .ok()
            .filter(|count| *count <= MAX_ARRAY_TASKS);
        let past_limit = || {
            Unreadable::PastLimit(format!(
                "its array has more than {MAX_ARRAY_TASKS} tasks, which is past the limit"
            ))
        };
        Ok(Some(Box::new(ArrayTasks {
            count: count.ok_or_else(past_limit)?,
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
        let (cpus, nodes) = (
            counted("cpu").unwrap_or(job.cpus.into()),
            counted("node").unwrap_or(job.node_count.into()),
        );
        match job.tres_memory {
            total if each == Mebibytes::ZERO => total.map(|_| MemoryRequest::WholeNode),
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
        let (format, zone) = (
            Format {
                fields,
                separator: "|".into(),
                terminator: "END".into(),
            },
            Zone::default(),
        );
        let output = b"1|RUNNING|1|2|\xe7\x95\x8c\nEND\nbrokenEND\n3|PENDING|1|4|\xffEND\n";
        let whole = parse(&String::from_utf8_lossy(output), &format, &zone).unwrap();
        assert_eq!((whole.records.len(), whole.losses.count), (2, 1));
        for size in 1..output.len() {
            let (mut reader, mut bytes) = (Reader::new(&format, &zone), Vec::new());
            for piece in output.chunks(size) {
                bytes.extend(piece);
                reader.consume(&mut bytes);
            }
            let read = reader.finish(&String::from_utf8(bytes).unwrap()).unwrap();
            assert_eq!((&read.records, read.losses.count), (&whole.records, 1));
        }
    }
}
