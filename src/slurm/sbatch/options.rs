//! The options that sbatch has in any release.

use super::error::Fault;
use crate::model::text::{excerpt, suggestion};

const WITH_VALUE: &str = "account acctg-freq array batch bb bbf begin chdir cluster cluster-constraint clusters comment \
    constraint container container-id container-type context core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task \
    deadline delay-boot dependency distribution error exclude export export-file extra extra-node-info gid gpu-bind gpu-freq \
    gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input job-name kill-on-invalid-dep licenses \
    mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mem-update mincpus network nodefile nodelist nodes \
    ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres open-mode output partition power \
    prefer priority profile qos reservation resources segment signal sockets-per-node switches tasks-per-node thread-spec \
    threads-per-core time time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey workdir wrap";
const MAYBE_WITH_VALUE: &str =
    "exclusive get-user-env nice no-kill oom-kill-step propagate requeue resv-ports";
const WITHOUT_VALUE: &str = "consolidate-segments contiguous external help hold ignore-pbs no-requeue overcommit \
    oversubscribe parsable quiet reboot spread-job spread-segments stepmgr test-only usage use-min-nodes verbose version wait";

const SHORT: &str = "A=account a=array b=begin B=extra-node-info c=cpus-per-task C=constraint d=dependency D=chdir e=error \
    F=nodefile G=gpus h=help H=hold i=input J=job-name k=no-kill L=licenses m=distribution M=clusters n=ntasks N=nodes \
    o=output O=overcommit p=partition q=qos Q=quiet s=oversubscribe S=core-spec t=time v=verbose V=version w=nodelist \
    W=wait x=exclude";

/// Whether an option takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Value,
    /// The value counts only when it is in the same word as the option.
    OptionalValue,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownOption {
    pub name: &'static str,
    pub takes: Takes,
}

fn all() -> Vec<KnownOption> {
    let mut options = Vec::new();
    for (names, takes) in [
        (WITH_VALUE, Takes::Value),
        (MAYBE_WITH_VALUE, Takes::OptionalValue),
        (WITHOUT_VALUE, Takes::Nothing),
    ] {
        options.extend(
            names
                .split_whitespace()
                .map(|name| KnownOption { name, takes }),
        );
    }
    options
}

/// The option called `typed`, or else the only one whose name starts so.
pub fn by_name(typed: &str) -> Result<KnownOption, Fault> {
    let mut candidates = all();
    candidates.retain(|option| option.name.starts_with(typed));
    if let Some(exact) = candidates.iter().find(|option| option.name == typed) {
        return Ok(*exact);
    }
    match candidates[..] {
        [only] => Ok(only),
        [] => Err(Fault::UnknownOption {
            option: format!("--{}", excerpt(typed)),
            hint: suggestion(typed, all().iter().map(|option| option.name)).replacen('`', "`--", 1),
        }),
        _ => Err(Fault::AmbiguousOption {
            typed: typed.into(),
            candidates: candidates
                .iter()
                .take(6)
                .map(|option| option.name)
                .collect(),
        }),
    }
}

/// The option whose short form is `letter`.
pub fn by_letter(letter: char) -> Result<KnownOption, Fault> {
    let prefix = format!("{letter}=");
    match SHORT
        .split_whitespace()
        .find_map(|entry| entry.strip_prefix(&prefix))
    {
        Some(name) => by_name(name),
        None => Err(Fault::UnknownOption {
            option: format!("-{letter}"),
            hint: String::new(),
        }),
    }
}
