//! `slurmfrag free`.

use super::{Context, Outcome};
use crate::{capacity::Scope, report::free::Free, source::Need};

/// Each of `lists` is partitions joined by commas.
pub async fn run(context: Context, lists: Vec<String>) -> Outcome {
    let report = context.report(Need::Capacity, move |analysis, output| {
        let mut scopes: Vec<&Scope> = Vec::new();
        for name in lists
            .iter()
            .flat_map(|list| list.split(','))
            .map(str::trim)
            .filter(|name| !name.is_empty())
        {
            let scope = analysis.scope(Some(name))?;
            if !scopes
                .iter()
                .any(|known| known.partition == scope.partition)
            {
                scopes.push(scope);
            }
        }
        let free = Free::new(analysis, scopes);
        output.either(|| free.page(), || free.json())?;
        Ok(0)
    });
    report.await
}
