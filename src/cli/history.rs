//! `slurmfrag history`.

use std::collections::HashSet;

use super::{Context, Outcome, args::Range, output::tell, past::Past};
use crate::{
    document::commands::{HistoryJson, LogFacts, SkippedFile},
    export,
    history::{Archive, Track},
    model::Origin,
    report::{Line, trends},
};

const WIDEST_CHART: usize = 160;
const CHART_HEIGHT: usize = 8;

/// Tells of the files that `shown` leaves out because they hold another partition alone.
fn tell_of_other_files(archive: &Archive, shown: &Track) {
    let files: HashSet<_> = shown.files.iter().collect();
    let others = archive
        .tracks
        .iter()
        .filter(|(_, track)| track.files.iter().any(|file| !files.contains(file)));
    let names: Vec<&str> = others.filter_map(|(name, _)| name.as_deref()).collect();
    if !names.is_empty() {
        tell(&format!(
            "not shown: the files that hold only {}; -p shows them",
            names.join(", ")
        ));
    }
}

pub async fn run(context: Context, range: Range, csv: bool) -> Outcome {
    let past = Past::new(&context, &range)?;
    let archive = past.read_with_progress_bar().await?;
    let printed = context.print(move |output| {
        let track = past.track(&archive, range.partition.as_deref())?;
        if range.partition.is_none() {
            tell_of_other_files(&archive, track);
        }
        let series = &track.series;
        let zone = &archive.zone;
        if csv {
            export::csv::write(series, zone, &mut output.raw)?;
            return Ok(0);
        }
        let width = output.width().min(WIDEST_CHART);
        let theme = output.theme.clone();
        let page = || {
            let is_simulated = archive.origins.contains(&Origin::Demo);
            let title = vec![trends::title(series, zone, is_simulated)];
            let charts = trends::charts(&series.points, zone, &theme, width, CHART_HEIGHT);
            [title, charts, trends::sums(series, zone)].join(&Line::default())
        };
        output.either(page, || HistoryJson::new(series, zone, facts(&archive)))?;
        Ok(0)
    });
    printed.await
}

fn facts(archive: &Archive) -> LogFacts<'_> {
    let skipped = archive.damaged.iter().map(|(file, cause)| SkippedFile {
        file: file.clone(),
        cause: cause.clone(),
    });
    LogFacts {
        origins: &archive.origins,
        partial: archive.queue_is_partial,
        skipped_files: skipped.collect(),
    }
}
