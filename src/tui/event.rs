//! What reaches the dashboard, and what it asks to have done.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use crossterm::event::KeyEvent;

use super::{
    findings::{Finding, Inquiry, Topic},
    notifications::Notice,
};
use crate::{
    analysis::{Analysis, Doubt, Feed},
    capacity::trend::Series,
    cluster::NoSuchPartition,
    model::{Name, Time, Zone},
    report::{Line, Page, Tone, doubt},
    scheduling::Verdict,
};

#[derive(Debug)]
pub enum Event {
    Key(KeyEvent),
    Mouse {
        pointer: Pointer,
        x: u16,
        y: u16,
    },
    Paste(String),
    Resize(u16, u16),
    Tick(Time),
    Feed(Feed),
    /// News for the status line.
    Message(Line),
    /// The answers to an [`Inquiry`] about this analysis.
    Found(Arc<Analysis>, Vec<(Topic, Finding)>),
    /// The reply to the [`Question`] with this ticket, or why there is none.
    Judged(u64, Result<Reply, NoReply>),
    /// The snapshot at this place in a replay, or why it cannot be read.
    ReplayLoaded(usize, Result<Arc<Analysis>, Line>),
    /// `None` where there is no log.
    LogRead(Option<Logged>),
}

/// What was done with the mouse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    Click,
    /// By so many rows, upwards if negative.
    Wheel(isize),
}

#[derive(Debug)]
pub enum Effect {
    Quit,
    /// The partition named on the command line does not exist.
    Refuse(NoSuchPartition),
    Suspend,
    Repaint,
    Bell,
    /// Something has happened to the viewer's jobs.
    Notify(Vec<Notice>),
    /// Puts text on the clipboard of the user's terminal.
    Copy(String),
    CaptureMouse(bool),
    Refresh,
    Export(Arc<Analysis>, Option<Name>),
    Inquire(Inquiry),
    Judge(Question),
    LoadReplay(usize),
    ReadLog(WantedLog),
}

/// What the Trends view wants of the log.
#[derive(Debug)]
pub struct WantedLog {
    /// `None` where the cluster's name is unknown.
    pub cluster: Option<Name>,
    /// `None` for the whole cluster.
    pub partition: Option<Name>,
}

/// Would a job with these sbatch options start?
#[derive(Debug)]
pub struct Question {
    pub ticket: u64,
    pub pinned: bool,
    pub analysis: Arc<Analysis>,
    pub options: String,
    /// Where the options name none.
    pub partition: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub verdict: Verdict,
    /// It would first wait for a hold, a begin time or a dependency.
    pub is_deferred: bool,
    /// The verdict must not ring the bell before a refresh has confirmed it.
    pub needs_refresh: bool,
    /// What could overturn the verdict, in words.
    pub caveats: Vec<String>,
    pub landing: Option<Landing>,
    /// The answer in one line.
    pub summary: Line,
    pub page: Page,
    /// Other requests that would start now, as options to copy.
    pub suggestions: Vec<String>,
}

/// Why a [`Question`] has no verdict.
#[derive(Clone, Debug)]
pub enum NoReply {
    /// The request is at fault, as this text says.
    Malformed(String),
    /// A query has failed. A later poll may give a verdict.
    Unknown(Doubt),
}

impl NoReply {
    pub fn line(&self) -> Line {
        match self {
            Self::Malformed(cause) => Line::of(cause, Tone::Warn),
            Self::Unknown(cause) => Line::of(doubt::sentence(cause), Tone::Warn),
        }
    }
}

/// Where and when a request would run.
#[derive(Clone, Debug)]
pub struct Landing {
    /// Sorted.
    pub nodes: Vec<Name>,
    pub start: Time,
    pub end: Time,
    pub is_now: bool,
}

impl Landing {
    pub fn has(&self, node: &Name) -> bool {
        self.nodes.binary_search(node).is_ok()
    }
}

/// The trends in a log.
#[derive(Debug, Default)]
pub struct Logged {
    /// Where they come from, in words.
    pub place: String,
    pub zone: Zone,
    /// `None` is the whole cluster.
    pub series: HashMap<Option<Name>, Series>,
    /// What the log has besides. Of many partitions, it is read for one at a time.
    pub left_out: HashSet<Option<Name>>,
}
