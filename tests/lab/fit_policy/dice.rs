//! Seeded draws.

use std::ops::RangeInclusive;

use fastrand::Rng;

pub struct Dice(Rng);

impl Dice {
    pub fn seeded(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    /// Dice of their own, so that one use does not shift the draws of another.
    pub fn fork(&mut self) -> Self {
        Self(self.0.fork())
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.0.u32(..100) < percent
    }

    pub fn between(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.u32(range)
    }

    /// One of `choices`. To make one likelier, list it more often.
    pub fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }
}
