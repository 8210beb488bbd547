//! Which jobs show, and in what order.

use std::cmp::Reverse;

use super::{Arrangement, has};
use crate::{
    analysis::{Analysis, Scope},
    model::{Job, Time},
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

fn matches(job: &Job, word: &str) -> bool {
    let known = [&job.account, &job.reason, &job.nodes].into_iter().flatten().chain(job.gpu_model());
    let mut texts = [&job.name, &job.user, &job.state.0, &job.partition].into_iter().chain(known);
    texts.any(|text| has(text, word)) || (word.starts_with(|c: char| c.is_ascii_digit()) && has(&job.label(), word))
}

/// The pending jobs, in the scheduler's order.
pub fn pending(analysis: &Analysis, scope: &Scope, only_mine: bool) -> Vec<usize> {
    let pending = scope.queue.iter().flat_map(|queue| &queue.pending).copied();
    pending.filter(|&job| !only_mine || analysis.snapshot.is_mine(analysis.job(job))).collect()
}

/// Where a sort ties, running jobs come first, then pending ones in the scheduler's order.
pub fn rows(analysis: &Analysis, scope: &Scope, arrangement: &Arrangement, only_mine: bool) -> Vec<usize> {
    let (words, job) = (arrangement.words(), |index: &usize| analysis.job(*index));
    let all = scope.queue.iter().flat_map(|queue| queue.started.iter().chain(&queue.pending)).copied();
    let mut rows: Vec<usize> = all
        .filter(|index| !only_mine || analysis.snapshot.is_mine(job(index)))
        .filter(|index| words.iter().all(|word| matches(job(index), word)))
        .collect();
    match arrangement.among(&SORTS).0 {
        // The bits of a positive float sort as the float does.
        Sort::Waste => {
            rows.sort_by_cached_key(|&index| Reverse(analysis.blame().of_job(index).map(|by| by.gpus.to_bits())));
        }
        Sort::Size => rows.sort_by_cached_key(|index| Reverse((job(index).gpus(), job(index).cpus))),
        Sort::Id => rows.sort_by_cached_key(|index| (job(index).family_id(), job(index).id)),
        Sort::User => rows.sort_by_cached_key(|index| job(index).user.as_str()),
        Sort::Next => rows.sort_by_cached_key(|index| {
            if job(index).is_pending() { job(index).start } else { job(index).end() }.unwrap_or(Time::NEVER)
        }),
    }
    arrangement.finish(rows)
}
