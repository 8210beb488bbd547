//! The environment variables that stand for options.
//!
//! Only those that bear on placement are listed. In each list, a later one wins over an earlier.

use super::{
    program::Program,
    setting::{Place, Setting},
};
use crate::model::Name;

/// The variables that all three programs have, less their prefix, each with its option.
const COMMON: &str = "ACCOUNT=account BURST_BUFFER=bb CLUSTER_CONSTRAINT=cluster-constraint \
    CLUSTERS=clusters CONSOLIDATE_SEGMENTS=consolidate-segments CONSTRAINT=constraint \
    CORE_SPEC=core-spec CPUS_PER_GPU=cpus-per-gpu EXCLUSIVE=exclusive GPUS=gpus \
    GPUS_PER_NODE=gpus-per-node GPUS_PER_SOCKET=gpus-per-socket GPUS_PER_TASK=gpus-per-task \
    GRES=gres GRES_FLAGS=gres-flags HINT=hint MEM_PER_CPU=mem-per-cpu MEM_PER_GPU=mem-per-gpu \
    MEM_PER_NODE=mem NETWORK=network OVERCOMMIT=overcommit PARTITION=partition QOS=qos \
    REQ_SWITCH=switches RESERVATION=reservation SPREAD_JOB=spread-job \
    SPREAD_SEGMENTS=spread-segments THREAD_SPEC=thread-spec THREADS_PER_CORE=threads-per-core \
    TIMELIMIT=time TRES_PER_TASK=tres-per-task";

/// sbatch's own `SBATCH_HINT` wins over this, although `SLURM_CLUSTERS` wins over its own.
const SBATCH_FIRST: &str = "SLURM_HINT=hint";
const SBATCH: &str = "SLURM_CLUSTERS=clusters SBATCH_ARRAY_INX=array SBATCH_BATCH=batch \
    SBATCH_DISTRIBUTION=distribution SBATCH_IGNORE_PBS=ignore-pbs SBATCH_NO_REQUEUE=no-requeue \
    SBATCH_REQUEUE=requeue SBATCH_SEGMENT_SIZE=segment";
const SRUN: &str = "SLURM_CPU_BIND=cpu-bind SLURM_CPUS_PER_TASK=cpus-per-task \
    SRUN_CPUS_PER_TASK=cpus-per-task SLURM_DEPENDENCY=dependency SLURM_DISTRIBUTION=distribution \
    SLURM_JOB_ID=jobid SLURM_JOB_NUM_NODES=nodes SLURM_NCORES_PER_SOCKET=cores-per-socket \
    SLURM_NPROCS=ntasks SLURM_NTASKS=ntasks SLURM_NSOCKETS_PER_NODE=sockets-per-node \
    SLURM_NTASKS_PER_CORE=ntasks-per-core SLURM_NTASKS_PER_GPU=ntasks-per-gpu \
    SLURM_NTASKS_PER_NODE=ntasks-per-node SRUN_SEGMENT_SIZE=segment";
const SALLOC: &str = "SLURM_CLUSTERS=clusters SLURM_HINT=hint SALLOC_SEGMENT_SIZE=segment";

/// The options that take no value. Their variable says whether they are on.
const FLAGS: &str =
    "consolidate-segments ignore-pbs no-requeue overcommit spread-job spread-segments";
/// The options for which an empty variable is a setting. Any other needs a value.
const MAY_BE_EMPTY: &str = "account constraint exclusive qos requeue reservation";

pub struct Variable {
    pub name: Name,
    option: &'static str,
}

/// The variables that `program` reads, in the order in which it reads them.
pub fn of(program: Program) -> Vec<Variable> {
    let lists: &[(&str, &'static str)] = match program {
        Program::Sbatch => &[("", SBATCH_FIRST), ("SBATCH_", COMMON), ("", SBATCH)],
        Program::Srun => &[("SLURM_", COMMON), ("", SRUN)],
        Program::Salloc => &[("SALLOC_", COMMON), ("", SALLOC)],
    };
    let mut variables = Vec::new();
    for (prefix, list) in lists {
        for (name, option) in list
            .split_whitespace()
            .filter_map(|entry| entry.split_once('='))
        {
            variables.push(Variable {
                name: format!("{prefix}{name}").into(),
                option,
            });
        }
    }
    variables
}

/// Lays the environment over `settings`. `look_up` gives a variable's value.
pub fn apply(
    program: Program,
    look_up: impl Fn(&str) -> Option<String>,
    settings: &mut Vec<Setting>,
) {
    for Variable { name, option } in of(program) {
        let Some(value) = look_up(&name) else {
            continue;
        };
        let place = Place::Variable(name);
        if is_listed(FLAGS, option) {
            if turns_flag_on(&value) {
                settings.push(Setting::flag(option, &place));
            } else {
                settings.retain(|setting| setting.name != option);
            }
        } else if !value.is_empty() || is_listed(MAY_BE_EMPTY, option) {
            settings.push(Setting::with_value(option, value, &place));
        }
    }
}

fn is_listed(list: &str, option: &str) -> bool {
    list.split_whitespace().any(|name| name == option)
}

/// The rule of Slurm's `slurm_process_option`. Any other value, even `true`, turns the flag off.
fn turns_flag_on(value: &str) -> bool {
    value.is_empty()
        || value.eq_ignore_ascii_case("yes")
        || value.parse::<i64>().is_ok_and(|number| number != 0)
}
