#![doc = include_str!("../README.md")]

mod body;
#[cfg(feature = "contacts")]
mod character;
#[cfg(feature = "contacts")]
mod collision;
mod diagnostics;
#[cfg(feature = "contacts")]
mod dynamics;
mod flight;
#[cfg(feature = "fluids")]
mod fluids;
mod forces;
#[cfg(feature = "contacts")]
mod geometry;
#[cfg(feature = "joints")]
mod joints;
mod mass;
pub mod math;
mod mounts;
#[cfg(feature = "contacts")]
mod narrow;
mod plugin;
#[cfg(feature = "contacts")]
mod query;
#[cfg(feature = "contacts")]
mod shape;
#[cfg(feature = "contacts")]
mod solver;
mod step;
mod sync;
mod tick;
mod view;
mod warp;

pub use body::Input;
pub use mass::Profile;
pub use prelude::*;
#[cfg(feature = "egui")]
pub use view::widgets;

/// Everything that a game needs. No name here clashes with one in `bevy::prelude`.
pub mod prelude {
    #[cfg(all(feature = "contacts", feature = "mesh"))]
    pub use crate::collision::{ConvexDecomposition, ConvexHulls};
    #[cfg(feature = "fluids")]
    pub use crate::fluids::{
        Buoyancy, Displacement, DragCoefficient, Fluid, FluidField, MagnusCoefficient, Waves, Wing,
    };
    #[cfg(feature = "joints")]
    pub use crate::joints::{
        AntiRollBar, Broken, Differential, DistanceJoint, FixedJoint, GearJoint, JointBroke,
        JointForces, JointState, PrismaticJoint, RevoluteJoint, SlidePosition, SlideSpeed,
        SphericalJoint, WheelJoint, WheelState,
    };
    #[cfg(feature = "mesh")]
    pub use crate::mass::mesh::{FillHoles, MeshFit, ShapeFromMesh, WaitingForAssets};
    #[cfg(feature = "picking")]
    pub use crate::query::TumblePickingPlugin;
    #[cfg(feature = "egui")]
    pub use crate::view::inspector::TumbleInspectorPlugin;
    #[cfg(feature = "gizmos")]
    pub use crate::view::{gizmo_config::TumbleGizmos, gizmos::TumbleGizmosPlugin};
    #[cfg(feature = "contacts")]
    pub use crate::{
        body::Sleeping,
        character::{
            CharacterController, Crouch, Crouching, DropThrough, Grounded, Jump, WalkVelocity,
        },
        collision::{
            Bumper, CoefficientCombine, Collider, CollisionEnd, CollisionLayers, CollisionStart,
            Contact, ContactEnded, ContactHook, ContactManifold, ContactStarted, Contacts,
            Conveyor, DetectsSensors, Friction, FrictionCombine, Grip, IgnoreCollisions,
            ManifoldPoint, MaterialPairs, OneWay, Onset, PendingContact, Restitution,
            RestitutionCombine, RollingResistance, Sensor, SleepingDisabled, SpinningResistance,
            SurfaceMaterial, Tire, TireSlip, TriangleMaterial, TriangleMaterials,
        },
        dynamics::solve::MaxSubsteps,
        query::{Explosion, Hit, SpatialFilter, SpatialQuery, refresh_spatial_query},
    };
    pub use crate::{
        body::{
            AngularMomentum, AngularVelocity, Fault, Flaw, InverseInertiaLocal,
            InverseInertiaWorld, Kinematic, LinearVelocity, MountAnchor, PendingAngularVelocity,
            SpawnOrder, SpinStamp, Static, TumbleClock,
        },
        flight::{PredictedPath, PredictedState, Prediction},
        forces::{
            AngularDamping, BodyForces, Docking, DockingError, Force, Forces, ForcesError, Grab,
            Gravity, GravityScale, LinearDamping, LocalForce, LocalTorque, PointGravity,
            QueuedPushes, Steering, SteeringGoal, SteeringMemory, Torque, attach, detach,
        },
        mass::{
            ComputedMass, ConvexHull, Density, Draining, Heightfield, Hollow, InertiaScale, Mass,
            PartOf, RigidBody, Shape, TotalMass, TriangleMesh,
        },
        math::{Impact, MassProperties},
        mounts::{Hinge, HingeAngle, HingeRate, LockedAxes, Motor, Pivot, Planar, Spring},
        plugin::{TumblePlugin, TumbleStage, TumbleSystems},
        step::{RotationInputs, RotationState, VelocityFromTransform, step_rotation},
        sync::{Snapshot, WorldPosition},
        view::components::{BodyGizmos, Inspected, Interpolated},
    };
}

/// Compiles the manual's snippets as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/forces.md")]
#[doc = include_str!("../docs/collisions.md")]
#[doc = include_str!("../docs/queries.md")]
#[doc = include_str!("../docs/joints.md")]
#[doc = include_str!("../docs/wheels.md")]
#[doc = include_str!("../docs/fluids.md")]
#[doc = include_str!("../docs/space.md")]
#[doc = include_str!("../docs/app.md")]
#[doc = include_str!("../docs/saving.md")]
struct Manual;
