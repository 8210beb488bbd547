//! A JSON Schema validator that knows the keywords of our schemas, and panics on any other.
//! A full validator would double the crates that the tests build.

use serde_json::Value;

use crate::support::entries;

/// A value that breaks a schema, and the keyword and rule that it breaks.
#[derive(Debug, PartialEq)]
pub struct Violation {
    value: String,
    keyword: String,
    rule: String,
}

impl Violation {
    fn new(value: &Value, keyword: &str, rule: &Value) -> Self {
        Self {
            value: value.to_string(),
            keyword: keyword.into(),
            rule: rule.to_string(),
        }
    }
}

/// Checks `value` against `schema`, and returns the first violation.
pub fn validate(value: &Value, schema: &Value) -> Result<(), Violation> {
    Validator { root: schema }.check(value, schema)
}

struct Validator<'a> {
    /// The whole schema, into which each `$ref` points.
    root: &'a Value,
}

impl Validator<'_> {
    fn check(&self, value: &Value, schema: &Value) -> Result<(), Violation> {
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Bool(true) => return Ok(()),
            _ => return Err(Violation::new(value, "the whole schema", schema)),
        };
        for (keyword, rule) in keywords {
            match keyword.as_str() {
                "$ref" => {
                    let pointer = rule.as_str().unwrap().strip_prefix('#').unwrap();
                    self.check(value, self.root.pointer(pointer).unwrap())?;
                }
                "items" => {
                    for item in items_of(value) {
                        self.check(item, rule)?;
                    }
                }
                "prefixItems" => {
                    for (item, item_schema) in items_of(value).iter().zip(entries(rule)) {
                        self.check(item, item_schema)?;
                    }
                }
                "properties" => {
                    for (key, member) in members_of(value) {
                        if let Some(member_schema) = rule.get(key) {
                            self.check(member, member_schema)?;
                        }
                    }
                }
                "additionalProperties" => {
                    for (key, member) in members_of(value) {
                        if schema["properties"].get(key).is_none() {
                            self.check(member, rule)?;
                        }
                    }
                }
                _ => {
                    if !self.satisfies(value, keyword, rule) {
                        return Err(Violation::new(value, keyword, rule));
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether `value` satisfies a keyword that is about the value itself, and not about its parts.
    fn satisfies(&self, value: &Value, keyword: &str, rule: &Value) -> bool {
        let limit = || rule.as_f64().unwrap();
        let number = value.as_f64();
        let length = value.as_array().map(|items| items.len() as f64);
        match keyword {
            "$schema" | "$defs" | "title" | "description" | "default" | "format" => true,
            "type" => has_type(value, rule),
            "const" => value == rule,
            "enum" => entries(rule).contains(value),
            "anyOf" => self.count_matches(value, entries(rule)) >= 1,
            "oneOf" => self.count_matches(value, entries(rule)) == 1,
            "minimum" => number.is_none_or(|number| number >= limit()),
            "maximum" => number.is_none_or(|number| number <= limit()),
            "minItems" => length.is_none_or(|length| length >= limit()),
            "maxItems" => length.is_none_or(|length| length <= limit()),
            "required" => !value.is_object() || has_keys(value, entries(rule)),
            other => panic!("teach this validator the keyword {other}"),
        }
    }

    fn count_matches(&self, value: &Value, schemas: &[Value]) -> usize {
        schemas
            .iter()
            .filter(|schema| self.check(value, schema).is_ok())
            .count()
    }
}

/// The items of an array. Any other value has none.
fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The keys and values of an object. Any other value has none.
fn members_of(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn has_keys(object: &Value, keys: &[Value]) -> bool {
    keys.iter()
        .all(|key| object.get(key.as_str().unwrap()).is_some())
}

/// Whether `value` has the type that `rule` names, or one of those that it lists.
fn has_type(value: &Value, rule: &Value) -> bool {
    match rule.as_str() {
        Some("null") => value.is_null(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.is_i64() || value.is_u64(),
        Some("number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => entries(rule).iter().any(|name| has_type(value, name)),
    }
}
