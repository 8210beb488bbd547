//! What an ended job asked for against what it used, in words.

use super::{Line, Page, Tone, words};
use crate::analysis::efficiency::Efficiency;

/// `41m of 12h`.
pub fn time(efficiency: &Efficiency) -> String {
    format!(
        "{} of {}",
        words::duration(efficiency.ran_seconds),
        words::limit(efficiency.time_limit)
    )
}

/// `3.1G of 32G`, or `? of 32G`.
pub fn memory(efficiency: &Efficiency) -> String {
    let used = efficiency
        .used
        .memory
        .map_or("?".into(), |used| used.to_string());
    format!("{used} of {}", efficiency.memory)
}

/// `85% busy, 20G`, as far as Slurm gathers it.
pub fn gpus(efficiency: &Efficiency) -> Option<String> {
    let busy = efficiency
        .gpu_percent()
        .map(|percent| format!("{percent}% busy"));
    let memory = efficiency.used.gpu_memory.map(|used| used.to_string());
    let parts: Vec<String> = busy.into_iter().chain(memory).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// `-t 1:15:00 --mem=4G`.
pub fn next_time(efficiency: &Efficiency) -> Option<String> {
    let time = efficiency
        .next_time_limit
        .map(|limit| format!("-t {limit}"));
    let memory = efficiency
        .next_memory_per_node
        .map(|each| format!("--mem={}", each.exact()));
    let options: Vec<String> = time.into_iter().chain(memory).collect();
    (!options.is_empty()).then(|| options.join(" "))
}

/// The sentences for the detail of a job.
pub fn lines(efficiency: &Efficiency) -> Page {
    let mut used = format!("It used {}", time(efficiency));
    if efficiency.used.memory.is_some() {
        used += &format!(", and at its peak {} of memory", memory(efficiency));
    }
    let mut page = vec![Line::from(format!("{used}."))];
    page.extend(
        gpus(efficiency).map(|peak| Line::from(format!("Its GPUs at their peak: {peak}."))),
    );
    page.extend(
        next_time(efficiency)
            .map(|options| Line::from("Next time, try ").with(options, Tone::Good)),
    );
    page
}
