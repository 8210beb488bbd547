//! What can be wrong with a request as it was written.

use std::fmt;

use super::{program::Program, setting::Place};
use crate::model::{Name, hostlist};

/// A fault in a request, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    place: Place,
    fault: Box<Fault>,
}

impl Error {
    /// The program that lacks an option, if that is the fault. A site's plugin may provide it.
    pub fn program_lacking_option(&self) -> Option<Program> {
        match *self.fault {
            Fault::UnknownOption { program, .. } => Some(program),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = &self.fault;
        match &self.place {
            Place::CommandLine => write!(f, "{fault}"),
            Place::Variable(name) => write!(f, "{name}: {fault}"),
            Place::Script(script) => write!(f, "{script}: {fault}"),
            Place::ScriptLine { script, line } => write!(f, "{script}, line {line}: {fault}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("a quote is not closed")]
    UnclosedQuote,
    #[error("{program} has no option {option}{hint}")]
    UnknownOption {
        program: Program,
        option: String,
        hint: String,
    },
    #[error("--{typed} could be --{}", candidates.join(" or --"))]
    AmbiguousOption {
        typed: String,
        candidates: Vec<Name>,
    },
    #[error("--{0} takes no value")]
    UnexpectedValue(Name),
    #[error("--{0} needs a value")]
    MissingValue(Name),
    #[error("--{option}={value}: {cause}")]
    BadValue {
        option: Name,
        value: String,
        cause: ValueError,
    },
    /// A fault in a word after the script's name, which could also be meant for the script.
    #[error(
        "{0} (to pass it to the script, write the line as for sbatch: fit sbatch SCRIPT ARGUMENTS)"
    )]
    AfterScript(Box<Fault>),
    #[error(
        "only one of --mem, --mem-per-cpu and --mem-per-gpu may be given; this job has --{0} and --{1}"
    )]
    SeveralMemoryOptions(Name, Name),
    #[error("--{0} and --{1} cannot both be given")]
    Conflict(&'static str, &'static str),
    #[error("--ntasks-per-core is more than --threads-per-core")]
    MoreTasksThanThreads,
    #[error(
        "sbatch reads {marker} lines too, and refuses `{word}` in them; --ignore-pbs makes it skip them"
    )]
    ForeignOption { marker: &'static str, word: String },
    #[error("srun would start a step in job {0}, and not a new job")]
    StepOfJob(String),
    #[error("the job would go to the cluster {wanted}, but these figures are of {shown}")]
    OtherCluster { wanted: String, shown: Name },
    #[error(
        "Slurm can be asked about a heterogeneous job only where its batch script is a local file"
    )]
    UntestableHetjob,
    #[error("no such batch script")]
    NotARegularFile,
    #[error("--time-min is longer than --time")]
    MinTimeTooLong,
    #[error("`{0}` is not an option")]
    NotAnOption(String),
    #[error("this is no batch script, which starts with #! and the path of a shell")]
    NotAScript,
    #[error("cannot read the batch script: {0}")]
    UnreadableScript(String),
    #[error("the batch script is empty")]
    EmptyScript,
    #[error("larger than {limit_mib} MiB, the limit for a batch script")]
    ScriptTooLarge { limit_mib: u64 },
}

impl Fault {
    pub fn at(self, place: &Place) -> Error {
        Error {
            place: place.clone(),
            fault: Box::new(self),
        }
    }
}

/// Why an option's value cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum ValueError {
    #[error("it must be a whole number above 0")]
    Count,
    #[error("the range runs backwards")]
    BackwardRange,
    #[error("it must be a whole number with K, M, G or T, such as 64G")]
    Size,
    #[error("it must be minutes, H:MM:SS or D-HH:MM:SS")]
    Time,
    #[error(transparent)]
    Hostlist(#[from] hostlist::Error),
    #[error("it must be COUNT or MODEL:COUNT")]
    Gpus,
    #[error("it must be like gpu:2 or gpu:a100:2")]
    Gres,
    #[error("it must be features joined by & or |")]
    Constraint,
    #[error("it takes user, mcs, topo or no value")]
    Exclusive,
    #[error("it must be multithread, nomultithread, compute_bound or memory_bound")]
    Hint,
    #[error("it must be like 0-15, 1,3,5 or 0-99:2%4")]
    Array,
    #[error("it has an index above 4000000, which no Slurm takes")]
    ArrayIndexTooHigh,
    #[error("it must be like matlab or matlab:2,ansys:1")]
    Licenses,
    #[error("it must be enforce-binding, disable-binding or a flag for shared GPUs")]
    GresFlags,
    #[error("it must be a whole number from -2147483645 to 2147483645")]
    Nice,
}
