//! The words for the keys of sdiag's figures.

/// The prefixes that say which of sdiag's sections a key is from, longest first.
const SECTION_PREFIXES: [&str; 4] = ["main_exit_", "bf_exit_", "main_", "bf_"];

/// `last cycle` for `main_last_cycle`.
pub fn label(key: &str) -> String {
    let mut prefixes = SECTION_PREFIXES.iter();
    let figure = prefixes
        .find_map(|prefix| key.strip_prefix(prefix))
        .unwrap_or(key);
    if let Some(words) = own_words(figure) {
        return words.into();
    }
    match figure.strip_prefix("hit_") {
        // The rest is the name of a scheduler parameter, such as `bf_max_job_test`.
        Some(parameter) if parameter != "table_size_limit" => format!("hit {parameter}"),
        _ => figure.replace('_', " "),
    }
}

/// The label of a figure whose key does not read well as it is.
fn own_words(figure: &str) -> Option<&'static str> {
    let words = match figure {
        "job_states_ts" => "job states counted at",
        "queue_length" => "last queue length",
        "queue_length_mean" => "mean queue length",
        "mean_depth_cycle" | "depth_mean" => "mean depth",
        "depth_mean_try" => "mean depth, jobs tried",
        "last_depth_cycle" => "last depth",
        "last_depth_cycle_try" => "last depth, jobs tried",
        "last_cycle_when" => "last cycle at",
        "total_jobs_since_slurm_start" => "backfilled since Slurm start",
        "total_jobs_since_cycle_start" => "backfilled since stats reset",
        "total_het_components" => "backfilled het. job parts",
        "dbd_agent_queue_size" => "DBD agent queue size",
        "agent_count" => "agents",
        "agent_thread_count" => "agent threads",
        "server_thread_count" => "server threads",
        "gettimeofday_latency" => "1000 gettimeofday calls",
        _ => return None,
    };
    Some(words)
}
