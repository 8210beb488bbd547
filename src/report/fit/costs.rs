//! What a user gives up by taking a suggestion or a fix.

use crate::{
    analysis::Analysis,
    cluster::{JobIndex, NodeIndex},
    model::{Gres, Request},
    report::preemption,
    scheduling::{Judgement, policy::preemption::Risk},
};

/// A changed request, with where it would run.
pub struct Change<'a> {
    pub request: &'a Request,
    pub nodes: &'a [NodeIndex],
    pub preempts: &'a [JobIndex],
    pub risk: Option<&'a Risk>,
}

/// What `change` costs, compared with the request that was judged as `original`.
pub fn of(analysis: &Analysis, original: &Judgement, change: Change) -> Vec<String> {
    let mut costs = Vec::new();
    if let Some(account) = &change.request.account
        && original
            .account
            .as_ref()
            .is_none_or(|own| !own.eq_ignore_ascii_case(account))
    {
        costs.push(format!("charged to account {account}"));
    }
    if let Some(risk) = change.risk {
        costs.push(format!("can be preempted by {}", preemption::threat(risk)));
    }
    if gets_mig_slices(analysis, &change) {
        costs.push("gets MIG slices instead of whole GPUs".into());
    }
    if !change.preempts.is_empty() {
        costs.push(format!(
            "preempts {}",
            preemption::victims(analysis, change.preempts)
        ));
    }
    costs
}

/// Whether a GPU that the job could get on its nodes is a slice of one.
fn gets_mig_slices(analysis: &Analysis, change: &Change) -> bool {
    let Some(wanted) = change.request.gres.iter().find(|gres| gres.is_gpu()) else {
        return false;
    };
    let would_do = |gres: &Gres| wanted.model.is_none() || wanted.model == gres.model;
    let mut gpus = change
        .nodes
        .iter()
        .flat_map(|&node| analysis.node(node).gpus());
    gpus.any(|gres| would_do(gres) && gres.is_mig_slice())
}
