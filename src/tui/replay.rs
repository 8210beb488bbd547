//! The place in the log that a replay is at.

use super::Effect;
use crate::{capacity::trend::Point, model::Time};

#[derive(Debug)]
pub struct Replay {
    /// One for each snapshot, oldest first. Never empty.
    pub points: Vec<Point>,
    pub at: usize,
    /// The place last loaded, or tried.
    pub reached: Option<usize>,
    pub playing: bool,
}

impl Replay {
    pub fn time(&self) -> Time {
        self.points[self.at].at
    }

    pub fn step(&mut self, by: isize) -> Option<Effect> {
        let to = self.at.saturating_add_signed(by).min(self.points.len() - 1);
        (std::mem::replace(&mut self.at, to) != to).then_some(Effect::Seek(to))
    }

    /// Goes at least `seconds` on or back, and so across any gap.
    pub fn jump(&mut self, seconds: i64) -> Option<Effect> {
        // Snapshots are a second or two off the round interval.
        let wanted = self.time().plus(seconds - seconds.signum() * 5);
        let later = self.points.partition_point(|point| point.at < wanted);
        let to = if seconds > 0 {
            later
        } else {
            later.saturating_sub(1)
        };
        self.step(to as isize - self.at as isize)
    }

    pub fn toggle(&mut self) -> Option<Effect> {
        self.playing = !self.playing;
        (self.playing && self.at + 1 == self.points.len())
            .then(|| self.step(isize::MIN))
            .flatten()
    }

    /// The next snapshot, if playing and the last one has arrived.
    pub fn advance(&mut self) -> Option<Effect> {
        if !self.playing || self.reached != Some(self.at) {
            return None;
        }
        let next = self.step(1);
        self.playing = next.is_some();
        next
    }
}
