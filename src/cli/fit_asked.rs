//! What Slurm said under `fit --ask-slurm`, in words and in JSON.

use crate::{
    analysis::Analysis,
    document::commands::fit::AskedSlurmJson,
    report::{Line, Page, Tone},
    scheduling::Judgement,
    slurm::sbatch::{Acceptance, TestResult},
};

/// The lines that follow the verdict.
pub fn lines(analysis: &Analysis, judgement: &Judgement, test: &TestResult) -> Page {
    let answer = match test.acceptance {
        Acceptance::Accepted => Line::of("Slurm would accept it.", Tone::Good).plain(
            " A plugin may still change its QOS or time limit, which the test does not show.",
        ),
        Acceptance::Refused => Line::of("Slurm would refuse it.", Tone::Bad),
        Acceptance::NoNodesNow | Acceptance::NoAnswer => {
            Line::of("Slurm has no working nodes for it now.", Tone::Warn)
                .plain(" Its test does not tell whether sbatch would refuse the job or queue it.")
        }
    };
    let mut page = vec![answer];
    for message in &test.messages {
        page.push(Line::of("  sbatch: ", Tone::Dim).plain(message.clone()));
    }
    let judged = judgement
        .partition
        .map(|index| &analysis.cluster.partition(index).name);
    if let Some(chosen) = &test.partition
        && judged != Some(chosen)
    {
        let text = format!(
            "Slurm would put it in the partition {chosen}; judge it there with -p {chosen}"
        );
        page.push(Line::of("Caveat: ", Tone::Warn).plain(text));
    }
    page
}

pub fn json(test: &TestResult) -> AskedSlurmJson {
    let accepted = match test.acceptance {
        Acceptance::Accepted => Some(true),
        Acceptance::Refused => Some(false),
        Acceptance::NoNodesNow | Acceptance::NoAnswer => None,
    };
    AskedSlurmJson {
        accepted,
        messages: test.messages.clone(),
        partition: test.partition.clone(),
    }
}
