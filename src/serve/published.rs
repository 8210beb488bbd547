//! What the server may pass on of the poller's state.

use std::sync::{Arc, Weak};

use tokio::sync::Mutex;

use crate::{
    analysis::{Analysis, Feed},
    config::Serve,
    model::Snapshot,
    source::blocking,
};

/// Stands in for the cause of a failed poll, which is in Slurm's words and may name someone.
const HIDDEN_CAUSE: &str = "Slurm could not be asked; the server's own output has the cause";

/// Whether names of users and jobs may be passed on. Where the cluster's config is unknown, so is
/// its PrivateData.
pub fn may_name_people(snapshot: &Snapshot, options: &Serve) -> bool {
    if options.expose_names {
        return true;
    }
    match &snapshot.settings {
        Some(settings) => settings.private_data.iter().all(|what| what == "none"),
        None => false,
    }
}

/// A feed that any client may see. Every route answers from this alone.
pub struct Published {
    pub feed: Feed,
    pub has_names: bool,
}

struct Nameless {
    original: Weak<Analysis>,
    analysis: Arc<Analysis>,
}

/// Takes the names out of each snapshot, once for all clients.
#[derive(Default)]
pub struct Publisher(Mutex<Option<Nameless>>);

impl Publisher {
    pub async fn publish(&self, mut feed: Feed, options: &Serve) -> Published {
        let has_names = match &feed.analysis {
            Some(analysis) => may_name_people(analysis.snapshot(), options),
            None => options.expose_names,
        };
        if !has_names {
            if let Some(analysis) = feed.analysis.take() {
                feed.analysis = Some(self.without_names(analysis).await);
            }
            if let Some(failure) = &mut feed.failure {
                failure.cause = HIDDEN_CAUSE.into();
            }
        }
        Published { feed, has_names }
    }

    async fn without_names(&self, analysis: Arc<Analysis>) -> Arc<Analysis> {
        let original = Arc::downgrade(&analysis);
        let mut cached = self.0.lock().await;
        if let Some(nameless) = &*cached
            && nameless.original.ptr_eq(&original)
        {
            return nameless.analysis.clone();
        }
        // The old copy is freed before the new one is built.
        *cached = None;
        let analysis = blocking(move || {
            let mut snapshot = analysis.snapshot().clone();
            snapshot.hide_names();
            Arc::new(Analysis::new(snapshot))
        })
        .await;
        cached
            .insert(Nameless { original, analysis })
            .analysis
            .clone()
    }
}
