//! The users whose jobs strand GPUs, ranked.

use std::collections::HashMap;

use crate::{analysis::Analysis, capacity::Scope, cluster::JobIndex};

/// All that one user's jobs strand.
#[derive(Clone, Copy, Debug)]
pub struct StrandingUser {
    /// The user's job that strands most.
    pub worst_job: JobIndex,
    pub jobs: u64,
    pub gpus: f64,
    pub is_estimate: bool,
}

/// The user who strands most comes first. This visits every culprit, so no frame may call it.
pub fn rank(analysis: &Analysis, scope: &Scope) -> Vec<StrandingUser> {
    let mut stranders = Vec::new();
    let mut positions: HashMap<&str, usize> = HashMap::new();
    // The culprits come worst first, so a user's first is their worst.
    for culprit in &scope.culprits {
        let user = analysis.job(culprit.job).user.as_str();
        let position = *positions.entry(user).or_insert(stranders.len());
        if position == stranders.len() {
            stranders.push(StrandingUser {
                worst_job: culprit.job,
                jobs: 0,
                gpus: 0.0,
                is_estimate: false,
            });
        }
        let strander = &mut stranders[position];
        strander.jobs += 1;
        strander.gpus += culprit.gpus;
        strander.is_estimate |= culprit.estimated;
    }
    stranders.sort_by(|one, other| other.gpus.total_cmp(&one.gpus));
    stranders
}
