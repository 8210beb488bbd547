//! The JSON Schemas of the document and of the commands' JSON.

use std::collections::BTreeMap;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use super::{
    commands::{
        CaptureJson, FreeJson, HistoryJson, JobsJson, LimitsJson, MineJson, fit::FitJson,
        why::WhyJson,
    },
    write::Document,
};

/// Each schema by its name. It is published as `assets/NAME.schema.json`.
pub fn schemas() -> BTreeMap<&'static str, Value> {
    BTreeMap::from([
        ("capture", schema_of::<CaptureJson>()),
        ("document", schema_of::<Document>()),
        ("fit", schema_of::<FitJson>()),
        ("free", schema_of::<FreeJson>()),
        ("history", schema_of::<HistoryJson>()),
        ("jobs", schema_of::<JobsJson>()),
        ("limits", schema_of::<LimitsJson>()),
        ("mine", schema_of::<MineJson>()),
        ("why", schema_of::<WhyJson>()),
    ])
}

fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    settings.into_generator().into_root_schema_for::<T>().into()
}
