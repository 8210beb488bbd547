//! Which settings count where several bear on the same thing, and which cannot be combined.
//!
//! The rules follow `validate_options_salloc_sbatch_srun` and `validate_hint_option`.

use super::{
    error::{Error, Fault},
    setting::{Place, Setting},
};
use crate::model::SlurmVersion;

const MEMORY_OPTIONS: [&str; 3] = ["mem", "mem-per-cpu", "mem-per-gpu"];

/// The settings that count: one for each option, in the order in which they were last given.
#[derive(Clone, Debug)]
pub struct Effective(pub Vec<Setting>);

/// Slurm's release. An unknown one is given the benefit of every doubt.
#[derive(Clone, Copy)]
pub struct Release(pub Option<SlurmVersion>);

impl Release {
    fn is_at_least(self, release: SlurmVersion) -> bool {
        self.0.is_some_and(|own| own >= release)
    }

    fn is_before(self, release: SlurmVersion) -> bool {
        self.0.is_some_and(|own| own < release)
    }
}

impl Effective {
    /// Settles `all`, which is in the order of the script, the environment and the command line.
    pub fn of(all: &[Setting], release: Release) -> Result<Self, Error> {
        let mut effective = Self(Vec::new());
        for setting in all {
            effective.remove(&setting.name);
            effective.0.push(setting.clone());
        }
        effective.settle_memory()?;
        effective.settle_hint(release);
        effective.settle_cpus(release);
        effective.check_conflicts(release)?;
        Ok(effective)
    }

    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.0.iter().find(|setting| setting.name == name)
    }

    /// Whether the command line or the script has the option, as opposed to the environment.
    fn is_written(&self, name: &str) -> bool {
        self.get(name)
            .is_some_and(|setting| !setting.is_from_environment())
    }

    fn remove(&mut self, name: &str) {
        self.0.retain(|setting| setting.name != name);
    }

    /// A memory option in the script or on the command line puts those of the environment aside.
    /// Nothing else does, so `--mem` in the script with `--mem-per-cpu` on the command line is fatal.
    fn settle_memory(&mut self) -> Result<(), Error> {
        let is_memory = |setting: &Setting| MEMORY_OPTIONS.contains(&setting.name.as_str());
        if MEMORY_OPTIONS.iter().any(|name| self.is_written(name)) {
            self.0
                .retain(|setting| !(is_memory(setting) && setting.is_from_environment()));
        }
        let mut remaining = self.0.iter().filter(|setting| is_memory(setting));
        if let (Some(first), Some(second)) = (remaining.next(), remaining.next()) {
            let fault = Fault::SeveralMemoryOptions(first.name.clone(), second.name.clone());
            return Err(fault.at(&first.place));
        }
        Ok(())
    }

    /// `--hint` is ignored beside an option that lays out tasks itself, unless that option comes from
    /// the environment and `--hint` does not.
    fn settle_hint(&mut self, release: Release) {
        let mut rivals = vec!["ntasks-per-core", "threads-per-core", "extra-node-info"];
        if self
            .get("cpu-bind")
            .is_some_and(|bind| !matches!(bind.text(), "v" | "verbose"))
        {
            rivals.push("cpu-bind");
        }
        if release.is_at_least(SlurmVersion::V25_11) {
            rivals.extend(["cores-per-socket", "sockets-per-node"]);
        }
        if self.is_written("hint") && !rivals.iter().any(|rival| self.is_written(rival)) {
            self.0
                .retain(|setting| !rivals.contains(&setting.name.as_str()));
        } else if rivals.iter().any(|rival| self.get(rival).is_some()) {
            self.remove("hint");
        }
    }

    /// From 23.11, either of `--cpus-per-task` and `--cpus-per-gpu` puts the other's variable aside
    /// (`_validate_cpus_per_tres`).
    fn settle_cpus(&mut self, release: Release) {
        if release.is_before(SlurmVersion::V23_11) {
            return;
        }
        match (
            self.is_written("cpus-per-task"),
            self.is_written("cpus-per-gpu"),
        ) {
            (true, false) => self.remove("cpus-per-gpu"),
            (false, true) => self.remove("cpus-per-task"),
            _ => {}
        }
    }

    fn check_conflicts(&self, release: Release) -> Result<(), Error> {
        let conflict = |first, second| Err(Fault::Conflict(first, second).at(&Place::CommandLine));
        let mentions = |name, word| {
            self.get(name)
                .is_some_and(|setting| setting.text().contains(word))
        };

        // `_validate_ntasks_per_gpu`
        if self.get("ntasks-per-gpu").is_some() {
            for rival in ["gpus-per-task", "gpus-per-socket", "ntasks-per-node"] {
                if self.get(rival).is_some() {
                    return conflict("ntasks-per-gpu", rival);
                }
            }
            if self.is_written("tres-per-task") {
                return conflict("ntasks-per-gpu", "tres-per-task");
            }
        }
        // `_validate_share_options`. Before 23.02, the later of the two wins.
        if release.is_at_least(SlurmVersion::V23_02)
            && self.is_written("exclusive")
            && self.is_written("oversubscribe")
        {
            return conflict("exclusive", "oversubscribe");
        }
        // `_set_tres_per_task_from_sibling_opt`
        if self.is_written("tres-per-task") {
            for (resource, rival) in [("cpu", "cpus-per-task"), ("gpu", "gpus-per-task")] {
                if mentions("tres-per-task", resource) && self.is_written(rival) {
                    return conflict("tres-per-task", rival);
                }
            }
        }
        // `_validate_gres_vs_gpus_per_node`. Before 26.05, `--gres` wins.
        if release.is_at_least(SlurmVersion::V26_05)
            && self.get("gpus-per-node").is_some()
            && mentions("gres", "gpu")
        {
            return conflict("gres=gpu", "gpus-per-node");
        }
        // `_opt_verify`
        let count = |name| self.get(name)?.text().parse::<u32>().ok();
        if release.is_at_least(SlurmVersion::V23_02)
            && let (Some(tasks), Some(threads)) =
                (count("ntasks-per-core"), count("threads-per-core"))
            && tasks > threads
        {
            return Err(Fault::MoreTasksThanThreads.at(&Place::CommandLine));
        }
        Ok(())
    }
}
