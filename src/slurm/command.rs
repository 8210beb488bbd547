//! A command line of Slurm's, and the environment that it runs in.

/// Every command that slurmfrag runs only reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub program: &'static str,
    pub arguments: Vec<String>,
}

impl Command {
    pub fn new(program: &'static str, arguments: &[&str]) -> Self {
        Self {
            program,
            arguments: arguments.iter().map(|&word| word.to_owned()).collect(),
        }
    }
}

/// Set for every command: times as epoch seconds, and arrays' task lists in full.
pub const ENVIRONMENT: [(&str, &str); 2] = [("SLURM_TIME_FORMAT", "%s"), ("SLURM_BITSTR_LEN", "0")];

/// Whether a variable would filter or reshape the output, or send the question elsewhere.
pub fn distorts_output(variable: &str) -> bool {
    let prefixes = ["SQUEUE_", "SINFO_", "SCONTROL_", "SACCT_", "SACCTMGR_"];
    let names = [
        "SLURM_CLUSTERS",
        "SLURM_JSON",
        "SLURM_YAML",
        "SLURM_DEBUG_FLAGS",
    ];
    prefixes.iter().any(|prefix| variable.starts_with(prefix)) || names.contains(&variable)
}
