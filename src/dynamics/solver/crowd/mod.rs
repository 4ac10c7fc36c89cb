//! The contacts of a crowd: in `f32`, eight at a time, and over the compute pool.
//!
//! They are the same soft contacts as [`contact`](super::contact)'s, with three short cuts. Within a tick the
//! inertia of each body is held, the motion of each point is taken as straight, and friction acts on each manifold as
//! a whole, at its centre of pressure and only in the relax pass.
//!
//! [`partition`] shares the work out, [`group`] and [`impulses`] are the lanes, and [`set`] is the order of it all.

pub(crate) mod block;
pub(crate) mod bodies;
pub(crate) mod group;
pub(crate) mod impulses;
pub(crate) mod lanes;
pub(crate) mod loading;
pub(crate) mod partition;
pub(crate) mod set;
