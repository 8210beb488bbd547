//! Figures in other programs' formats: Prometheus, Graphite and CSV.

pub mod csv;
pub mod graphite;
pub mod prometheus;
