//! The records of `scontrol show assoc_mgr`, on one line or on several.

use crate::{
    model::{Association, GroupLimits, JobLimits, Name, Qos, QosUsage, Tres, Usage},
    slurm::{
        ParseError, RecordError,
        fields::{self, Fields},
        tres::{Gauge, TresGauges},
    },
};

pub const TITLE: &str = "Current Association Manager state";
pub const USERS_HEADING: &str = "User Records";
pub const ASSOCIATIONS_HEADING: &str = "Association Records";
pub const QOS_HEADING: &str = "QOS Records";

/// The three parts of the output. One that has no records has no heading either.
pub struct Sections<'a> {
    users: &'a str,
    associations: &'a str,
    qos: &'a str,
}

impl<'a> Sections<'a> {
    pub fn of(text: &'a str) -> Result<Self, ParseError> {
        let Some((_, body)) = text.split_once(TITLE) else {
            return Err(ParseError::NotOutputOf("`scontrol show assoc_mgr`"));
        };
        let (body, qos) = split_at_heading(body, QOS_HEADING);
        let (users, associations) = split_at_heading(body, ASSOCIATIONS_HEADING);
        Ok(Self {
            users,
            associations,
            qos,
        })
    }

    pub fn users(&self) -> impl Iterator<Item = Fields<'a>> + use<'a> {
        fields::records(self.users, "UserName=").map(Fields::of)
    }

    pub fn associations(&self) -> impl Iterator<Item = Fields<'a>> + use<'a> {
        fields::records(self.associations, "ClusterName=").map(Fields::of)
    }

    pub fn qos(&self) -> impl Iterator<Item = QosRecord<'a>> + use<'a> {
        fields::records(self.qos, "QOS=").map(QosRecord::of)
    }
}

fn split_at_heading<'a>(text: &'a str, heading: &str) -> (&'a str, &'a str) {
    text.split_once(&format!("\n{heading}"))
        .unwrap_or((text, ""))
}

/// A name with its number, as in `ann(1001)`.
pub struct Numbered<'a> {
    pub name: &'a str,
    pub number: Option<&'a str>,
}

impl<'a> Numbered<'a> {
    pub fn of(value: &'a str) -> Self {
        match value
            .strip_suffix(')')
            .and_then(|rest| rest.rsplit_once('('))
        {
            Some((name, number)) => Self {
                name,
                number: Some(number),
            },
            None => Self {
                name: value,
                number: None,
            },
        }
    }
}

/// What the fields call each of the group limits.
pub struct Keys {
    jobs: &'static str,
    submitted_jobs: &'static str,
    accruing_jobs: &'static str,
    tres: &'static str,
    tres_run_minutes: &'static str,
}

const GROUP: Keys = Keys {
    jobs: "GrpJobs",
    submitted_jobs: "GrpSubmitJobs",
    accruing_jobs: "GrpJobsAccrue",
    tres: "GrpTRES",
    tres_run_minutes: "GrpTRESRunMins",
};

const PER_USER: Keys = Keys {
    jobs: "MaxJobsPU",
    submitted_jobs: "MaxSubmitJobsPU",
    accruing_jobs: "MaxJobsAccruePU",
    tres: "MaxTRESPU",
    tres_run_minutes: "MaxTRESRunMinsPU",
};

const PER_ACCOUNT: Keys = Keys {
    jobs: "MaxJobsPA",
    submitted_jobs: "MaxSubmitJobsPA",
    accruing_jobs: "MaxJobsAccruePA",
    tres: "MaxTRESPA",
    tres_run_minutes: "MaxTRESRunMinsPA",
};

/// Group limits with their use.
pub struct Metered {
    pub limits: GroupLimits,
    pub usage: Usage,
}

impl Metered {
    fn of(fields: &Fields, keys: &Keys) -> Self {
        let gauge = |key| Gauge::parse(fields.raw(key).unwrap_or_default());
        let gauges = |key| TresGauges::parse(fields.raw(key).unwrap_or_default());
        let jobs = gauge(keys.jobs);
        let submitted_jobs = gauge(keys.submitted_jobs);
        let accruing_jobs = gauge(keys.accruing_jobs);
        let wall = gauge("GrpWall");
        let tres = gauges(keys.tres);
        let tres_minutes = gauges("GrpTRESMins");
        let tres_run_minutes = gauges(keys.tres_run_minutes);
        Self {
            limits: GroupLimits {
                jobs: jobs.limit,
                submitted_jobs: submitted_jobs.limit,
                accruing_jobs: accruing_jobs.limit,
                wall_minutes: wall.limit,
                tres: tres.limits,
                tres_minutes: tres_minutes.limits,
                tres_run_minutes: tres_run_minutes.limits,
            },
            usage: Usage {
                jobs: jobs.used,
                submitted_jobs: submitted_jobs.used,
                accruing_jobs: accruing_jobs.used,
                wall_minutes: wall.used,
                tres: tres.used,
                tres_minutes: tres_minutes.used,
                tres_run_minutes: tres_run_minutes.used,
            },
        }
    }
}

fn job_limits(fields: &Fields) -> JobLimits {
    let tres = |key| Tres::parse(fields.raw(key).unwrap_or_default());
    JobLimits {
        wall_minutes: fields.number("MaxWallPJ"),
        tres: tres("MaxTRESPJ"),
        tres_per_node: tres("MaxTRESPN"),
        tres_minutes: tres("MaxTRESMinsPJ"),
        min_tres: tres("MinTRESPJ"),
    }
}

/// Its QOS are unknown, and its fair-share factor has two decimals.
pub fn association(fields: &Fields) -> Result<Association, RecordError> {
    let account = Name::from(fields.required("Account")?);
    // A record that is cut short must not pass for one without limits.
    fields
        .raw("MaxTRESMinsPJ")
        .ok_or(RecordError::Missing("MaxTRESMinsPJ"))?;
    let name = |key| {
        fields
            .get(key)
            .map(|value| Name::from(Numbered::of(value).name))
    };
    let max = |key| Gauge::parse(fields.raw(key).unwrap_or_default()).limit;
    let user = name("UserName");
    let group = Metered::of(fields, &GROUP);
    let mut association = Association {
        account: account.clone(),
        user: user.clone(),
        partition: fields.get("Partition").map(Name::from),
        parent: name("ParentAccount"),
        is_default: false,
        qos: None,
        default_qos: None,
        priority: fields.number("Priority").unwrap_or(0),
        fair_share: None,
        min_priority_to_reserve: fields.number("MinPrioThresh"),
        group: group.limits,
        max_jobs: max("MaxJobs"),
        max_submitted_jobs: max("MaxSubmitJobs"),
        max_accruing_jobs: max("MaxJobsAccrue"),
        per_job: job_limits(fields),
        usage: Some(group.usage),
    };
    if user.is_some() {
        association.parent = Some(account);
        association.is_default = fields.raw("DefAssoc") == Some("Yes");
        association.fair_share = fair_share(fields);
    }
    Ok(association)
}

fn fair_share(fields: &Fields) -> Option<f64> {
    let factor = fields
        .raw("SharesRaw/Norm/Level/Factor")?
        .rsplit('/')
        .next()?;
    factor
        .parse()
        .ok()
        .filter(|factor| (0.0..=1.0).contains(factor))
}

pub struct QosRecord<'a> {
    pub fields: Fields<'a>,
    accounts: &'a str,
    users: &'a str,
}

/// One user's or account's use of a QOS.
pub struct Entry<'a> {
    /// An account, or `ann(1001)`, or before 23.02 the bare uid.
    pub key: &'a str,
    text: &'a str,
    keys: &'static Keys,
}

impl<'a> Entry<'a> {
    pub fn fields(&self) -> Fields<'a> {
        Fields::of(self.text)
    }

    pub fn metered(&self) -> Metered {
        Metered::of(&self.fields(), self.keys)
    }
}

impl<'a> QosRecord<'a> {
    fn of(record: &'a str) -> Self {
        let (record, users) = record.split_once("User Limits").unwrap_or((record, ""));
        let (own, accounts) = record.split_once("Account Limits").unwrap_or((record, ""));
        Self {
            fields: Fields::of(own),
            accounts,
            users,
        }
    }

    pub fn name(&self) -> &'a str {
        Numbered::of(self.fields.raw("QOS").unwrap_or_default()).name
    }

    pub fn accounts(&self) -> Vec<Entry<'a>> {
        entries(self.accounts, &PER_ACCOUNT)
    }

    pub fn users(&self) -> Vec<Entry<'a>> {
        entries(self.users, &PER_USER)
    }

    /// Without its rules, or anything per user or per account.
    pub fn qos(&self) -> Result<Qos, RecordError> {
        self.fields.required("QOS")?;
        if self.users.is_empty() {
            return Err(RecordError::Missing("User Limits"));
        }
        let group = Metered::of(&self.fields, &GROUP);
        let mode = self.fields.get("PreemptMode").filter(|mode| *mode != "OFF");
        Ok(Qos {
            name: self.name().into(),
            priority: self.fields.required_number("Priority")?,
            preempt_mode: mode.map(Name::from),
            min_priority_to_reserve: self.fields.number("MinPrioThresh"),
            rules: None,
            group: group.limits,
            per_job: job_limits(&self.fields),
            per_user: None,
            per_account: None,
            usage: Some(QosUsage {
                total: group.usage,
                ..QosUsage::default()
            }),
        })
    }
}

/// Each entry starts with its limit on jobs, and the word before that is its key.
fn entries<'a>(text: &'a str, keys: &'static Keys) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    let mut end = text.len();
    for start in memchr::memmem::rfind_iter(text.as_bytes(), keys.jobs) {
        let before = text[..start].trim_end().trim_end_matches("={");
        let key = before
            .rsplit(char::is_whitespace)
            .next()
            .unwrap_or_default();
        entries.push(Entry {
            key,
            text: text.get(start..end).unwrap_or_default(),
            keys,
        });
        end = before.len() - key.len();
    }
    entries.reverse();
    entries
}
