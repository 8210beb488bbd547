//! The options that sbatch, srun and salloc have in any release from 20.02 on.

use super::{error::Fault, program::Program};
use crate::model::{
    Name,
    text::{excerpt, suggestion},
};

/// Lists of options, each separated by spaces.
struct Table {
    with_value: &'static str,
    with_optional_value: &'static str,
    without_value: &'static str,
    /// Each letter with its long name.
    short: &'static str,
}

const COMMON: Table = Table {
    with_value: "account acctg-freq bb bbf begin chdir cluster cluster-constraint clusters comment \
        constraint container container-id container-type context core-spec cores-per-socket \
        cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency distribution exclude \
        extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket \
        gpus-per-task gres gres-flags hint job-name licenses mail-type mail-user mcs-label mem \
        mem-bind mem-per-cpu mem-per-gpu mem-update mincpus network nodefile nodelist nodes ntasks \
        ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres partition \
        power prefer priority profile qos reservation resources segment signal sockets-per-node \
        switches tasks-per-node thread-spec threads-per-core time time-min tmp tres-bind \
        tres-per-task uid wckey",
    with_optional_value: "exclusive nice no-kill oom-kill-step resv-ports",
    without_value: "consolidate-segments contiguous help hold overcommit oversubscribe quiet reboot \
        spread-job spread-segments stepmgr usage use-min-nodes verbose version",
    short: "A=account b=begin B=extra-node-info c=cpus-per-task C=constraint d=dependency D=chdir \
        F=nodefile G=gpus h=help H=hold J=job-name k=no-kill L=licenses m=distribution M=clusters \
        n=ntasks N=nodes O=overcommit p=partition q=qos Q=quiet s=oversubscribe S=core-spec t=time \
        v=verbose V=version w=nodelist x=exclude",
};

const SBATCH: Table = Table {
    with_value: "array batch error export export-file input kill-on-invalid-dep open-mode output \
        wait-all-nodes workdir wrap",
    with_optional_value: "get-user-env propagate requeue",
    without_value: "external ignore-pbs no-requeue parsable test-only wait",
    short: "a=array e=error i=input o=output W=wait",
};

const SRUN: Table = Table {
    with_value: "accel-bind bcast-exclude cpu-bind cpu_bind epilog error export het-group \
        ignore-signals input jobid mpi msg-timeout open-mode output pack-group prolog relative \
        slurmd-debug task-epilog task-prolog threads treewidth wait",
    with_optional_value: "bcast compress external-launcher immediate kill-on-bad-exit overlap \
        propagate pty send-libs x11",
    without_value: "async debugger-test disable-status exact interactive label multi-prog \
        no-allocate parsable preserve-env quit-on-interrupt test-only unbuffered wait-for-children \
        whole",
    short: "e=error E=preserve-env i=input I=immediate K=kill-on-bad-exit l=label o=output \
        r=relative T=threads u=unbuffered W=wait X=disable-status Z=no-allocate",
};

const SALLOC: Table = Table {
    with_value: "wait-all-nodes",
    with_optional_value: "get-user-env immediate kill-command x11",
    without_value: "bell no-bell no-shell",
    short: "I=immediate K=kill-command",
};

/// Whether an option takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Value,
    /// The value counts only when it is in the same word as the option.
    OptionalValue,
    /// `--help` does not tell whether a plugin's option needs its value. The next word is taken as
    /// the value unless it is an option.
    ValueIfGiven,
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownOption {
    pub name: Name,
    pub takes: Takes,
}

impl KnownOption {
    /// An option for each of the words in `names`.
    pub fn list(names: &'static str, takes: Takes) -> impl Iterator<Item = Self> {
        names.split_whitespace().map(move |name| Self {
            name: Name::new_static(name),
            takes,
        })
    }
}

fn tables(program: Program) -> [Table; 2] {
    match program {
        Program::Sbatch => [COMMON, SBATCH],
        Program::Srun => [COMMON, SRUN],
        Program::Salloc => [COMMON, SALLOC],
    }
}

/// Slurm's own options of `program`, in alphabetical order.
fn built_in(program: Program) -> Vec<KnownOption> {
    let mut options = Vec::new();
    for table in tables(program) {
        options.extend(KnownOption::list(table.with_value, Takes::Value));
        options.extend(KnownOption::list(
            table.with_optional_value,
            Takes::OptionalValue,
        ));
        options.extend(KnownOption::list(table.without_value, Takes::Nothing));
    }
    options.sort_by(|a, b| a.name.cmp(&b.name));
    options
}

/// Whether Slurm itself gives `program` an option of exactly this name.
pub fn is_built_in(program: Program, name: &str) -> bool {
    built_in(program).iter().any(|option| option.name == name)
}

/// The name under which an option that has two is kept.
pub fn main_name(name: &str) -> &str {
    match name {
        "cluster" => "clusters",
        "cpu_bind" => "cpu-bind",
        "ntasks-per-tres" => "ntasks-per-gpu",
        "tasks-per-node" => "ntasks-per-node",
        _ => name,
    }
}

/// All the options that one program takes at one site.
pub struct Options {
    program: Program,
    built_in: Vec<KnownOption>,
    of_plugins: Vec<KnownOption>,
}

impl Options {
    pub fn new(program: Program, of_plugins: Vec<KnownOption>) -> Self {
        Self {
            program,
            built_in: built_in(program),
            of_plugins,
        }
    }

    /// The option called `typed`, or else the only one of Slurm's own whose name starts so.
    pub fn by_name(&self, typed: &str) -> Result<&KnownOption, Fault> {
        let mut all = self.built_in.iter().chain(&self.of_plugins);
        if let Some(exact) = all.find(|option| option.name == typed) {
            return Ok(exact);
        }
        let candidates: Vec<&KnownOption> = self
            .built_in
            .iter()
            .filter(|option| option.name.starts_with(typed))
            .collect();
        match candidates[..] {
            [only] => Ok(only),
            [] => Err(Fault::UnknownOption {
                program: self.program,
                option: format!("--{}", excerpt(typed)),
                hint: self.hint(typed),
            }),
            _ => Err(Fault::AmbiguousOption {
                typed: typed.into(),
                candidates: candidates
                    .iter()
                    .take(6)
                    .map(|option| option.name.clone())
                    .collect(),
            }),
        }
    }

    fn hint(&self, typed: &str) -> String {
        if let Some(other) = Program::ALL
            .into_iter()
            .find(|other| is_built_in(*other, typed))
        {
            return format!("; {other} has, so start the line with `{other}`");
        }
        let names = self
            .built_in
            .iter()
            .chain(&self.of_plugins)
            .map(|option| option.name.as_str());
        suggestion(typed, names).replacen('`', "`--", 1)
    }

    /// The option whose short form is `letter`.
    pub fn by_letter(&self, letter: char) -> Result<&KnownOption, Fault> {
        for table in tables(self.program) {
            for entry in table.short.split_whitespace() {
                if let Some(name) = entry
                    .strip_prefix(letter)
                    .and_then(|rest| rest.strip_prefix('='))
                {
                    return self.by_name(name);
                }
            }
        }
        Err(Fault::UnknownOption {
            program: self.program,
            option: format!("-{letter}"),
            hint: String::new(),
        })
    }

    /// Whether `word` is a long option that one slip of the finger has made of one of Slurm's own.
    /// Short names are left out, since ordinary words come that close to them.
    pub fn is_misspelling(&self, word: &str) -> bool {
        let Some(long) = word.strip_prefix("--") else {
            return false;
        };
        let typed = excerpt(long.split('=').next().unwrap_or_default());
        typed.len() >= 5
            && self
                .built_in
                .iter()
                .any(|option| strsim::osa_distance(&typed, &option.name) == 1)
    }
}
