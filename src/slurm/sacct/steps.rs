//! What a job used, from the records of its steps.

use crate::{
    model::{Mebibytes, Time, Used},
    slurm::values,
};

/// Of a job with more steps, each further one is taken to have run alone.
const MOST_STEPS_COMPARED: usize = 200;
/// A size of this many bytes is a counter that has wrapped around.
const EXBIBYTE: f64 = (1u64 << 60) as f64;

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub used: Used,
}

impl Step {
    fn runs_at(&self, time: Option<Time>) -> bool {
        time.is_some() && self.start <= time && time < self.end
    }
}

/// Reads `TRESUsageInTot`, or where that is missing `MaxRSS`, which is the largest task's memory.
pub fn used(totals: &str, max_rss: &str) -> Used {
    let memory = values::keyed(totals, "mem").unwrap_or(max_rss);
    let percent = values::keyed(totals, "gres/gpuutil");
    Used {
        memory: size(memory),
        gpu_percent: percent.and_then(|percent| percent.parse().ok()),
        gpu_memory: values::keyed(totals, "gres/gpumem").and_then(size),
    }
}

/// Reads bytes, or a size such as `1.50G`. Slurm prints 0 for a step that it never sampled.
fn size(text: &str) -> Option<Mebibytes> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = values::count(&format!("1{}", &text[digits.len()..]))?;
    let bytes = digits.parse::<f64>().ok()? * unit as f64;
    (1.0..EXBIBYTE)
        .contains(&bytes)
        .then(|| Mebibytes((bytes / f64::from(1 << 20)).ceil() as u64))
}

/// The steps of one job.
#[derive(Debug, Default)]
pub struct Steps {
    compared: Vec<Step>,
    largest: Used,
}

impl Steps {
    pub fn add(&mut self, step: Step) {
        self.largest = self.largest.max(step.used);
        if self.compared.len() < MOST_STEPS_COMPARED {
            self.compared.push(step);
        }
    }

    /// The most that the steps used together. Those that overlap are taken to peak at one moment.
    pub fn peak(&self) -> Used {
        let mut peak = self.largest;
        for step in &self.compared {
            let beside = self
                .compared
                .iter()
                .filter(|other| other.runs_at(step.start));
            let together = beside.fold(Used::default(), |sum, other| sum.plus(other.used));
            peak = peak.max(together);
        }
        peak
    }
}
