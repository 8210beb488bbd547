//! `slurmfrag capture`.

use std::path::PathBuf;

use super::{Context, Outcome, output::tell};

pub async fn run(context: Context, dir: PathBuf, anonymize: bool) -> Outcome {
    let failures = context
        .source()
        .await?
        .save_capture(&dir, anonymize)
        .await?;
    failures
        .iter()
        .for_each(|(part, cause)| tell(&format!("warning: {part} not captured: {cause}")));
    let printed = context.print(move |output| {
        let dir = dir.to_string_lossy();
        let names = match anonymize {
            true => "Names of users, accounts and jobs are replaced. Read the nodes' reasons before you share it.",
            false => "It holds the names of users and jobs; --anonymize replaces them.",
        };
        output.either(
            || vec![format!("Saved in {dir}. Open it with: slurmfrag --from {dir}").into(), names.into()],
            || serde_json::json!({"dir": dir, "anonymized": anonymize, "failures": failures}),
        )?;
        Ok(0)
    });
    printed.await
}
