//! Real job logs, replayed through the forecast. docs/forecasts.md says where they are from.

pub mod run_times;
pub mod starts;

use std::{fs::File, io, path::Path};

use flate2::read::GzDecoder;

fn read_gzip(path: &Path) -> String {
    let file = File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    io::read_to_string(GzDecoder::new(file)).unwrap()
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}
