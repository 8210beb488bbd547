//! What a user gives up by taking a suggestion or a fix.

use crate::{
    analysis::Analysis,
    cluster::{JobIndex, NodeIndex},
    model::{Gres, Request},
    report::preemption,
    scheduling::{
        Judgement,
        policy::{Owner, preemption::Risk},
    },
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
    if escapes_account_limit(original, change.request) {
        costs.push("the account's limit does not bind under this QOS".into());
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

/// Whether `changed` keeps its account, and gets past that account's limit by another QOS.
fn escapes_account_limit(original: &Judgement, changed: &Request) -> bool {
    let Some(over) = original.outcome.limit() else {
        return false;
    };
    let is_of_account = matches!(
        over.breach.limit.owner,
        Owner::Account(_) | Owner::User { .. }
    );
    let keeps_account = changed.account.is_none() || changed.account == original.account;
    let has_other_qos = match (&changed.qos, &original.qos) {
        (Some(new), Some(old)) => !new.eq_ignore_ascii_case(old),
        _ => false,
    };
    is_of_account && keeps_account && has_other_qos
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
