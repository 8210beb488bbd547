//! The options that sbatch has in any release, read as `getopt_long` reads them.

use super::Setting;
use crate::model::text::{excerpt, suggestion};

const WITH_VALUE: &str = "account acctg-freq array batch bb bbf begin chdir cluster cluster-constraint clusters comment \
    constraint container container-id container-type context core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task \
    deadline delay-boot dependency distribution error exclude export export-file extra extra-node-info gid gpu-bind gpu-freq \
    gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input job-name kill-on-invalid-dep licenses \
    mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mem-update mincpus network nodefile nodelist nodes \
    ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres open-mode output partition power \
    prefer priority profile qos reservation resources segment signal sockets-per-node switches tasks-per-node thread-spec \
    threads-per-core time time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey workdir wrap";
/// A value counts only when it is joined on with `=`.
const MAYBE_WITH_VALUE: &str =
    "exclusive get-user-env nice no-kill oom-kill-step propagate requeue resv-ports";
const WITHOUT_VALUE: &str = "consolidate-segments contiguous external help hold ignore-pbs no-requeue overcommit \
    oversubscribe parsable quiet reboot spread-job spread-segments stepmgr test-only usage use-min-nodes verbose version wait";

const SHORT: &str = "A=account a=array b=begin B=extra-node-info c=cpus-per-task C=constraint d=dependency D=chdir e=error \
    F=nodefile G=gpus h=help H=hold i=input J=job-name k=no-kill L=licenses m=distribution M=clusters n=ntasks N=nodes \
    o=output O=overcommit p=partition q=qos Q=quiet s=oversubscribe S=core-spec t=time v=verbose V=version w=nodelist \
    W=wait x=exclude";

/// The variables that bear on placement.
pub const VARIABLES: [(&str, &str); 28] = [
    ("SBATCH_ACCOUNT", "account"),
    ("SBATCH_ARRAY_INX", "array"),
    ("SBATCH_CLUSTERS", "clusters"),
    ("SBATCH_CONSTRAINT", "constraint"),
    ("SBATCH_CORE_SPEC", "core-spec"),
    ("SBATCH_CPUS_PER_GPU", "cpus-per-gpu"),
    ("SBATCH_DISTRIBUTION", "distribution"),
    ("SBATCH_EXCLUSIVE", "exclusive"),
    ("SBATCH_GPUS", "gpus"),
    ("SBATCH_GPUS_PER_NODE", "gpus-per-node"),
    ("SBATCH_GPUS_PER_SOCKET", "gpus-per-socket"),
    ("SBATCH_GPUS_PER_TASK", "gpus-per-task"),
    ("SBATCH_GRES", "gres"),
    ("SBATCH_GRES_FLAGS", "gres-flags"),
    ("SBATCH_HINT", "hint"),
    ("SBATCH_MEM_PER_CPU", "mem-per-cpu"),
    ("SBATCH_MEM_PER_GPU", "mem-per-gpu"),
    ("SBATCH_MEM_PER_NODE", "mem"),
    ("SBATCH_OVERCOMMIT", "overcommit"),
    ("SBATCH_PARTITION", "partition"),
    ("SBATCH_QOS", "qos"),
    ("SBATCH_REQ_SWITCH", "switches"),
    ("SBATCH_RESERVATION", "reservation"),
    ("SBATCH_SEGMENT_SIZE", "segment"),
    ("SBATCH_SPREAD_JOB", "spread-job"),
    ("SBATCH_THREADS_PER_CORE", "threads-per-core"),
    ("SBATCH_TIMELIMIT", "time"),
    ("SBATCH_TRES_PER_TASK", "tres-per-task"),
];

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Required,
    Optional,
    None,
}

fn all() -> impl Iterator<Item = (&'static str, Value)> {
    let lists = [
        (WITH_VALUE, Value::Required),
        (MAYBE_WITH_VALUE, Value::Optional),
        (WITHOUT_VALUE, Value::None),
    ];
    lists
        .into_iter()
        .flat_map(|(names, value)| names.split_whitespace().map(move |name| (name, value)))
}

/// The option called `typed`, or the only one that starts so.
fn long(typed: &str) -> Result<(&'static str, Value), String> {
    let candidates: Vec<_> = all().filter(|(name, _)| name.starts_with(typed)).collect();
    match (
        candidates.iter().find(|(name, _)| *name == typed),
        &candidates[..],
    ) {
        (Some(option), _) | (None, [option]) => Ok(*option),
        (None, []) => {
            let hint = suggestion(typed, all().map(|(name, _)| name)).replacen('`', "`--", 1);
            Err(format!("sbatch has no option --{}{hint}", excerpt(typed)))
        }
        (None, several) => {
            let names: Vec<&str> = several.iter().take(6).map(|(name, _)| *name).collect();
            Err(format!("--{typed} could be --{}", names.join(" or --")))
        }
    }
}

/// The settings in one word, and the option at its end if that still needs its value.
fn read_word(word: &str) -> Result<(Vec<Setting>, Option<&'static str>), String> {
    if let Some(rest) = word.strip_prefix("--") {
        let (typed, value) = rest.split_once('=').map_or((rest, None), |(typed, value)| {
            (typed, Some(value.to_owned()))
        });
        return match (long(typed)?, value) {
            ((name, Value::None), Some(_)) => Err(format!("--{name} takes no value")),
            ((name, Value::Required), None) => Ok((Vec::new(), Some(name))),
            ((name, _), value) => Ok((vec![(name, value)], None)),
        };
    }
    let mut settings = Vec::new();
    for (at, letter) in word.char_indices().skip(1) {
        let name = SHORT
            .split_whitespace()
            .find_map(|entry| entry.strip_prefix(letter)?.strip_prefix('='));
        let (name, value) = long(name.ok_or_else(|| format!("sbatch has no option -{letter}"))?)?;
        match (value, &word[at + letter.len_utf8()..]) {
            (Value::Required, "") => return Ok((settings, Some(name))),
            (Value::None, _) | (Value::Optional, "") => settings.push((name, None)),
            (_, rest) => {
                settings.push((name, Some(rest.into())));
                break;
            }
        }
    }
    Ok((settings, None))
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.len() > 1
}

/// Whether `word` is an option of sbatch whose value is the next word.
pub fn takes_next_word(word: &str) -> bool {
    is_option(word) && read_word(word).is_ok_and(|(_, open)| open.is_some())
}

/// The options among `words`, and the words that are not options.
pub fn scan(words: &[String]) -> Result<(Vec<Setting>, Vec<String>), String> {
    let (mut settings, mut others) = (Vec::new(), Vec::new());
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word == "--" {
            others.extend(words.by_ref().cloned());
        } else if is_option(word) {
            let (read, open) = read_word(word)?;
            settings.extend(read);
            if let Some(name) = open {
                settings.push((
                    name,
                    Some(
                        words
                            .next()
                            .ok_or_else(|| format!("--{name} needs a value"))?
                            .clone(),
                    ),
                ));
            }
        } else {
            others.push(word.clone());
        }
    }
    Ok((settings, others))
}
