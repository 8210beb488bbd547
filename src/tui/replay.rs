//! The place in the log that a replay is at.

use super::event::Effect;
use crate::{capacity::trend::Point, model::Time};

/// Snapshots are a second or two off their round interval.
const SLACK_SECONDS: i64 = 5;

#[derive(Debug)]
pub struct Replay {
    /// One for each snapshot, oldest first. Never empty.
    pub points: Vec<Point>,
    pub at: usize,
    /// The place last loaded, or tried.
    pub reached: Option<usize>,
    pub is_playing: bool,
}

impl Replay {
    /// `None` if there are no points.
    pub fn at_end(points: Vec<Point>) -> Option<Self> {
        Some(Self {
            at: points.len().checked_sub(1)?,
            points,
            reached: None,
            is_playing: false,
        })
    }

    pub fn time(&self) -> Time {
        self.points[self.at].at
    }

    fn go_to(&mut self, place: usize) -> Option<Effect> {
        let place = place.min(self.points.len() - 1);
        if place == self.at {
            return None;
        }
        self.at = place;
        Some(Effect::LoadReplay(place))
    }

    pub fn step(&mut self, by: isize) -> Option<Effect> {
        self.go_to(self.at.saturating_add_signed(by))
    }

    /// Goes at least `seconds` on or back, and so across any gap.
    pub fn jump(&mut self, seconds: i64) -> Option<Effect> {
        let wanted = self.time().plus(seconds - seconds.signum() * SLACK_SECONDS);
        let later = self.points.partition_point(|point| point.at < wanted);
        if seconds > 0 {
            self.go_to(later)
        } else {
            self.go_to(later.saturating_sub(1))
        }
    }

    /// Plays or pauses. At the end, playing starts from the beginning.
    pub fn toggle(&mut self) -> Option<Effect> {
        self.is_playing = !self.is_playing;
        if self.is_playing && self.at + 1 == self.points.len() {
            return self.go_to(0);
        }
        None
    }

    /// Goes to the next snapshot, if playing and the last one has arrived.
    pub fn advance(&mut self) -> Option<Effect> {
        if !self.is_playing || self.reached != Some(self.at) {
            return None;
        }
        let next = self.step(1);
        self.is_playing = next.is_some();
        next
    }
}
