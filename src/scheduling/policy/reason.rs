//! The reason code that Slurm gives a job that is over a limit.

use super::limit::{Limit, Measure, Owner, Scope};
use crate::model::Tres;

/// Slurm's older codes, which do not follow the pattern of the others. Each is beside the code that
/// the pattern would give.
const IRREGULAR: [(&str, &str); 23] = [
    ("AssocGrpCpu", "AssocGrpCpuLimit"),
    ("AssocGrpCpuMinutes", "AssocGrpCPUMinutesLimit"),
    ("AssocGrpCpuRunMinutes", "AssocGrpCPURunMinutesLimit"),
    ("AssocGrpMem", "AssocGrpMemLimit"),
    ("AssocGrpNode", "AssocGrpNodeLimit"),
    ("AssocMaxCpuMinutesPerJob", "AssocMaxCpuMinutesPerJobLimit"),
    ("AssocMaxCpuPerJob", "AssocMaxCpuPerJobLimit"),
    ("AssocMaxNodePerJob", "AssocMaxNodePerJobLimit"),
    ("AssocMaxLicensePerNode", "AssocMaxUnknownPerNode"),
    ("AssocMaxNodePerNode", "AssocMaxUnknownPerNode"),
    ("QOSGrpCpu", "QOSGrpCpuLimit"),
    ("QOSGrpCpuMinutes", "QOSGrpCPUMinutesLimit"),
    ("QOSGrpCpuRunMinutes", "QOSGrpCPURunMinutesLimit"),
    ("QOSGrpMemory", "QOSGrpMemLimit"),
    ("QOSGrpNode", "QOSGrpNodeLimit"),
    ("QOSMaxCpuMinutesPerJob", "QOSMaxCpuMinutesPerJobLimit"),
    ("QOSMaxCpuPerJob", "QOSMaxCpuPerJobLimit"),
    ("QOSMaxCpuPerUser", "QOSMaxCpuPerUserLimit"),
    ("QOSMaxNodePerJob", "QOSMaxNodePerJobLimit"),
    ("QOSMaxNodePerUser", "QOSMaxNodePerUserLimit"),
    ("QOSMaxLicensePerNode", "QOSMaxUnknownPerNode"),
    ("QOSMaxNodePerNode", "QOSMaxUnknownPerNode"),
    ("QOSMinCpu", "QOSMinCpuNotSatisfied"),
];

/// The step of Slurm's checks at which a job is held by a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitStage {
    /// A limit on the number of jobs or on time.
    BeforeSelection,
    Licenses,
    /// A limit on a TRES.
    AfterSelection,
}

impl LimitStage {
    /// The stage that a reason code belongs to. `None` for a code that names no limit.
    pub fn of_reason(code: &str) -> Option<Self> {
        if code == "Licenses" {
            return Some(Self::Licenses);
        }
        let is_of_qos = ["QOSGrp", "QOSMax", "QOSMin"]
            .iter()
            .any(|prefix| code.starts_with(prefix))
            || (code.starts_with("Max")
                && (code.ends_with("PerAccount") || code.ends_with("PerUser")));
        if !is_of_qos && !code.starts_with("AssocGrp") && !code.starts_with("AssocMax") {
            return None;
        }
        if code.contains("Jobs") || code.contains("Wall") {
            Some(Self::BeforeSelection)
        } else {
            Some(Self::AfterSelection)
        }
    }
}

impl Limit {
    /// The reason that squeue shows for a job that is over this limit. This follows
    /// `_get_tres_state_reason` and `job_reason_string`.
    pub fn reason(&self) -> String {
        let owner = match self.owner {
            Owner::License(_) => return "Licenses".into(),
            Owner::Qos(_) => "QOS",
            Owner::Account(_) | Owner::User { .. } => "Assoc",
        };
        let code = match &self.resource {
            Some(resource) => self.reason_for_tres(owner, self.tres_word(resource)),
            None => self.reason_for_jobs_or_time(owner),
        };
        let irregular = IRREGULAR.iter().find(|(regular, _)| *regular == code);
        irregular.map_or(code, |(_, actual)| (*actual).into())
    }

    fn reason_for_jobs_or_time(&self, owner: &str) -> String {
        let per_user = if matches!(self.owner, Owner::Qos(_)) {
            "PerUser"
        } else {
            ""
        };
        match (&self.scope, self.measure) {
            (Scope::Group, Measure::RunningJobs) => format!("{owner}GrpJobsLimit"),
            (Scope::Group, Measure::SubmittedJobs) => format!("{owner}GrpSubmitJobsLimit"),
            (Scope::Group, _) => format!("{owner}GrpWallLimit"),
            (Scope::PerAccount, Measure::RunningJobs) => "MaxJobsPerAccount".into(),
            (Scope::PerAccount, _) => "MaxSubmitJobsPerAccount".into(),
            (Scope::PerUser, Measure::RunningJobs) => format!("{owner}MaxJobs{per_user}Limit"),
            (Scope::PerUser, _) => format!("{owner}MaxSubmitJob{per_user}Limit"),
            (Scope::PerJob, _) => format!("{owner}MaxWallDurationPerJobLimit"),
        }
    }

    fn reason_for_tres(&self, owner: &str, tres: &str) -> String {
        match (&self.scope, self.measure) {
            (Scope::Group, Measure::TresMinutes) => format!("{owner}Grp{tres}Minutes"),
            (Scope::Group, Measure::TresRunMinutes) => format!("{owner}Grp{tres}RunMinutes"),
            (Scope::Group, _) => format!("{owner}Grp{tres}"),
            (Scope::PerAccount, Measure::TresRunMinutes) => format!("Max{tres}RunMinsPerAccount"),
            (Scope::PerAccount, _) => format!("Max{tres}PerAccount"),
            (Scope::PerUser, Measure::TresRunMinutes) => format!("Max{tres}RunMinsPerUser"),
            (Scope::PerUser, _) => format!("{owner}Max{tres}PerUser"),
            (Scope::PerJob, Measure::TresMinutes) => format!("{owner}Max{tres}MinutesPerJob"),
            (Scope::PerJob, Measure::TresPerNode) => format!("{owner}Max{tres}PerNode"),
            (Scope::PerJob, Measure::MinTres) => format!("{owner}Min{tres}"),
            (Scope::PerJob, _) => format!("{owner}Max{tres}PerJob"),
        }
    }

    fn tres_word(&self, resource: &str) -> &'static str {
        match resource.split('/').next().unwrap_or(resource) {
            Tres::CPU => "Cpu",
            Tres::MEMORY if matches!(self.owner, Owner::Qos(_)) => "Memory",
            Tres::MEMORY => "Mem",
            Tres::NODE => "Node",
            Tres::BILLING => "Billing",
            "energy" => "Energy",
            "gres" => "GRES",
            "license" => "License",
            "bb" => "BB",
            _ => "Unknown",
        }
    }
}
