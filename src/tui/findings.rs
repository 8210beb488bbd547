//! What the screen shows but must not work out itself, because that takes the scheduler model or a
//! visit to every node.
//!
//! Drawing asks for a topic and gets its finding if that is known. The topics that a frame asked
//! for in vain go to a worker, and the next frame has them.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::projection::Projection;
use crate::{
    analysis::Analysis,
    capacity::Scope,
    cluster::JobIndex,
    model::{Job, Name, Time},
    report::{Line, Page, limit_uses::LimitUse},
    scheduling::{forecast, policy::Owner},
};

/// A topic names partitions and jobs as Slurm does, so it can be asked of the next snapshot too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Outlook(Option<Name>),
    Projection(Option<Name>),
    Standing,
    Wait(u32),
    Explanation(u32),
}

#[derive(Debug)]
pub enum Finding {
    Outlook(Outlook),
    Projection(Projection),
    Standing(Standing),
    Wait(Wait),
    Explanation(Explanation),
    /// The snapshot has no such partition or job, or lacks what the answer needs.
    Unknown,
}

/// A partition as the viewer finds it. Amounts are of its main resource.
#[derive(Debug, Default)]
pub struct Outlook {
    /// `you can start 3 GPUs now`, the longest form first. It is empty where that is unknown.
    pub can_start: Vec<Line>,
    /// The same as `3 GPUs`.
    pub can_start_in_brief: Option<Line>,
    /// What keeps that from being more, the longest form first.
    pub start_bound: Vec<Line>,
    pub mine: u64,
    pub preemptible: u64,
    /// The running jobs that a job of the viewer could preempt.
    pub preemptible_jobs: HashSet<JobIndex>,

    /// The next maintenance of its nodes, the longest form first.
    pub maintenance: Vec<Line>,
}

/// The viewer's limits and risks.
#[derive(Debug, Default)]
pub struct Standing {
    /// The tightest first.
    pub limits: Vec<LimitUse>,
    /// The accounts that the viewer may submit under.
    pub accounts: Vec<Name>,
    /// Fair share, or why there are no limits to show.
    pub remarks: Page,
    /// The viewer's running jobs that another job could preempt.
    pub at_risk: HashSet<JobIndex>,
}

impl Standing {
    /// Whether `limit` is that of an account above one of the viewer's.
    pub fn is_of_parent(&self, limit: &LimitUse) -> bool {
        matches!(&limit.owner, Owner::Account(account) if !self.accounts.contains(account))
    }
}

/// Why a job waits, for a row of a list.
#[derive(Debug, Default)]
pub struct Wait {
    /// The longest form first.
    pub reason: Vec<Line>,
    /// The planned start, which holds if every job uses its whole time limit.
    pub start: Option<Time>,
    /// The forecast from past jobs.
    pub likely: forecast::Forecast,
}

/// Why a job waits, in full, and whether it can be preempted.
#[derive(Debug, Default)]
pub struct Explanation {
    /// The most telling first.
    pub blocks: Vec<Page>,
    /// Commands that would start it sooner.
    pub fixes: Vec<String>,
}

#[derive(Debug)]
pub struct Inquiry {
    pub analysis: Arc<Analysis>,
    pub topics: Vec<Topic>,
}

/// The findings about the analysis on show.
#[derive(Debug, Default)]
pub struct Findings {
    known: HashMap<Topic, Finding>,
    asked: RefCell<Vec<Topic>>,
}

impl Findings {
    fn get(&self, topic: Topic) -> Option<&Finding> {
        let finding = self.known.get(&topic);
        let mut asked = self.asked.borrow_mut();
        if !asked.contains(&topic) {
            asked.push(topic);
        }
        finding
    }

    pub fn outlook(&self, scope: &Scope) -> Option<&Outlook> {
        match self.get(Topic::Outlook(scope.name.clone()))? {
            Finding::Outlook(outlook) => Some(outlook),
            _ => None,
        }
    }

    pub fn projection(&self, scope: &Scope) -> Option<&Projection> {
        match self.get(Topic::Projection(scope.name.clone()))? {
            Finding::Projection(projection) => Some(projection),
            _ => None,
        }
    }

    pub fn standing(&self) -> Option<&Standing> {
        match self.get(Topic::Standing)? {
            Finding::Standing(standing) => Some(standing),
            _ => None,
        }
    }

    pub fn wait(&self, job: &Job) -> Option<&Wait> {
        match self.get(Topic::Wait(job.id))? {
            Finding::Wait(wait) => Some(wait),
            _ => None,
        }
    }

    pub fn explanation(&self, job: &Job) -> Option<&Explanation> {
        match self.get(Topic::Explanation(job.id))? {
            Finding::Explanation(explanation) => Some(explanation),
            _ => None,
        }
    }

    pub fn begin_frame(&mut self) {
        self.asked.get_mut().clear();
    }

    /// The topics of the last frame.
    pub fn asked(&self) -> Vec<Topic> {
        self.asked.borrow().clone()
    }

    /// The topics that the last frame had to do without.
    pub fn missing(&self) -> Vec<Topic> {
        let mut topics = self.asked();
        topics.retain(|topic| !self.known.contains_key(topic));
        topics
    }

    pub fn add(&mut self, findings: Vec<(Topic, Finding)>) {
        self.known.extend(findings);
    }

    pub fn clear(&mut self) {
        self.known.clear();
    }
}
