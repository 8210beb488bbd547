//! `slurmfrag why`.

use super::{Context, Failure, Outcome};
use crate::{
    analysis::why::{self, Why},
    model::text::excerpt,
    report,
    source::Need,
};

pub async fn run(context: Context, id: String) -> Outcome {
    // squeue prints the pending tasks of an array as `12_[1-20]`, and people paste that.
    let id = id.trim().split("_[").next().unwrap_or_default().to_owned();
    if id
        .splitn(2, ['_', '+'])
        .any(|part| part.parse::<u32>().is_err())
    {
        return Err(Failure::usage(format!(
            "`{}` is not a job id such as 12, 12_3 or 12+1",
            excerpt(&id)
        )));
    }
    let report = context.report(Need::Queue, move |analysis, output| {
        let Some(&job) = why::find(analysis, &id).first() else {
            let hidden = if analysis.snapshot().queue_is_partial {
                ", or PrivateData hides it"
            } else {
                ""
            };
            return Err(Failure::usage(format!(
                "job {id} is not in the queue; it may have ended{hidden}"
            )));
        };
        let why = Why::new(analysis, job);
        output.either(
            || report::why::page(analysis, &why),
            || report::why::json(analysis, &why),
        )?;
        Ok(0)
    });
    report.await
}
