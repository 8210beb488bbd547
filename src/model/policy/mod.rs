//! The site's rules on who may use how much: associations, QOS and licenses, with their use.

mod association;
mod license;
mod limits;
mod qos;
mod selection;
mod site;

pub use association::Association;
pub use license::License;
pub use limits::{GroupLimits, JobLimits, Usage};
pub use qos::{Qos, QosRules, QosUsage};
pub use site::{Lineage, Policy, PolicyUser};
