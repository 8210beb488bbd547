//! The version of the document's format.

/// This goes up only when an older reader would misread a document. New keys do not raise it.
pub const SCHEMA_VERSION: u32 = 1;
