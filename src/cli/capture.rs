//! `slurmfrag capture`.

use std::path::PathBuf;

use super::{Context, Outcome, output::tell};
use crate::{document::commands::CaptureJson, report::Page};

pub async fn run(context: Context, dir: PathBuf, anonymize: bool) -> Outcome {
    let mut source = context.source().await?;
    let failures = source.save_capture(&dir, anonymize).await?;
    for (query, cause) in &failures {
        tell(&format!("warning: {query} not captured: {cause}"));
    }
    let printed = context.print(move |output| {
        let dir = dir.to_string_lossy();
        let json = CaptureJson {
            dir: &dir,
            anonymized: anonymize,
            failures: &failures,
        };
        output.either(|| page(&dir, anonymize), || json)?;
        Ok(0)
    });
    printed.await
}

fn page(dir: &str, is_anonymized: bool) -> Page {
    let saved = format!("Saved in {dir}. Open it with: slurmfrag --from {dir}");
    let names = if is_anonymized {
        "The names of users, groups, accounts, QOS, jobs, reservations and licenses are replaced. \
         Those of the cluster, its nodes, partitions and features are kept."
    } else {
        "It holds the names of users and jobs; --anonymize replaces them."
    };
    vec![saved.into(), names.into()]
}
