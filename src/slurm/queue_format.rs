//! The columns that squeue is asked for, and the delimiters between them.

use serde::{Deserialize, Serialize};

macro_rules! columns {
    ($($column:ident = $name:literal,)*) => {
        /// A field of `squeue -O`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Column { $($column),* }

        impl Column {
            pub const ALL: &[Self] = &[$(Self::$column),*];

            /// squeue's name for the field.
            pub fn name(self) -> &'static str {
                match self { $(Self::$column => $name),* }
            }
        }
    };
}

// A release that lacks a field (`ExcNodes` before 24.05, `Exclusive` before 26.05) complains,
// prints an empty column and succeeds, so one list serves them all. The job's name is last because
// it is the freest text.
columns! {
    Id = "JobID",
    ArrayId = "ArrayJobID",
    ArrayIndexes = "ArrayTaskID",
    HetId = "HetJobID",
    HetOffset = "HetJobOffset",
    Partition = "Partition",
    User = "UserName",
    Account = "Account",
    Qos = "QOS",
    State = "State",
    Reason = "Reason",
    Priority = "PriorityLong",
    Submitted = "SubmitTime",
    Start = "StartTime",
    TimeLimit = "TimeLimit",
    NodeCount = "NumNodes",
    Cpus = "NumCPUs",
    MinCpus = "MinCpus",
    Tasks = "NumTasks",
    CpusPerTask = "cpus-per-task",
    Sockets = "Sockets",
    MinMemory = "MinMemory",
    Tres = "tres-alloc",
    PerNode = "tres-per-node",
    PerJob = "tres-per-job",
    PerTask = "tres-per-task",
    PerSocket = "tres-per-socket",
    CpusPerGpu = "cpus-per-tres",
    MemoryPerGpu = "mem-per-tres",
    Feature = "Feature",
    OverSubscribe = "OverSubscribe",
    Reservation = "Reservation",
    Dependency = "Dependency",
    RequiredNodes = "ReqNodes",
    Nodes = "NodeList",
    PlannedNodes = "SchedNodes",
    ExcludedNodes = "ExcNodes",
    Exclusive = "Exclusive",
    Licenses = "Licenses",
    Eligible = "EligibleTime",
    Accruing = "AccrueTime",
    Preempted = "PreemptTime",
    Restarts = "RestartCnt",
    Requeue = "Requeue",
    Nice = "Nice",
    End = "EndTime",
    ExitCode = "exit_code",
    IsBatch = "BatchFlag",
    WorkDir = "WorkDir",
    StdOut = "StdOut",
    JobName = "Name",
}

impl Column {
    /// The column that squeue calls `name`, in any case.
    pub fn named(name: &str) -> Option<Self> {
        let mut columns = Self::ALL.iter().copied();
        columns.find(|column| column.name().eq_ignore_ascii_case(name))
    }
}

/// With `-M`, squeue prints this and the cluster's name on a line before the jobs.
pub const CLUSTER_HEADING: &str = "CLUSTER: ";

/// How the queue was printed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QueueFormat {
    pub fields: Vec<String>,
    pub separator: String,
    /// Ends each job. squeue adds a newline.
    pub terminator: String,
}

fn random_delimiter(start: char, letters: usize) -> String {
    let mut delimiter = String::from(start);
    delimiter.extend(std::iter::repeat_with(fastrand::alphabetic).take(letters));
    delimiter
}

impl QueueFormat {
    /// Delimiters that differ on every call, so that no job's name can be made to hold them.
    pub fn unguessable() -> Self {
        let names = Column::ALL.iter().map(|column| column.name().to_owned());
        Self {
            fields: names.collect(),
            separator: random_delimiter('\x1f', 3),
            terminator: random_delimiter('\x1e', 12),
        }
    }

    /// The format of a queue that was saved by hand, if `header` names its `|`-separated fields.
    pub fn from_header(header: &str) -> Option<Self> {
        let fields: Vec<String> = header.split('|').map(|field| field.trim().into()).collect();
        if !fields.iter().any(|field| field == Column::Id.name()) {
            return None;
        }
        Some(Self {
            fields,
            separator: "|".into(),
            terminator: String::new(),
        })
    }

    /// The argument of `-O`. A suffix after the colon also lifts the 20-character limit.
    pub fn argument(&self) -> String {
        let between = format!(":{},", self.separator);
        format!("{}:{}", self.fields.join(&between), self.terminator)
    }

    /// What follows each job.
    pub(super) fn row_end(&self) -> String {
        format!("{}\n", self.terminator)
    }

    pub(super) fn position(&self, column: Column) -> Option<usize> {
        let mut fields = self.fields.iter();
        fields.position(|field| field.eq_ignore_ascii_case(column.name()))
    }

    /// Calls `each` with the values of every job, and returns what is left after the last.
    pub(super) fn for_each_row<'a>(
        &self,
        text: &'a str,
        mut each: impl FnMut(&[&'a str]),
    ) -> &'a str {
        let row_end = self.row_end();
        let mut values = Vec::with_capacity(self.fields.len());
        let mut from = 0;
        for to in memchr::memmem::find_iter(text.as_bytes(), &row_end) {
            let mut row = &text[from..to];
            from = to + row_end.len();
            while let Some(rest) = row.strip_prefix(CLUSTER_HEADING) {
                row = rest.split_once('\n').map_or("", |(_, rest)| rest);
            }
            if !row.trim().is_empty() {
                self.split_row(row, &mut values);
                each(&values);
            }
        }
        &text[from..]
    }

    /// Fills `values` from `row`. The last value takes in any further separators.
    fn split_row<'a>(&self, row: &'a str, values: &mut Vec<&'a str>) {
        let separator = self.separator.as_bytes();
        let mut start = 0;
        values.clear();

        if let Some(&first_byte) = separator.first() {
            for at in memchr::memchr_iter(first_byte, row.as_bytes()) {
                let is_separator = at >= start && row.as_bytes()[at..].starts_with(separator);
                if is_separator && values.len() + 1 < self.fields.len() {
                    values.push(&row[start..at]);
                    start = at + separator.len();
                }
            }
        }
        values.push(&row[start..]);
    }
}
