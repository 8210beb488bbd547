//! `slurmfrag metrics`.

use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use super::{Context, Failure, Outcome, args::Series, output};
use crate::{
    analysis::{Analysis, Feed, Polling},
    document::store,
    export::prometheus::{self, OptIn},
    source::{Need, now},
};

pub async fn run(context: Context, file: Option<PathBuf>, series: Series) -> Outcome {
    let file = file.filter(|path| path.as_os_str() != "-");
    let configured = &context.config.serve;
    let opt_in = OptIn {
        per_node: series.per_node || configured.per_node,
        per_user: series.per_user || configured.per_user,
    };
    let began = Instant::now();
    let polled = async { Ok(context.source().await?.poll(Need::Metrics).await?) }.await;
    let polling = Some(Polling {
        last_took: began.elapsed(),
        ..Polling::default()
    });
    let (snapshot, failure) = match polled {
        Ok(snapshot) => (Some(snapshot), None),
        // Left alone, the file would go on passing old figures off as current.
        Err(failure @ Failure::Source(_)) if file.is_some() => (None, Some(failure)),
        Err(failure) => return Err(failure),
    };
    let printed = context.print(move |output| {
        let mut feed = Feed {
            polling,
            ..Feed::default()
        };
        if let Some(snapshot) = snapshot {
            output::warn(&snapshot);
            feed.analysis = Some(Arc::new(Analysis::new(snapshot)));
        }
        let metrics = prometheus::collect(&feed, now(), opt_in);
        let text = if output.wants_json {
            metrics.json()
        } else {
            metrics.text()
        };
        match file {
            Some(path) => replace_file(&path, &text)?,
            None => output.raw.write_all(text.as_bytes())?,
        }
        failure.map_or(Ok(0), Err)
    });
    printed.await
}

fn replace_file(path: &Path, text: &str) -> Result<(), Failure> {
    store::replace(path, |out| out.write_all(text.as_bytes()))
        .map_err(|error| Failure::usage(format!("cannot write {}: {error}", path.display())))
}
