//! The commands that are run, all of which only read.

use super::queue;
use crate::model::{Name, Query};

#[derive(Clone, Debug)]
pub struct Command {
    pub program: &'static str,
    pub arguments: Vec<String>,
    /// Past this it is taken to print without end, and killed.
    pub max_bytes: usize,
    /// What it costs the controller.
    pub rpcs: u32,
}

/// The most that one part's output may be, from a command or a file.
pub fn max_bytes(part: Query) -> usize {
    match part {
        Query::Nodes => 256 << 20,
        Query::Queue => 512 << 20,
        _ => 32 << 20,
    }
}

/// `cluster` is asked instead of the local one. `-a` brings in hidden and restricted partitions.
pub fn for_part(part: Query, format: &queue::Format, cluster: Option<&str>) -> Command {
    let fields = format.argument();
    let (program, arguments, rpcs): (_, &[&str], _) = match part {
        Query::Nodes => ("scontrol", &["-a", "-d", "-o", "show", "node"], 2),
        Query::Queue => (
            "squeue",
            &["-a", "-h", "--noconvert", "--sort=i", "-O", &fields],
            2,
        ),
        Query::Sdiag => ("sdiag", &[], 1),
        Query::Partitions => ("scontrol", &["-a", "-o", "show", "partition"], 1),
        Query::Reservations => ("scontrol", &["-o", "show", "reservation"], 1),
        Query::Config => ("scontrol", &["show", "config"], 2),
    };
    // Without `--local` a federation's other members would be merged in. sdiag is always local.
    let scope: &[&str] = match cluster {
        Some(cluster) => &["-M", cluster],
        None if matches!(part, Query::Nodes | Query::Queue | Query::Partitions) => &["--local"],
        None => &[],
    };
    let arguments = scope
        .iter()
        .chain(arguments)
        .map(|&argument| argument.into())
        .collect();
    Command {
        program,
        arguments,
        max_bytes: max_bytes(part),
        rpcs,
    }
}

/// Asks slurmdbd, not the controller. The empty user brings in the accounts' own rows.
pub fn for_accounts(user: &str, cluster: Option<&Name>) -> Command {
    let fixed = [
        "-n",
        "-P",
        "show",
        "associations",
        "format=user,account,parentname,qos",
    ]
    .map(String::from);
    let filters = [
        Some(format!("users={user},")),
        cluster.map(|cluster| format!("clusters={cluster}")),
    ];
    Command {
        program: "sacctmgr",
        arguments: fixed
            .into_iter()
            .chain(filters.into_iter().flatten())
            .collect(),
        max_bytes: 32 << 20,
        rpcs: 0,
    }
}

/// Set for every command: times as epoch seconds, and arrays' task lists in full.
pub const ENVIRONMENT: [(&str, &str); 2] = [("SLURM_TIME_FORMAT", "%s"), ("SLURM_BITSTR_LEN", "0")];

/// Whether a variable would filter or reshape the output, or send the question elsewhere.
pub fn distorts_output(variable: &str) -> bool {
    ["SQUEUE_", "SINFO_", "SCONTROL_", "SACCTMGR_"]
        .iter()
        .any(|prefix| variable.starts_with(prefix))
        || matches!(
            variable,
            "SLURM_CLUSTERS" | "SLURM_JSON" | "SLURM_YAML" | "SLURM_DEBUG_FLAGS"
        )
}
