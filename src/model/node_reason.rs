//! What may be passed on of the reason why a node is down or drained.
//!
//! An administrator's reason can name anyone, also someone whom no query lists. So a reason is not
//! searched for names: it is kept only as far as it is in Slurm's own fixed words.

use super::Name;

/// Stands in for a reason that may hold a name.
const HIDDEN: &str = "hidden";

const SLURMS_OWN: [&str; 10] = [
    "Not responding",
    "Kill task failed",
    "Low RealMemory",
    "Node unexpectedly rebooted",
    "Prolog error",
    "Epilog error",
    "Reboot ASAP",
    "ResumeTimeout reached",
    "batch job complete failure",
    "gres/gpu count reported lower than configured",
];

/// The start of `reason` if those are Slurm's own words, else a stand-in.
pub fn without_names(reason: &str) -> Name {
    let start = SLURMS_OWN
        .into_iter()
        .find(|start| reason.starts_with(start));
    Name::new_static(start.unwrap_or(HIDDEN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slurms_own_words_are_kept() {
        assert_eq!(without_names("lent to zelda"), "hidden");
        assert_eq!(without_names("Not responding, ask zelda"), "Not responding");
    }
}
