//! The Trends view: charts from the log where there is one, and else since the dashboard opened.

mod chart;
mod figure;
mod view;

pub use view::TrendsView;
