//! Corrects a simulated wait by what really happened in the past cases that are most like it.

use crate::model::Name;

/// How many cases a forecast rests on.
const NEAREST: usize = 40;
/// With fewer cases, the simulation stands as it is.
const FEWEST: usize = 10;
/// Seconds that are added to waits before they are compared, so that 1 and 5 minutes are alike.
const OFFSET: f64 = 600.0;
/// A case in which both waits were this many times shorter than the simulated one tells nothing of it.
const FAR_SHORTER: f64 = 8.0;

/// What a pool is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Gpus,
    Cpus,
}

/// A waiting job at one moment.
#[derive(Clone, Debug)]
pub struct Situation {
    pub partition: Name,
    pub amount: f64,
    pub limit_seconds: Option<i64>,
    pub waited_seconds: i64,
    /// The simulated rest of its wait. `None` where other users' jobs are hidden.
    pub simulated: Option<i64>,
}

fn softened(seconds: i64) -> f64 {
    seconds.max(0) as f64 + OFFSET
}

impl Situation {
    /// The figures by which situations are compared, on a scale where ratios are distances.
    fn coordinates(&self) -> [f64; 3] {
        let limit = self.limit_seconds.unwrap_or(30 * 86_400) as f64;
        [self.amount.max(1.0), limit, softened(self.waited_seconds)].map(|figure| figure.ln() / 2.0)
    }
}

/// A past situation, and how it turned out.
#[derive(Clone, Debug)]
pub struct Case {
    partition: Name,
    coordinates: [f64; 3],
    simulated: Option<i64>,
    /// The real rest of the wait, in seconds.
    real: i64,
}

impl Case {
    pub fn new(situation: Situation, real: i64) -> Self {
        Self {
            coordinates: situation.coordinates(),
            partition: situation.partition,
            simulated: situation.simulated,
            real,
        }
    }

    fn distance(&self, situation: &Situation, coordinates: [f64; 3]) -> f64 {
        let pairs = self.coordinates.iter().zip(coordinates);
        let mut distance: f64 = pairs.map(|(own, other)| (own - other).abs()).sum();
        if self.partition != situation.partition {
            distance += 1.0;
        }
        if let Some((own, other)) = self.simulated.zip(situation.simulated) {
            distance += (softened(own) / softened(other)).ln().abs();
        }
        distance
    }

    fn bears_on(&self, simulated: Option<i64>) -> bool {
        let longest = self.real.max(self.simulated.unwrap_or(0));
        simulated.is_none_or(|simulated| softened(longest) * FAR_SHORTER >= softened(simulated))
    }

    /// The real wait, scaled by how much longer or shorter `simulated` is than this case's own
    /// simulation. It grows by no more than the difference between the two.
    fn wait_given(&self, simulated: Option<i64>) -> i64 {
        let Some((own, other)) = self.simulated.zip(simulated) else {
            return self.real;
        };
        let scaled = softened(self.real) * softened(other) / softened(own) - OFFSET;
        (scaled as i64).clamp(0, self.real + (other - own).max(0))
    }
}

/// What a forecast rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The job starts in the scheduler's next cycle.
    StartsNow,
    /// The simulation alone, since too few similar jobs have waited.
    Simulation,
    /// The simulation, corrected by this many similar waits.
    SimilarWaits(usize),
    /// This many similar waits of the viewer's own jobs.
    OwnWaits(usize),
}

/// The rest of a wait, in seconds.
pub struct Wait {
    pub median: i64,
    pub nine_in_ten: i64,
    pub basis: Basis,
}

impl Wait {
    /// The wait on time limits serves as the bound. Where that plan does not reach the job, or sees
    /// less of the queue than the simulation, twice the simulated wait does.
    pub fn uncalibrated(simulated: i64, on_limits: Option<i64>) -> Self {
        Self {
            median: simulated,
            nine_in_ten: on_limits
                .filter(|&bound| bound >= simulated)
                .unwrap_or(2 * simulated),
            basis: Basis::Simulation,
        }
    }
}

/// `None` where too few of `cases` bear on `situation`.
pub fn calibrate(cases: &[Case], situation: &Situation) -> Option<Wait> {
    let coordinates = situation.coordinates();
    let mut nearest = Vec::new();
    // Of cases that are equally near, the newest count.
    for case in cases
        .iter()
        .rev()
        .filter(|case| case.bears_on(situation.simulated))
    {
        nearest.push((case.distance(situation, coordinates), case));
    }
    if nearest.len() < FEWEST {
        return None;
    }
    nearest.sort_by(|(one, _), (other, _)| one.total_cmp(other));
    nearest.truncate(NEAREST);
    let mut waits: Vec<i64> = nearest
        .iter()
        .map(|(_, case)| case.wait_given(situation.simulated))
        .collect();
    waits.sort_unstable();
    let mut wait = Wait {
        median: waits[waits.len() / 2],
        nine_in_ten: waits[waits.len() * 9 / 10],
        basis: Basis::SimilarWaits(waits.len()),
    };
    if nearest.iter().all(|(_, case)| case.simulated.is_none()) {
        wait.basis = Basis::OwnWaits(waits.len());
        // No case tells how far the simulation can be trusted, so it gets half the say.
        if let Some(simulated) = situation.simulated {
            wait.median = ((softened(wait.median) * softened(simulated)).sqrt() - OFFSET) as i64;
            wait.nine_in_ten = wait.nine_in_ten.max(simulated);
        }
    }
    Some(wait)
}
