//! What only the lab's tests need: a login node, and ways to compare documents.

mod documents;
mod login_node;

pub use documents::{figures, job};
pub use login_node::LoginNode;
