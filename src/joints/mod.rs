//! Joints: entities that hold two bodies together, and push back on both.
//!
//! Each kind of joint is a component in [`kinds`], and is checked into a [`spec`]. The [`graph`] sorts them into groups that
//! dynamic bodies connect. On each tick an awake group is [`load`]ed into a mechanism of the [`solver`].

mod couplings;
pub(crate) mod graph;
pub(crate) mod group;
pub(crate) mod inertia;
pub(crate) mod kinds;
pub(crate) mod load;
pub(crate) mod marks;
pub(crate) mod outputs;
pub(crate) mod plugin;
pub(crate) mod read;
pub(crate) mod rows;
pub(crate) mod settle;
pub(crate) mod solve;
pub(crate) mod solver;
pub(crate) mod spec;
mod sprung_mass;
pub(crate) mod state;
pub(crate) mod store;
pub(crate) mod surroundings;

pub use kinds::{
    axle_pair::{AntiRollBar, Differential},
    distance::DistanceJoint,
    fixed::FixedJoint,
    gear::GearJoint,
    prismatic::{PrismaticJoint, SlidePosition, SlideSpeed},
    revolute::RevoluteJoint,
    spherical::SphericalJoint,
    wheel::WheelJoint,
};
pub use outputs::{Broken, JointBroke, JointForces, WheelState};
pub use state::JointState;
