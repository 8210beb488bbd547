//! Notices what happens to the viewer's jobs from one snapshot to the next.

use foldhash::{HashMap, HashMapExt, HashSet};

use crate::{
    model::{Job, JobOutcome, Snapshot, Time},
    report::{Line, Tone, mine, words},
};

/// A job nears its limit in its last tenth, and at the earliest this long before it.
const LIMIT_WARNING_SECONDS: i64 = 15 * 60;
/// A key dismisses a banner only once it has been there long enough to be read.
const READING_SECONDS: i64 = 5;
const BANNERS_KEPT: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NoticeKind {
    Started,
    Failed,
    Preempted,
    /// It went back into the queue, and Slurm does not say why.
    Requeued,
    NearsLimit,
    /// This alone gets a banner and no bell.
    Completed,
}

impl NoticeKind {
    /// The word that a notification command gets.
    pub fn name(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Failed => "failed",
            Self::Preempted => "preempted",
            Self::Requeued => "requeued",
            Self::NearsLimit => "near_limit",
            Self::Completed => "completed",
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Started | Self::Completed => Tone::Good,
            Self::Failed => Tone::Bad,
            Self::Preempted | Self::Requeued | Self::NearsLimit => Tone::Warn,
        }
    }
}

/// Something that has happened to one of the viewer's jobs.
#[derive(Clone, Debug)]
pub struct Notice {
    pub kind: NoticeKind,
    /// For an array, the first task that it happened to.
    pub job: Job,
    /// `Job 12 (train) started on gpu07`.
    pub sentence: String,
}

#[derive(Debug)]
pub struct Banner {
    pub notice: Notice,
    pub posted: Time,
}

/// What is remembered of a job until the next snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Waiting,
    Running { since: Option<Time> },
    Suspended,
    Ended,
}

#[derive(Debug, Default)]
pub struct Notifications {
    /// By job id. `None` until the queue has been seen once.
    phases: Option<HashMap<u32, Phase>>,
    /// What each job or whole array has been announced for.
    told: HashSet<(u32, NoticeKind)>,
    /// Oldest first.
    pub banners: Vec<Banner>,
}

impl Notifications {
    /// Compares `snapshot` with the one before, posts the banners, and gives the notices that
    /// deserve the bell. What had already happened by the first snapshot is not news.
    pub fn observe(&mut self, snapshot: &Snapshot, now: Time) -> Vec<Notice> {
        let (Some(queue), Some(_)) = (&snapshot.jobs, snapshot.viewer_in_queue()) else {
            return Vec::new();
        };
        let is_first = self.phases.is_none();
        let before = self.phases.take().unwrap_or_default();
        let all = queue.iter().chain(&snapshot.ended_jobs);
        let mine: Vec<&Job> = all.filter(|job| snapshot.is_mine(job)).collect();
        let unfinished = mine.iter().filter(|job| job.outcome().is_none());
        let unfinished: HashSet<u32> = unfinished.map(|job| job.family_id()).collect();

        let mut phases = HashMap::with_capacity(mine.len());
        let mut notices = Vec::new();
        for &job in &mine {
            let earlier = before.get(&job.id).copied();
            phases.insert(job.id, phase(job, earlier));
            for kind in changes(job, earlier, snapshot.taken) {
                if kind == NoticeKind::Completed && unfinished.contains(&job.family_id()) {
                    continue;
                }
                let is_news = self.tell_once(job, kind);
                if is_news && (!is_first || kind == NoticeKind::NearsLimit) {
                    notices.push(notice(snapshot, job, kind));
                }
            }
        }
        self.phases = Some(phases);
        let families: HashSet<u32> = mine.iter().map(|job| job.family_id()).collect();
        self.told.retain(|(family, _)| families.contains(family));

        for notice in notices.iter().cloned() {
            self.banners.push(Banner {
                notice,
                posted: now,
            });
        }
        let excess = self.banners.len().saturating_sub(BANNERS_KEPT);
        self.banners.drain(..excess);
        // The user has only just opened the screen, and needs no bell to look at it.
        notices.retain(|notice| !is_first && notice.kind != NoticeKind::Completed);
        notices
    }

    /// Gives whether `kind` is still to be announced for `job`, and notes that it has been.
    fn tell_once(&mut self, job: &Job, kind: NoticeKind) -> bool {
        let family = job.family_id();
        let goes_back = matches!(kind, NoticeKind::Preempted | NoticeKind::Requeued);
        let is_single = job.array.is_none() && job.het.is_none();
        if is_single && goes_back {
            // Its next run is news again.
            self.told.retain(|told| told.0 != family || told.1 == kind);
        } else if is_single && kind == NoticeKind::Started {
            self.told.retain(|told| told.0 != family);
        } else if kind == NoticeKind::Completed && self.told.contains(&(family, NoticeKind::Failed))
        {
            return false;
        }
        self.told.insert((family, kind))
    }

    /// Takes down the banners that the user has had time to read.
    pub fn dismiss_seen(&mut self, now: Time) {
        self.banners
            .retain(|banner| now.since(banner.posted) < READING_SECONDS);
    }

    pub fn dismiss(&mut self) {
        self.banners.clear();
    }
}

fn phase(job: &Job, earlier: Option<Phase>) -> Phase {
    if job.outcome().is_some() {
        Phase::Ended
    } else if job.is_running() {
        Phase::Running { since: job.start }
    } else if job.is_suspended() {
        Phase::Suspended
    } else if job.is_pending() {
        Phase::Waiting
    } else {
        // It is on its way in or out, and the next snapshot tells which.
        earlier.unwrap_or(Phase::Waiting)
    }
}

fn changes(job: &Job, earlier: Option<Phase>, now: Time) -> Vec<NoticeKind> {
    let was_running = matches!(earlier, Some(Phase::Running { .. }));
    let mut changes = Vec::new();
    match job.outcome() {
        Some(_) if earlier == Some(Phase::Ended) => {}
        Some(JobOutcome::Cancelled) => {}
        Some(JobOutcome::Completed) => changes.push(NoticeKind::Completed),
        Some(JobOutcome::Preempted) => changes.push(NoticeKind::Preempted),
        Some(_) => changes.push(NoticeKind::Failed),
        None if was_running && job.is_suspended() => changes.push(NoticeKind::Preempted),
        None if was_running && job.is_pending() && job.preempted().is_some() => {
            changes.push(NoticeKind::Preempted);
        }
        None if was_running && job.is_pending() => changes.push(NoticeKind::Requeued),
        None if job.is_running() => {
            let has_resumed = earlier == Some(Phase::Suspended);
            if !has_resumed && earlier != Some(Phase::Running { since: job.start }) {
                changes.push(NoticeKind::Started);
            }
            if job.preempted().is_some_and(|at| Some(at) >= job.start) {
                changes.push(NoticeKind::Preempted);
            } else if nears_limit(job, now) {
                changes.push(NoticeKind::NearsLimit);
            }
        }
        None => {}
    }
    changes
}

fn nears_limit(job: &Job, now: Time) -> bool {
    let (Some(start), Some(end)) = (job.start, job.end()) else {
        return false;
    };
    end.since(now) <= LIMIT_WARNING_SECONDS.min(end.since(start) / 10)
}

fn notice(snapshot: &Snapshot, job: &Job, kind: NoticeKind) -> Notice {
    let subject = match (&job.array, kind) {
        (Some(array), NoticeKind::Started | NoticeKind::Completed) => {
            format!("Array {}", array.job_id)
        }
        (Some(_), _) => format!("Task {}", job.label()),
        (None, _) => format!("Job {}", job.label()),
    };
    let happened = match kind {
        NoticeKind::Started => match &job.nodes {
            Some(nodes) => format!("started on {nodes}"),
            None => "started".into(),
        },
        NoticeKind::Completed if job.array.is_some() => "has ended".into(),
        NoticeKind::Preempted if job.is_suspended() => "was suspended".into(),
        NoticeKind::Preempted if job.is_running() => "is being preempted".into(),
        NoticeKind::Preempted if job.is_pending() => "was preempted, and waits again".into(),
        NoticeKind::Requeued => "was preempted or requeued, and waits again".into(),
        NoticeKind::NearsLimit => {
            let end = job.end().unwrap_or(snapshot.taken);
            format!("reaches its time limit {}", words::within(snapshot, end))
        }
        NoticeKind::Completed | NoticeKind::Failed | NoticeKind::Preempted => {
            mine::how_it_ended(job)
        }
    };
    Notice {
        kind,
        job: job.clone(),
        sentence: Line::from(format!("{subject} ({}) {happened}", job.name)).text(),
    }
}
