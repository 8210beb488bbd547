//! The changes to a request, other than asking for less, that are worth trying.

use std::collections::BTreeSet;

use crate::{
    cluster::{Cluster, PartitionIndex},
    model::{Access, Name, Request},
    scheduling::judgement::Judgement,
};

/// No more pairs of an account and a QOS than this are tried.
const MAX_TERMS_TRIED: usize = 64;

/// The partitions other than those `asked` for that are worth pointing the viewer to.
pub(super) fn other_partitions(
    cluster: &Cluster,
    asked: &[PartitionIndex],
) -> impl Iterator<Item = PartitionIndex> {
    cluster.partitions().filter_map(move |(index, partition)| {
        let access = cluster.snapshot.access_to(partition);
        let is_open = partition.state.is_open() && access == Access::Open;
        let is_special = partition.hidden || partition.needs_reservation;
        (is_open && !is_special && !asked.contains(&index)).then_some(index)
    })
}

/// `request` under each other account and QOS that `user` may use. It was judged as `judgement`.
/// The variants that change one of the two come first.
pub(super) fn under_other_terms(
    cluster: &Cluster,
    request: &Request,
    user: Option<&Name>,
    judgement: &Judgement,
) -> Vec<Request> {
    let (Some(policy), Some(user)) = (&cluster.snapshot.policy, user) else {
        return Vec::new();
    };
    let mut one_change = Vec::new();
    let mut two_changes = Vec::new();
    for association in policy.associations_of(user) {
        let mut variant = request.clone();
        let is_other_account = Some(&association.account) != judgement.account.as_ref();
        if is_other_account {
            variant.account = Some(association.account.clone());
            one_change.push(variant.clone());
        }
        for qos in association.qos.iter().flatten() {
            let is_in_use = judgement
                .qos
                .as_ref()
                .is_some_and(|own| own.eq_ignore_ascii_case(qos));
            let is_default_there = is_other_account
                && request.qos.is_none()
                && association.default_qos.as_ref() == Some(qos);
            if is_in_use || is_default_there {
                continue;
            }
            let list = if is_other_account {
                &mut two_changes
            } else {
                &mut one_change
            };
            list.push(Request {
                qos: Some(qos.clone()),
                ..variant.clone()
            });
        }
    }
    // A user may have several associations in one account, one for each partition.
    let mut variants = Vec::new();
    for variant in one_change.into_iter().chain(two_changes) {
        if variants.len() < MAX_TERMS_TRIED && !variants.contains(&variant) {
            variants.push(variant);
        }
    }
    variants
}

/// `request` with each other GPU model that is idle in `partition`, if it names a model.
pub(super) fn with_other_gpu_models(
    cluster: &Cluster,
    request: &Request,
    partition: Option<PartitionIndex>,
) -> Vec<Request> {
    let mut gpus = request.gres.iter().filter(|gres| gres.is_gpu());
    let Some(named) = gpus.find_map(|gres| gres.model.as_ref()) else {
        return Vec::new();
    };
    let mut models = BTreeSet::new();
    for &node in cluster.nodes_of(partition) {
        let node = cluster.node(node);
        for gres in node.gpus() {
            if gres.model.as_ref() != Some(named) && node.surely_idle(gres) > 0 {
                models.insert(&gres.model);
            }
        }
    }
    let mut variants = Vec::new();
    for model in models {
        let mut variant = request.clone();
        for gres in variant.gres.iter_mut().filter(|gres| gres.is_gpu()) {
            gres.model = model.clone();
        }
        variants.push(variant);
    }
    variants
}

/// `request` without each of the options that narrow its choice of nodes.
pub(super) fn with_one_option_dropped(request: &Request) -> impl Iterator<Item = Request> {
    let variants = [
        Request {
            exclusive: false,
            ..request.clone()
        },
        Request {
            constraint: None,
            ..request.clone()
        },
        Request {
            required_nodes: None,
            ..request.clone()
        },
        Request {
            excluded_nodes: None,
            ..request.clone()
        },
    ];
    variants
        .into_iter()
        .filter(move |variant| variant != request)
}
