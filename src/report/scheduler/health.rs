//! The signs of trouble in the scheduler's statistics, as sentences.

use super::labels::label;
use crate::{
    analysis::{
        concerns::{self, Concern, Gauge, GaugeKind},
        rates::Recent,
    },
    model::SchedulerStats,
    report::{Line, Page, Tone, words},
};

/// A line for each concern, or one line that says that there is none.
pub fn health(stats: &SchedulerStats, recent: &Recent) -> Page {
    let mut page = Page::new();
    for concern in concerns::find(stats, recent) {
        page.push(Line::of(sentence(&concern), Tone::Warn));
    }
    if page.is_empty() {
        page.push(
            Line::of("Nothing looks unhealthy", Tone::Good)
                .plain(" in the threads, the backlogs, the cycle times or backfill's reach."),
        );
    }
    page
}

/// A gauge in words.
pub struct GaugeWords {
    pub name: &'static str,
    pub value: String,
    pub limit: String,
    pub meaning: &'static str,
}

pub fn gauge(gauge: &Gauge) -> GaugeWords {
    let (name, meaning) = match gauge.kind {
        GaugeKind::ServerThreads => ("Server threads", "When all are busy, every command hangs."),
        GaugeKind::AgentQueue => ("Messages for nodes", "A backlog delays starts and ends."),
        GaugeKind::DatabaseQueue => (
            "Messages for slurmdbd",
            "A backlog means that slurmdbd lags.",
        ),
        GaugeKind::MainCycle => ("Mean main cycle", "Other requests wait meanwhile."),
        GaugeKind::BackfillCycle => ("Mean backfill cycle", "Small jobs wait for the next cycle."),
        GaugeKind::BusiestUser => ("Busiest user's RPCs", "One user's loop can slow everyone."),
    };
    let amount = |value: u64| match gauge.kind {
        GaugeKind::MainCycle | GaugeKind::BackfillCycle => words::microseconds(value),
        GaugeKind::BusiestUser => format!("{value}/min"),
        _ => value.to_string(),
    };
    GaugeWords {
        name,
        value: amount(gauge.value),
        limit: amount(gauge.limit),
        meaning,
    }
}

fn sentence(concern: &Concern) -> String {
    match concern {
        Concern::AgentQueue(backlog) => {
            let size = backlog_size(backlog);
            format!("The agent queue is at {size}: messages to nodes are piling up.")
        }
        Concern::DatabaseQueue(backlog) => {
            let size = backlog_size(backlog);
            format!("The DBD agent queue is at {size}: slurmdbd is down or slow.")
        }
        Concern::ServerThreads(threads) => {
            format!("{threads} server threads are busy: the controller is near its limit of RPCs.")
        }
        Concern::BackfillCutShort {
            cycles,
            finished,
            cause,
        } => {
            let cause = label(cause);
            format!(
                "Backfill reached the end of the queue in {finished} of {cycles} cycles \
                 (mostly: {cause}), so jobs further back are not tried."
            )
        }
        Concern::BackfillShallow { depth, queue } => format!(
            "Backfill gets through {depth} of {queue} jobs on average, \
             so jobs further back are not tried."
        ),
        Concern::SlowMainCycle { microseconds } => {
            let time = words::microseconds(*microseconds);
            format!("A main cycle takes {time} on average, and other requests wait meanwhile.")
        }
        Concern::SlowBackfillCycle { microseconds } => {
            let time = words::microseconds(*microseconds);
            format!("A backfill cycle takes {time} on average.")
        }
        Concern::DroppedRpcs(count) => {
            let requests = words::count(*count, "request");
            format!("The RPC queue has dropped {requests}.")
        }
        Concern::BusyUser { user, per_minute } => {
            format!("{user} sends {per_minute:.0} RPCs a minute.")
        }
    }
}

fn backlog_size(backlog: &concerns::Backlog) -> String {
    let growth = if backlog.is_growing {
        " and growing"
    } else {
        ""
    };
    format!("{}{growth}", backlog.size)
}
