//! What reaches the dashboard, and what it asks to have done.

use std::{collections::HashMap, sync::Arc};

use crossterm::event::KeyEvent;

use crate::{
    analysis::{Analysis, Feed},
    capacity::trend::Series,
    cluster::NoSuchPartition,
    model::{Name, Time, Zone},
    report::{Line, Page},
    scheduling::Verdict,
};

#[derive(Debug)]
pub enum Event {
    Key(KeyEvent),
    Paste(String),
    Resize(u16, u16),
    Tick(Time),
    Feed(Feed),
    /// News for the status line.
    Message(Line),
    /// The reply to the [`Question`] with this ticket, or what is wrong with the question.
    Judged(u64, Result<Reply, String>),
    /// The snapshot at this place in the timeline.
    Sought(usize, Result<Arc<Analysis>, String>),
    /// `None` where there is no log.
    Logged(Option<Logged>),
}

#[derive(Debug)]
pub enum Effect {
    Quit,
    /// The partition named on the command line does not exist.
    Refuse(NoSuchPartition),
    Suspend,
    Repaint,
    Bell,
    Refresh,
    Export(Arc<Analysis>, Option<Name>),
    Judge(Question),
    Seek(usize),
    /// Of the cluster with this name, where that is known.
    ReadLog(Option<Name>),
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
    /// Where it would run now. Sorted.
    pub nodes: Vec<Name>,
    /// The first line sums it up.
    pub page: Page,
}

/// The trends in a log.
#[derive(Debug, Default)]
pub struct Logged {
    /// Where they come from, in words.
    pub place: String,
    pub zone: Zone,
    /// `None` is the whole cluster.
    pub series: HashMap<Option<Name>, Series>,
}
