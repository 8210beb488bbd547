//! The keys that a forecast adds to the JSON of `fit`, `why` and `mine`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{model::Zone, scheduling::forecast::Forecast};

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ForecastJson {
    /// The median forecast of the start. `null` without history, and where nothing tells.
    pub likely_start: Option<String>,
    /// The time by which 9 such jobs in 10 start.
    pub start_by: Option<String>,
    /// For an array, when its last task is likely to end.
    pub likely_finish: Option<String>,
    /// What the forecast rests on, or why there is no history, in words.
    pub forecast_basis: Option<String>,
}

impl ForecastJson {
    pub fn new(forecast: Forecast, basis: Option<String>, zone: &Zone) -> Self {
        Self {
            likely_start: forecast.start.map(|start| zone.rfc3339(start.median)),
            start_by: forecast.start.map(|start| zone.rfc3339(start.nine_in_ten)),
            likely_finish: forecast.finish.map(|finish| zone.rfc3339(finish.at)),
            forecast_basis: basis,
        }
    }
}
