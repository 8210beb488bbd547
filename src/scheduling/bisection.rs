//! Finds the largest count or time with which a job still passes some test.

/// The largest value up to `high` that passes. `low` must pass, and so must every value below one
/// that passes.
pub fn largest_that_passes(mut low: u64, mut high: u64, passes: impl Fn(u64) -> bool) -> u64 {
    // `high` is the likeliest answer, so it is tried first.
    if low >= high || passes(high) {
        return low.max(high);
    }
    high -= 1;
    while low < high {
        let middle = high - (high - low) / 2;
        if passes(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}
