//! `slurmfrag limits`.

use super::{Context, Failure, Outcome};
use crate::{
    analysis::Doubt,
    document::commands::LimitsJson,
    model::Query,
    report::limits,
    scheduling::allowance::{Allowance, Filter},
    source::Need,
};

pub async fn run(context: Context, account: Option<String>, partition: Option<String>) -> Outcome {
    let report = context.report(Need::Policy, move |analysis, output| {
        if let Some(doubt) = Doubt::of_any(analysis.snapshot(), &[Query::Partitions, Query::Config])
        {
            return Err(doubt.into());
        }
        let cluster = &analysis.cluster;
        let partition = partition.map(|name| cluster.find_partition(&name));
        let filter = Filter {
            account: account.as_deref(),
            partition: partition.transpose()?,
        };
        let allowance = Allowance::of_viewer(cluster, filter).map_err(Failure::usage)?;
        output.either(
            || limits::page(cluster, &allowance),
            || LimitsJson::new(cluster, &allowance),
        )?;
        Ok(0)
    });
    report.await
}
