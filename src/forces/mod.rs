//! What pushes a body.

pub(crate) mod attractors;
pub(crate) mod body_forces;
pub(crate) mod docking;
mod drag;
pub(crate) mod error;
pub(crate) mod grab;
pub(crate) mod held;
pub(crate) mod param;
pub(crate) mod part_forces;
pub(crate) mod plugin;
pub(crate) mod point_gravity;
pub(crate) mod prepare;
pub(crate) mod prepared_bodies;
pub(crate) mod queue;
pub(crate) mod steering;
pub(crate) mod welds;

pub use body_forces::BodyForces;
pub use docking::{Docking, DockingError, attach, detach};
pub use error::ForcesError;
pub use grab::Grab;
pub use held::{
    AngularDamping, Force, Gravity, GravityScale, LinearDamping, LocalForce, LocalTorque, Torque,
};
pub use param::Forces;
pub use point_gravity::PointGravity;
pub use queue::QueuedPushes;
pub use steering::{Steering, SteeringGoal, SteeringMemory};
