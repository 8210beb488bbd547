//! An ended job's exit code and log file, from what squeue prints.

use crate::model::{Ending, Job, Name};

/// What squeue prints for an array index that a job does not have.
const NO_ARRAY_INDEX: &str = "4294967294";

/// Newer releases print `CODE:SIGNAL`, and older ones the status as `wait` returns it.
pub fn read_exit_status(text: &str, ending: &mut Ending) {
    let (code, signal) = match text.split_once(':') {
        Some((code, signal)) => (code.parse().ok(), signal.parse().ok()),
        None => match text.parse::<u16>().map(u16::to_be_bytes) {
            Ok([code, signal]) => (Some(code), Some(signal & 0x7f)),
            Err(_) => (None, None),
        },
    };
    match signal {
        Some(0) | None => ending.exit_code = code,
        signal => ending.signal = signal,
    }
}

/// The file that a batch job's `StdOut` names. A pattern that the queue cannot fill in, such as
/// `%N`, stays as it is.
pub fn log_path(job: &Job, std_out: &str, work_dir: Option<&str>) -> Name {
    let mut path = expand(job, std_out);
    if let Some(work_dir) = work_dir {
        // Before 24.05, squeue gives an array task the default name of a single job.
        if job.array.is_some() && std_out == format!("{work_dir}/slurm-{}.out", job.id) {
            path = expand(job, "slurm-%A_%a.out");
        }
        if !path.starts_with('/') {
            path = format!("{}/{path}", work_dir.trim_end_matches('/'));
        }
    }
    path.into()
}

/// Fills in sbatch's filename patterns.
fn expand(job: &Job, pattern: &str) -> String {
    // A backslash anywhere turns the patterns off.
    if pattern.contains('\\') {
        return pattern.replace('\\', "");
    }
    let mut path = String::new();
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('%') {
        path.push_str(before);
        let after_width = after.trim_start_matches(|digit: char| digit.is_ascii_digit());
        let digits = &after[..after.len() - after_width.len()];
        let width = digits.parse().unwrap_or(0).min(10);
        let number = |value: &str| format!("{value:0>width$}");
        let array = job.array.as_deref();
        let value = match after_width.chars().next() {
            Some('%') => "%".into(),
            Some('j') => number(&job.id.to_string()),
            Some('A') => number(&array.map_or(job.id, |array| array.job_id).to_string()),
            Some('a') => {
                number(array.map_or(NO_ARRAY_INDEX, |array| array.indexes_without_throttle()))
            }
            Some('u') => job.user.to_string(),
            Some('x') => job.name.to_string(),
            _ => {
                path.push('%');
                rest = after;
                continue;
            }
        };
        path.push_str(&value);
        rest = &after_width[1..];
    }
    path + rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ArrayTasks;

    #[test]
    fn both_spellings_of_an_exit_status_read_alike() {
        for (texts, code, signal) in [
            (["768", "3:0"], Some(3), None),
            (["9", "0:9"], None, Some(9)),
            (["0", "0:0"], Some(0), None),
            (["4294967294", ""], None, None),
        ] {
            for text in texts {
                let mut ending = Ending::default();
                read_exit_status(text, &mut ending);
                assert_eq!((ending.exit_code, ending.signal), (code, signal), "{text}");
            }
        }
    }

    #[test]
    fn a_log_has_its_patterns_filled_in_and_its_folder() {
        let task = Job {
            id: 43,
            name: "train".into(),
            array: Some(Box::new(ArrayTasks {
                job_id: 40,
                indexes: "3".into(),
                count: 1,
                throttle: None,
            })),
            ..Job::default()
        };
        for (std_out, path) in [
            ("logs/%x-%A_%3a.%j", "/w/logs/train-40_003.43"),
            ("/w/slurm-43.out", "/w/slurm-40_3.out"),
            ("/x/100%%-%N-%", "/x/100%-%N-%"),
            ("/x/\\%j", "/x/%j"),
        ] {
            assert_eq!(log_path(&task, std_out, Some("/w")), path);
        }
    }
}
