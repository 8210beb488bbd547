//! `slurmfrag --once` and `slurmfrag --json`.

use super::{Context, Outcome};
use crate::{document::Document, report::overview, source::Need};

pub async fn run(context: Context, partition: Option<String>) -> Outcome {
    let need = if context.json {
        Need::Everything
    } else {
        Need::Capacity
    };
    let report = context.report(need, move |analysis, output| {
        let scope = analysis.scope(partition.as_deref())?;
        if output.wants_json {
            Document::new(analysis, scope).write_pretty(&mut output.raw)?;
        } else {
            output.page(&overview::page(analysis, scope, &output.theme))?;
        }
        Ok(0)
    });
    report.await
}
