//! The commands that submit a job.

use std::fmt;

use crate::slurm::Command;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Program {
    #[default]
    Sbatch,
    Srun,
    Salloc,
}

impl Program {
    pub(super) const ALL: [Self; 3] = [Self::Sbatch, Self::Srun, Self::Salloc];

    /// The program that `word` runs: `srun`, or a path such as `/usr/bin/srun`.
    pub fn run_by(word: &str) -> Option<Self> {
        let name = word.rsplit_once("/bin/").map_or(word, |(_, name)| name);
        Self::ALL.into_iter().find(|program| program.name() == name)
    }

    /// The command that lists the program's options, with those of the site's plugins.
    pub fn help_command(self) -> Command {
        Command::new(self.name(), &["--help"])
    }

    fn name(self) -> &'static str {
        match self {
            Self::Sbatch => "sbatch",
            Self::Srun => "srun",
            Self::Salloc => "salloc",
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
