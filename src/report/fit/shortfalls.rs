//! What nodes lack for a job, in words.

use crate::{
    analysis::Analysis,
    model::{GPU, Request},
    report::words,
    scheduling::{Judgement, Outcome, Shortfall, ShortfallGroup},
};

/// What the nodes of `group` lack. For a job that is too large this speaks of what they have at
/// all, and otherwise of what they have free.
pub fn shortfall(group: &ShortfallGroup, judgement: &Judgement) -> String {
    let is_too_large = matches!(judgement.outcome, Outcome::TooLarge { .. });
    let has = |amount: &dyn std::fmt::Display| match (is_too_large, group.nodes.len()) {
        (true, 1) => format!("has {amount}"),
        (true, _) => format!("the largest has {amount}"),
        (false, 1) => format!("{amount} free"),
        (false, _) => format!("at most {amount} free"),
    };
    let Some(shortfall) = &group.shortfall else {
        if is_too_large {
            return "could take a part of it".into();
        }
        return room(group.nodes.len() as u64, judgement);
    };
    match shortfall {
        Shortfall::Unavailable(reason) => words::unavailable_reason(*reason).into(),
        Shortfall::Excluded => "left out by -w or -x".into(),
        Shortfall::Feature => "lacks the features".into(),
        Shortfall::OutsideReservation => "outside the reservation".into(),
        Shortfall::Absent(name) if name == GPU => "has no GPU".into(),
        Shortfall::Absent(name) => format!("has no {name}"),
        Shortfall::GpuUseUnknown => "GPU use unknown".into(),
        Shortfall::Gres { name, free, needs } if name == GPU => {
            format!("needs {}, {}", words::count(*needs, "GPU"), has(free))
        }
        Shortfall::Gres { name, free, needs } => format!("needs {needs} {name}, {}", has(free)),
        Shortfall::Cpus { free, needs } => {
            format!("needs {}, {}", words::count(*needs, "CPU"), has(free))
        }
        Shortfall::Memory { free, needs } => {
            format!("needs {} of memory, {}", needs.exact(), has(free))
        }
        Shortfall::NoMemory => "no memory free".into(),
        Shortfall::NotEmpty => "runs other jobs".into(),
        Shortfall::TmpDisk { has, needs } => {
            format!("needs {} of TmpDisk, has at most {has}", needs.exact())
        }
        Shortfall::SharingDiffers => "runs jobs that differ from it in OverSubscribe".into(),
        Shortfall::MustReboot => "must be empty to reboot into the features".into(),
        Shortfall::CoresReserved => "the cores or GPUs that it needs are reserved".into(),
        Shortfall::OddCpusWithBinding => {
            "Slurm fails to bind an odd --cpus-per-task to GPUs here; use an even one".into()
        }
        Shortfall::OddCpusPerTask => {
            "this Slurm fails to place an odd --cpus-per-task here; use an even one, or --mem"
                .into()
        }
    }
}

/// The words for `node_count` nodes that lack nothing.
fn room(node_count: u64, judgement: &Judgement) -> String {
    let needed = *judgement.node_counts.start();
    if node_count < needed {
        format!("has room: {node_count} of the {needed} nodes needed")
    } else if *judgement.node_counts.end() > 1 {
        "has room for a part of it".into()
    } else {
        "has room".into()
    }
}

/// Why the partition's nodes cannot hold the job even when they are empty.
pub(super) fn too_large(analysis: &Analysis, request: &Request, judgement: &Judgement) -> String {
    if let Some(sentence) = missing_gpu_model(analysis, request, judgement) {
        return sentence;
    }
    // The nodes of the right kind tell more than those of another, however many there are.
    let is_of_another_kind = |group: &&ShortfallGroup| {
        matches!(
            group.shortfall,
            Some(Shortfall::Absent(_) | Shortfall::Feature | Shortfall::OutsideReservation)
        )
    };
    let groups = judgement.outcome.shortfalls().iter();
    let most_telling = groups
        .filter(|group| group.shortfall != Some(Shortfall::Excluded))
        .min_by_key(is_of_another_kind);
    match most_telling {
        None => "there is no node that it could use".into(),
        Some(group) if group.shortfall.is_none() => {
            let nodes = words::count(group.nodes.len() as u64, "node");
            format!("it needs more than the {nodes} that could serve it, even when empty")
        }
        Some(group) => format!(
            "no node can hold it, even when empty ({})",
            shortfall(group, judgement)
        ),
    }
}

/// Names the GPU models of a partition that lacks the one asked for.
fn missing_gpu_model(
    analysis: &Analysis,
    request: &Request,
    judgement: &Judgement,
) -> Option<String> {
    let scope = analysis.scope_at(judgement.partition);
    let models: Vec<&str> = scope
        .models
        .iter()
        .filter_map(|figures| figures.model.as_deref())
        .collect();
    if models.is_empty() {
        return None;
    }
    let gpus = request.gres.iter().filter(|gres| gres.is_gpu());
    let missing = gpus
        .filter_map(|gres| gres.model.as_deref())
        .find(|model| !models.contains(model))?;
    Some(format!(
        "the partition has no {missing} GPU, only {}",
        models.join(", ")
    ))
}
