//! Reads `sacct -P` with its header line, a line at a time, and keeps only the newest jobs.

use super::{
    coverage,
    steps::{self, Step, Steps},
};
use crate::{
    model::{
        Coverage, JobHistory, JobId, Mebibytes, PastJob, SharedNames, Time, TimeLimit, Tres, Used,
        Zone,
    },
    slurm::{ParseError, RecordError, SkippedRecords, values},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Column {
    Id,
    Name,
    User,
    Account,
    Partition,
    State,
    Submit,
    Eligible,
    Start,
    End,
    LimitMinutes,
    Limit,
    Allocated,
    Requested,
    Nodes,
    UsageTotals,
    MaxRss,
}

const HEADINGS: [(Column, &str); 17] = [
    (Column::Id, "JobID"),
    (Column::Name, "JobName"),
    (Column::User, "User"),
    (Column::Account, "Account"),
    (Column::Partition, "Partition"),
    (Column::State, "State"),
    (Column::Submit, "Submit"),
    (Column::Eligible, "Eligible"),
    (Column::Start, "Start"),
    (Column::End, "End"),
    (Column::LimitMinutes, "TimelimitRaw"),
    (Column::Limit, "Timelimit"),
    (Column::Allocated, "AllocTRES"),
    (Column::Requested, "ReqTRES"),
    (Column::Nodes, "NodeList"),
    (Column::UsageTotals, "TRESUsageInTot"),
    (Column::MaxRss, "MaxRSS"),
];

const REQUIRED: [Column; 4] = [Column::Id, Column::User, Column::Start, Column::End];

/// Where each [`Column`] is in a line.
struct Header {
    positions: [Option<usize>; HEADINGS.len()],
    field_count: usize,
}

impl Header {
    fn parse(line: &str, delimiter: &str) -> Result<Self, ParseError> {
        let fields: Vec<&str> = line.split(delimiter).map(str::trim).collect();
        let mut positions = [None; HEADINGS.len()];
        for (column, heading) in HEADINGS {
            let position = fields
                .iter()
                .position(|field| field.eq_ignore_ascii_case(heading));
            if position.is_none() && REQUIRED.contains(&column) {
                return Err(ParseError::NoColumn(heading));
            }
            positions[column as usize] = position;
        }
        Ok(Self {
            positions,
            field_count: fields.len(),
        })
    }

    /// A line with too many fields has the delimiter in its job's name. So the fields before the
    /// name are counted from the left, and those after it from the right.
    fn split<'a>(&'a self, line: &'a str, delimiter: &str) -> Result<Row<'a>, RecordError> {
        let mut fields = Vec::with_capacity(self.field_count);
        let mut field_start = 0;
        for position in memchr::memchr_iter(delimiter.as_bytes()[0], line.as_bytes()) {
            if position >= field_start && line[position..].starts_with(delimiter) {
                fields.push(&line[field_start..position]);
                field_start = position + delimiter.len();
            }
        }
        fields.push(&line[field_start..]);
        if fields.len() > self.field_count
            && let Some(first) = self.positions[Column::Name as usize]
        {
            let last = first + fields.len() - self.field_count;
            let length = |fields: &[&str]| -> usize {
                fields
                    .iter()
                    .map(|field| field.len() + delimiter.len())
                    .sum()
            };
            let name = &line[length(&fields[..first])..length(&fields[..=last]) - delimiter.len()];
            fields.splice(first..=last, [name]);
        }
        if fields.len() != self.field_count {
            return Err(RecordError::FieldCount {
                found: fields.len(),
                expected: self.field_count,
            });
        }
        Ok(Row {
            header: self,
            fields,
        })
    }
}

struct Row<'a> {
    header: &'a Header,
    fields: Vec<&'a str>,
}

impl Row<'_> {
    /// Empty where the column is missing.
    fn get(&self, column: Column) -> &str {
        self.header.positions[column as usize].map_or("", |position| self.fields[position])
    }

    fn time(&self, column: Column, zone: &Zone) -> Result<Option<Time>, RecordError> {
        let value = self.get(column).trim();
        if matches!(value, "" | "None" | "Unknown") {
            return Ok(None);
        }
        match values::time(value, zone) {
            Some(time) => Ok(Some(time)),
            None => Err(RecordError::Invalid {
                key: HEADINGS[column as usize].1,
                value: value.into(),
                expected: "a time in epoch seconds or as 2026-01-02T03:04:05",
            }),
        }
    }

    /// `None` for `Partition_Limit`, which does not say how long that was.
    fn time_limit(&self) -> Option<TimeLimit> {
        values::limit(self.get(Column::LimitMinutes))
            .or_else(|| values::limit(self.get(Column::Limit)))
    }

    /// `None` for a job that was never eligible, and so never waited for resources.
    fn job(
        &self,
        id: JobId,
        zone: &Zone,
        names: &mut SharedNames,
    ) -> Result<Option<PastJob>, RecordError> {
        let state = self
            .get(Column::State)
            .split(' ')
            .next()
            .unwrap_or_default();
        let allocated = self.get(Column::Allocated);
        let end = self.time(Column::End, zone)?;
        let mut start = self.time(Column::Start, zone)?;
        // Some releases give a job that was cancelled while it waited its end as its start.
        if state == "PENDING" || (allocated.is_empty() && start == end) {
            start = None;
        }
        let has_eligible = self.header.positions[Column::Eligible as usize].is_some();
        let eligible = if has_eligible {
            Column::Eligible
        } else {
            Column::Submit
        };
        let Some(eligible) = self.time(eligible, zone)?.or(start) else {
            return Ok(None);
        };
        let nodes = self.get(Column::Nodes);
        let mut job = PastJob {
            id,
            name: names.get(self.get(Column::Name)),
            user: names.get(self.get(Column::User)),
            account: names.get(self.get(Column::Account)),
            partition: names.get(self.get(Column::Partition)),
            state: names.get(state),
            nodes: names.get(if nodes == "None assigned" { "" } else { nodes }),
            eligible,
            start,
            end,
            time_limit: self.time_limit(),
            node_count: 0,
            cpus: 0,
            gpus: 0,
            memory: Mebibytes::ZERO,
        };
        let tres = if allocated.is_empty() {
            self.get(Column::Requested)
        } else {
            allocated
        };
        set_amounts(&mut job, tres);
        Ok(Some(job))
    }
}

fn set_amounts(job: &mut PastJob, tres: &str) {
    let mut gpus_of_models = 0u32;
    for (name, amount) in Tres::entries(tres) {
        let count = u32::try_from(amount).unwrap_or(u32::MAX);
        match name {
            Tres::CPU => job.cpus = count,
            Tres::NODE => job.node_count = count,
            Tres::GPU => job.gpus = count,
            Tres::MEMORY => job.memory = Mebibytes(amount),
            _ if name.starts_with("gres/gpu:") => {
                gpus_of_models = gpus_of_models.saturating_add(count)
            }
            _ => {}
        }
    }
    job.gpus = job.gpus.max(gpus_of_models);
}

/// Takes sacct's output line by line.
pub struct Reader {
    delimiter: String,
    zone: Zone,
    most_jobs: usize,
    header: Option<Header>,
    names: SharedNames,
    history: JobHistory,
    stated_coverage: Option<Coverage>,
    /// sacct lists a job's steps in a row. These are those of the job that was listed last.
    steps: Option<(JobId, Steps)>,
    skipped: SkippedRecords,
}

impl Reader {
    /// Times that name no zone are in `zone`. The `delimiter` starts with an ASCII character.
    pub fn new(delimiter: &str, zone: Zone, most_jobs: usize) -> Self {
        Self {
            delimiter: delimiter.into(),
            zone,
            most_jobs,
            header: None,
            names: SharedNames::default(),
            history: JobHistory::default(),
            stated_coverage: None,
            steps: None,
            skipped: SkippedRecords::default(),
        }
    }

    /// Reads all of `text`.
    pub fn read(mut self, text: &str) -> Result<JobHistory, ParseError> {
        for line in text.lines() {
            self.add_line(line)?;
        }
        self.finish()
    }

    /// Fails only if the first line is no header. A job that cannot be read is left out.
    pub fn add_line(&mut self, line: &str) -> Result<(), ParseError> {
        if line.trim().is_empty() {
            return Ok(());
        }
        if let Some(coverage) = coverage::parse(line) {
            self.stated_coverage = Some(coverage);
            return Ok(());
        }
        let Some(header) = self.header.take() else {
            self.header = Some(Header::parse(line, &self.delimiter)?);
            return Ok(());
        };
        let row = header.split(line, &self.delimiter);
        // A line without the delimiter is the rest of a name that holds a line break.
        if let Err(error) = row.and_then(|row| self.add_row(&row))
            && line.contains(&self.delimiter)
        {
            self.skipped.add(line, &error);
        }
        self.header = Some(header);
        Ok(())
    }

    fn add_row(&mut self, row: &Row) -> Result<(), RecordError> {
        let label = row.get(Column::Id).trim();
        let step_of = label.split_once('.').map(|(job, _)| job);
        let id = JobId::parse(step_of.unwrap_or(label)).ok_or(RecordError::Missing("JobID"))?;
        self.add_use(id, row)?;
        if step_of.is_some() {
            return Ok(());
        }
        self.history
            .jobs
            .extend(row.job(id, &self.zone, &mut self.names)?);
        if self.history.jobs.len() > self.most_jobs + self.most_jobs / 4 {
            self.history.tidy(self.most_jobs);
        }
        Ok(())
    }

    fn add_use(&mut self, id: JobId, row: &Row) -> Result<(), RecordError> {
        let totals = row.get(Column::UsageTotals);
        let max_rss = row.get(Column::MaxRss);
        if totals.is_empty() && max_rss.is_empty() {
            return Ok(());
        }
        let step = Step {
            start: row.time(Column::Start, &self.zone)?,
            end: row.time(Column::End, &self.zone)?,
            used: steps::used(totals, max_rss),
        };
        if self.steps.as_ref().is_some_and(|(last, _)| *last != id) {
            self.close_steps();
        }
        let (_, steps) = self.steps.get_or_insert((id, Steps::default()));
        steps.add(step);
        Ok(())
    }

    fn close_steps(&mut self) {
        if let Some((id, steps)) = self.steps.take()
            && steps.peak() != Used::default()
        {
            self.history.used.insert(id, steps.peak());
        }
    }

    /// Output that does not say what it covers is taken to cover the time of its jobs.
    pub fn finish(mut self) -> Result<JobHistory, ParseError> {
        if self.header.is_none() {
            return Err(ParseError::Empty);
        }
        self.close_steps();
        let mut history = self.history;
        history.skipped = self.skipped.count;
        if history.jobs.is_empty()
            && let Some(first) = self.skipped.examples.into_iter().next()
        {
            return Err(ParseError::NoneReadable {
                kind: "job",
                first,
                past_limit: false,
            });
        }
        let mut coverage = self
            .stated_coverage
            .unwrap_or_else(|| span_of(&history.jobs));
        coverage.since = coverage.since.max(history.coverage.since);
        history.coverage = coverage;
        history.tidy(self.most_jobs);
        history.jobs.shrink_to_fit();
        Ok(history)
    }
}

fn span_of(jobs: &[PastJob]) -> Coverage {
    let last_news = |job: &PastJob| job.end.or(job.start).unwrap_or(job.eligible);
    Coverage {
        since: jobs
            .iter()
            .map(|job| job.eligible)
            .min()
            .unwrap_or_default(),
        until: jobs.iter().map(last_news).max().unwrap_or_default(),
        ..Coverage::default()
    }
}
