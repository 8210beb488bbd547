//! Which jobs show, and in what order.

use std::cmp::Reverse;

use super::{Arrangement, has};
use crate::{
    analysis::Analysis,
    capacity::Scope,
    cluster::JobIndex,
    model::{Job, Snapshot, Time},
};

#[derive(Clone, Copy)]
pub enum Sort {
    Waste,
    Size,
    Id,
    User,
    Next,
}

pub const SORTS: [(Sort, &str); 5] = [
    (Sort::Waste, "most stranding"),
    (Sort::Size, "largest"),
    (Sort::Id, "job id"),
    (Sort::User, "user"),
    (Sort::Next, "next to end or start"),
];

fn matches(snapshot: &Snapshot, job: &Job, word: &str) -> bool {
    let known = [&job.account, &job.reason, &job.nodes]
        .into_iter()
        .flatten()
        .chain(job.gpu_model());
    let mut texts = [&job.name, &job.user, &job.state.0, &job.partition]
        .into_iter()
        .chain(known);
    texts.any(|text| has(text, word))
        || (word == "you" && snapshot.is_mine(job))
        || (word.starts_with(|c: char| c.is_ascii_digit()) && has(&job.label(), word))
}

fn narrowed<'a>(
    analysis: &Analysis,
    jobs: impl Iterator<Item = &'a JobIndex>,
    arrangement: &Arrangement,
    only_mine: bool,
) -> Vec<JobIndex> {
    let (words, snapshot) = (arrangement.words(), analysis.snapshot());
    let passes = |job| {
        (!only_mine || snapshot.is_mine(job))
            && words.iter().all(|word| matches(snapshot, job, word))
    };
    jobs.copied()
        .filter(|&index| passes(analysis.job(index)))
        .collect()
}

/// The pending jobs that pass the filter, always in the scheduler's order.
pub fn pending(
    analysis: &Analysis,
    scope: &Scope,
    arrangement: &Arrangement,
    only_mine: bool,
) -> Vec<JobIndex> {
    narrowed(
        analysis,
        scope.queue.iter().flat_map(|queue| &queue.pending),
        arrangement,
        only_mine,
    )
}

/// Where a sort ties, running jobs come first, then pending ones in the scheduler's order.
pub fn rows(
    analysis: &Analysis,
    scope: &Scope,
    arrangement: &Arrangement,
    only_mine: bool,
) -> Vec<JobIndex> {
    let all = scope
        .queue
        .iter()
        .flat_map(|queue| queue.started.iter().chain(&queue.pending));
    let (mut rows, job) = (
        narrowed(analysis, all, arrangement, only_mine),
        |index: &JobIndex| analysis.job(*index),
    );
    match arrangement.among(&SORTS).0 {
        // The bits of a positive float sort as the float does.
        Sort::Waste => {
            rows.sort_by_cached_key(|&index| {
                Reverse(analysis.blame().of_job(index).map(|by| by.gpus.to_bits()))
            });
        }
        Sort::Size => {
            rows.sort_by_cached_key(|index| Reverse((job(index).gpus(), job(index).cpus)))
        }
        Sort::Id => rows.sort_by_cached_key(|index| (job(index).family_id(), job(index).id)),
        Sort::User => rows.sort_by_cached_key(|index| job(index).user.as_str()),
        Sort::Next => rows.sort_by_cached_key(|index| {
            if job(index).is_pending() {
                job(index).start
            } else {
                job(index).end()
            }
            .unwrap_or(Time::NEVER)
        }),
    }
    arrangement.finish(rows)
}
