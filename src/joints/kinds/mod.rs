//! The components that make an entity a joint.

pub(crate) mod axle_pair;
pub(crate) mod builders;
pub(crate) mod distance;
pub(crate) mod fixed;
pub(crate) mod gear;
pub(crate) mod prismatic;
pub(crate) mod revolute;
pub(crate) mod spherical;
pub(crate) mod wheel;
