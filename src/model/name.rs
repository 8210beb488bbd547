//! The string type of the model.

/// A string that is stored inline when it is short. A snapshot holds hundreds of thousands.
pub type Name = smol_str::SmolStr;
