//! Gets the history for a command that prints a forecast, once it is clear that one is wanted.

use std::mem::ManuallyDrop;

use super::{
    context::Context,
    failure::Outcome,
    output::{Output, warn},
};
use crate::{
    analysis::{Analysis, Hindsight},
    model::{JobHistory, Snapshot},
    source::{
        Source,
        accounting::{Accounting, NoHistory, Patience, Wanted},
        blocking,
    },
};

/// What a command needs the history for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Nothing,
    /// A forecast that is not worth a query, because the job starts now.
    Completeness,
    Forecast,
    /// Forecasts, and what the viewer's ended jobs used.
    OwnJobs,
}

async fn read(
    accounting: Accounting,
    snapshot: &Snapshot,
    purpose: Purpose,
) -> Result<JobHistory, NoHistory> {
    let wanted = match purpose {
        Purpose::OwnJobs => {
            return accounting
                .read_with_own_use(snapshot, Wanted::briefly(snapshot.taken))
                .await;
        }
        Purpose::Forecast => Wanted::briefly(snapshot.taken),
        Purpose::Completeness | Purpose::Nothing => {
            Wanted::for_forecasts(snapshot.taken, Patience::None)
        }
    };
    Ok(accounting.read(None, wanted).await?.history)
}

impl Context {
    /// As [`Self::report_on`], with the history of `source` where `purpose` finds a use for it.
    pub async fn report_with_hindsight(
        &self,
        source: Option<Source>,
        snapshot: Snapshot,
        purpose: impl FnOnce(&Analysis) -> Purpose + Send + 'static,
        write: impl FnOnce(&Analysis, &mut Output) -> Outcome + Send + 'static,
    ) -> Outcome {
        // The source holds the ssh connection, so it must outlive the reading.
        let Some(mut source) = source else {
            return self.report_on(snapshot, write).await;
        };
        let accounting = source.accounting(&snapshot).await;
        let has_accounting = accounting.is_ok();
        let analysing = blocking(move || {
            let analysis = Analysis::new(snapshot);
            (has_accounting.then(|| purpose(&analysis)), analysis)
        });
        let (purpose, analysis) = analysing.await;
        let history = match (accounting, purpose) {
            (Err(cause), _) => Some(Err(cause)),
            (Ok(_), None | Some(Purpose::Nothing)) => None,
            (Ok(accounting), Some(purpose)) => {
                Some(read(accounting, analysis.snapshot(), purpose).await)
            }
        };
        let printing = self.print(|output| {
            warn(analysis.snapshot());
            let hindsight = match history {
                Some(Ok(history)) => Hindsight::learned_from(history, &analysis.cluster),
                Some(Err(cause)) => Hindsight::Missing(cause.to_string()),
                None => Hindsight::NotAsked,
            };
            write(
                &ManuallyDrop::new(analysis.with_hindsight(hindsight)),
                output,
            )
        });
        printing.await
    }
}
