//! What a job counts for against limits.

use crate::{
    cluster::{Cluster, NodeIndex},
    model::{LicenseRequest, Node, Partition, TimeLimit, Tres},
    scheduling::{
        nodes::{JobPart, amounts_for},
        request::ResolvedRequest,
    },
};

/// What one job, or one task of an array, would be allocated.
#[derive(Clone, Debug, PartialEq)]
pub struct Charge {
    pub tres: Tres,
    pub time: TimeLimit,
    /// The time that limits on TRES-minutes count. See `Evaluation::time_in_budgets`.
    pub time_in_budgets: TimeLimit,
    /// The nodes that the job gets now. It is empty for a job that has to wait for nodes.
    pub nodes: Vec<NodeIndex>,
    /// The job on the fewest nodes that it asks for, as sbatch counts it. `None` if it gets no more.
    pub on_fewest_nodes: Option<Tres>,
}

impl Charge {
    /// The charge for `job` on `nodes`. As in Slurm, CPUs are rounded up to whole cores, and an
    /// exclusive job counts with all that its nodes have.
    pub fn on_nodes(
        cluster: &Cluster,
        job: &ResolvedRequest,
        partition: Option<&Partition>,
        licenses: &[LicenseRequest],
        nodes: &[NodeIndex],
    ) -> Self {
        let mut tres = Tres::default();
        tres.add(Tres::NODE, nodes.len() as u64);
        for (&node, share) in nodes.iter().zip(JobPart::spread(job, nodes.len())) {
            let amounts = amounts_for(job, cluster.node(node), share);
            tres.add(Tres::CPU, amounts.cpus);
            tres.add(Tres::MEMORY, amounts.memory.0);
            tres.add(Tres::GPU, amounts.gpus);
            if job.whole_nodes {
                // `_handle_exclusive_gres` puts all that the node has in the place of the request.
                add_all_gres(&mut tres, cluster.node(node));
                continue;
            }
            for gres in &job.gres {
                if !gres.is_gpu() {
                    tres.add(&format!("gres/{}", gres.name), share.count_of(gres));
                }
                // A limit on one model checks only the requests that name that model.
                if let Some(model) = &gres.model {
                    tres.add(
                        &format!("gres/{}:{}", gres.name, model.to_lowercase()),
                        share.count_of(gres),
                    );
                }
            }
        }
        for license in licenses {
            tres.add(&license_tres(cluster, license), license.count.into());
        }
        tres.add(Tres::BILLING, billing(cluster, partition, &tres));
        let fewest = job.min_nodes.max(1) as usize;
        let on_fewest_nodes = (nodes.len() > fewest)
            .then(|| Self::on_nodes(cluster, job, partition, licenses, &nodes[..fewest]).tres);
        Self {
            tres,
            time: job.time,
            time_in_budgets: job.time,
            nodes: nodes.to_vec(),
            on_fewest_nodes,
        }
    }
}

/// Adds the GRES of `node` by model, and those other than GPUs by name too.
fn add_all_gres(tres: &mut Tres, node: &Node) {
    for gres in &node.gres {
        if !gres.is_gpu() {
            tres.add(&format!("gres/{}", gres.name), gres.total);
        }
        if let Some(model) = &gres.model {
            tres.add(
                &format!("gres/{}:{}", gres.name, model.to_lowercase()),
                gres.total,
            );
        }
    }
}

/// The name of a license's TRES, which for a remote one ends in its server.
fn license_tres(cluster: &Cluster, license: &LicenseRequest) -> String {
    let policy = cluster.snapshot.policy.as_ref();
    let mut pools = policy
        .into_iter()
        .flat_map(|policy| policy.licenses.iter().flatten());
    let pool = pools.find(|pool| license.is_of_pool(&pool.name));
    format!(
        "license/{}",
        pool.map_or(&license.name, |pool| &pool.name).to_lowercase()
    )
}

/// The billing of `tres` in `partition`. This follows `assoc_mgr_tres_weighted`.
fn billing(cluster: &Cluster, partition: Option<&Partition>, tres: &Tres) -> u64 {
    let weights = match partition {
        Some(partition) if !partition.billing_weights.is_empty() => &partition.billing_weights,
        _ => return tres.amount(Tres::CPU),
    };
    let multifactor = cluster
        .snapshot
        .settings
        .as_ref()
        .and_then(|settings| settings.multifactor.as_ref());
    let has_flag = |flag| multifactor.is_some_and(|multifactor| multifactor.has_flag(flag));
    let mut largest: f64 = 0.0;
    let mut sum = 0.0;
    for (name, weight) in weights.iter() {
        let value = tres.amount(name) as f64 * weight;
        let is_basic = [Tres::CPU, Tres::MEMORY, Tres::NODE].contains(&name.as_str());
        let only_largest_counts = if has_flag("MAX_TRES_GRES") {
            is_basic
        } else {
            has_flag("MAX_TRES") && (is_basic || name.starts_with("gres/"))
        };
        if only_largest_counts {
            largest = largest.max(value);
        } else {
            sum += value;
        }
    }
    (largest + sum) as u64
}
