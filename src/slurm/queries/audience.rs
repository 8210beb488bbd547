//! Whose limits the queries of the policy ask for, and on which clusters they ask at all.

use crate::model::{AccessList, Name, Partition, PreemptType, Settings, Snapshot};

/// Whose limits a command needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Nobody,
    Viewer,
    /// The viewer's, and those of the owner of the job with this number.
    ViewerAndOwnerOf(u32),
    /// Everyone's where Slurm shows them to everyone, else the viewer's. This is for a server.
    Everyone,
}

/// The users that a query is filtered to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Users {
    Only(Vec<Name>),
    All,
}

impl Audience {
    /// `None` where the limits are not needed, or no association or QOS bears on scheduling.
    pub fn users(self, known: &Snapshot) -> Option<Users> {
        if !has_policy(known) {
            return None;
        }
        let viewer = known.viewer.as_ref()?.user.clone();
        match self {
            Self::Nobody => None,
            Self::Everyone if known.settings.as_ref()?.shows_limits_to_all() => Some(Users::All),
            Self::Viewer | Self::Everyone => Some(Users::Only(vec![viewer])),
            Self::ViewerAndOwnerOf(id) => {
                let mut jobs = known.known_jobs().iter();
                let job = jobs.find(|job| job.id == id || job.family_id() == id);
                let mut users = vec![viewer];
                users.extend(job.map(|job| job.user.clone()));
                users.dedup();
                Some(Users::Only(users))
            }
        }
    }
}

/// Whether associations or QOS decide which jobs are taken, or in what order they start.
pub fn has_policy(known: &Snapshot) -> bool {
    let Some(settings) = &known.settings else {
        return false;
    };
    settings.has_accounting && (schedules_by_association(settings) || admits_by_association(known))
}

/// Whether some partition admits jobs by their account or QOS.
pub fn admits_by_association(known: &Snapshot) -> bool {
    let restricts = |partition: &Partition| {
        partition.accounts != AccessList::All || partition.qos_names != AccessList::All
    };
    known.partitions.iter().any(restricts)
}

fn schedules_by_association(settings: &Settings) -> bool {
    let weighs_them = settings.multifactor.as_ref().is_some_and(|weights| {
        weights.fair_share_weight > 0 || weights.qos_weight > 0 || weights.association_weight > 0
    });
    let preemption = settings.preemption.as_ref();
    let preempts_by_qos = preemption.is_some_and(|preemption| preemption.kind == PreemptType::Qos);
    settings.enforces("associations") || weighs_them || preempts_by_qos
}
