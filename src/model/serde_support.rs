//! Helpers that the model's `#[serde]` attributes name.

/// For `skip_serializing_if`: a field that has its default value is left out of the JSON.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
