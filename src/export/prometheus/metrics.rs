//! A set of samples, and its encodings as Prometheus's text and as JSON.

use std::collections::BTreeMap;

use prometheus::{
    TextEncoder,
    proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType},
};
use serde::Serialize;

use crate::model::text::printable;

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// A label's name and its value.
pub(super) type Label<'a> = (&'static str, &'a str);

/// The labels of one sample, by their names.
type LabelSet = BTreeMap<&'static str, String>;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Gauge,
    Counter,
}

/// The samples that share a metric's name.
struct Family {
    help: &'static str,
    kind: Kind,
    samples: BTreeMap<LabelSet, f64>,
}

/// Every metric by its full name.
#[derive(Default)]
pub struct Metrics(BTreeMap<String, Family>);

#[derive(Serialize)]
struct FamilyJson<'a> {
    help: &'static str,
    samples: Vec<SampleJson<'a>>,
    #[serde(rename = "type")]
    kind: Kind,
}

#[derive(Serialize)]
struct SampleJson<'a> {
    labels: &'a LabelSet,
    value: f64,
}

impl Metrics {
    /// Adds a sample of the metric with this full name.
    pub(super) fn add(
        &mut self,
        kind: Kind,
        name: String,
        help: &'static str,
        labels: &[Label],
        value: f64,
    ) {
        let family = self.0.entry(name).or_insert_with(|| Family {
            help,
            kind,
            samples: BTreeMap::new(),
        });
        let labels = labels
            .iter()
            .map(|&(name, value)| (name, printable(value).into_owned()));
        family.samples.insert(labels.collect(), value);
    }

    /// Adds a sample of the gauge `slurmfrag_NAME`.
    pub(super) fn gauge(&mut self, name: &str, help: &'static str, labels: &[Label], value: f64) {
        self.add(
            Kind::Gauge,
            format!("slurmfrag_{name}"),
            help,
            labels,
            value,
        );
    }

    /// Adds a sample of the counter `slurmfrag_NAME_total`.
    pub(super) fn counter(&mut self, name: &str, help: &'static str, labels: &[Label], value: f64) {
        let name = format!("slurmfrag_{name}_total");
        self.add(Kind::Counter, name, help, labels, value);
    }

    /// Encodes the metrics in Prometheus's classic text format.
    pub fn text(&self) -> String {
        let families = self.0.iter().map(|(name, family)| family.encode(name));
        let families: Vec<MetricFamily> = families.collect();
        // The encoder fails only on a family without a name or samples, and `add` makes none.
        TextEncoder::new()
            .encode_to_string(&families)
            .unwrap_or_default()
    }

    /// Encodes the metrics as an indented JSON object with a key for each name.
    pub fn json(&self) -> String {
        let families = self.0.iter().map(|(name, family)| (name, family.json()));
        let families: BTreeMap<_, _> = families.collect();
        // The encoder fails only on a key that is not a string.
        serde_json::to_string_pretty(&families).unwrap_or_default() + "\n"
    }
}

impl Family {
    fn json(&self) -> FamilyJson<'_> {
        let samples = self.samples.iter();
        let samples = samples.map(|(labels, &value)| SampleJson { labels, value });
        FamilyJson {
            help: self.help,
            samples: samples.collect(),
            kind: self.kind,
        }
    }

    fn encode(&self, name: &str) -> MetricFamily {
        let samples = self.samples.iter();
        let samples = samples.map(|(labels, &value)| encode_sample(self.kind, labels, value));
        let mut family = MetricFamily::default();
        family.set_name(name.into());
        family.set_help(self.help.into());
        family.set_field_type(match self.kind {
            Kind::Gauge => MetricType::GAUGE,
            Kind::Counter => MetricType::COUNTER,
        });
        family.set_metric(samples.collect());
        family
    }
}

fn encode_sample(kind: Kind, labels: &LabelSet, value: f64) -> Metric {
    let mut pairs = Vec::new();
    for (&name, value) in labels {
        let mut pair = LabelPair::default();
        pair.set_name(name.into());
        pair.set_value(value.clone());
        pairs.push(pair);
    }
    let mut metric = Metric::from_label(pairs);
    match kind {
        Kind::Gauge => {
            let mut gauge = Gauge::default();
            gauge.set_value(value);
            metric.set_gauge(gauge);
        }
        Kind::Counter => {
            let mut counter = Counter::default();
            counter.set_value(value);
            metric.set_counter(counter);
        }
    }
    metric
}
