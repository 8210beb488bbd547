//! `slurmfrag free`.

use super::{Context, Outcome};
use crate::{
    analysis::Analysis, capacity::Scope, cluster::NoSuchPartition, document::commands::FreeJson,
    report::free, source::Need,
};

/// Each of `lists` is the value of one `-p`: partitions joined by commas.
pub async fn run(context: Context, lists: Vec<String>) -> Outcome {
    let report = context.report(Need::Capacity, move |analysis, output| {
        let mut asked = named_scopes(analysis, &lists)?;
        let mut scopes = asked.clone();
        if asked.is_empty() {
            // The whole also has the nodes that are in no partition.
            asked.push(analysis.whole());
            scopes = every_scope(analysis);
        }
        let availability = analysis.availability(&asked);
        let describe = |node: &_| free::why_blocked(analysis, node);
        output.either(
            || free::page(analysis, &asked, &scopes, &availability),
            || FreeJson::new(analysis, &scopes, &availability, describe),
        )?;
        Ok(0)
    });
    report.await
}

/// The partitions in `lists`, each one once.
fn named_scopes<'a>(
    analysis: &'a Analysis,
    lists: &[String],
) -> Result<Vec<&'a Scope>, NoSuchPartition> {
    let names = lists.iter().flat_map(|list| list.split(','));
    let mut scopes: Vec<&Scope> = Vec::new();
    for name in names.map(str::trim).filter(|name| !name.is_empty()) {
        let scope = analysis.scope(Some(name))?;
        if scopes
            .iter()
            .all(|known| known.partition != scope.partition)
        {
            scopes.push(scope);
        }
    }
    Ok(scopes)
}

/// Every partition, or the whole where the source has no partitions.
fn every_scope(analysis: &Analysis) -> Vec<&Scope> {
    if analysis.snapshot().partitions.is_empty() {
        vec![analysis.whole()]
    } else {
        analysis.partition_scopes().collect()
    }
}
