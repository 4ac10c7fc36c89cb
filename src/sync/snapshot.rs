//! Taking and restoring all that rollback needs.

use bevy::{
    ecs::{
        component::Mutable,
        entity::{EntityMapper, MapEntities},
    },
    prelude::*,
};

#[cfg(feature = "big_space")]
use big_space::prelude::{CellCoord, GridPrecision};

use super::world_position::WorldPosition;
#[cfg(feature = "fluids")]
use crate::fluids::{Buoyancy, Fluid};
#[cfg(feature = "joints")]
use crate::joints::{
    AntiRollBar, Broken, Differential, DistanceJoint, FixedJoint, GearJoint, JointForces,
    JointState, PrismaticJoint, RevoluteJoint, SlidePosition, SlideSpeed, SphericalJoint,
    WheelJoint, WheelState,
};
#[cfg(feature = "contacts")]
use crate::{
    body::Sleeping,
    character::{Crouch, Crouching, DropThrough, Grounded, Jump, WalkVelocity},
    collision::{Contacts, TireSlip},
};
use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaWorld, Kinematic, LinearVelocity,
        MountAnchor, PendingAngularVelocity, SpawnOrder, SpinStamp, Static, ancestor::Ancestor,
        jointed::JointMark,
    },
    forces::{
        AngularDamping, Force, Grab, Gravity, GravityScale, LinearDamping, LocalForce, LocalTorque,
        PointGravity, QueuedPushes, Steering, SteeringMemory, Torque,
    },
    mass::{Draining, Mass, PartOf, parts::PartOwner},
    mounts::{Hinge, HingeAngle, HingeRate, LockedAxes, Pivot},
    step::{VelocityFromTransform, bits::SameBits},
};

/// The state of the whole simulation, to go back to. After [`restore`](Self::restore), the same inputs give the same bits.
///
/// It holds every pose, velocity, contact, sleeper and queued push, and the controls that a game changes as it plays: held
/// forces, damping, gravity, fluids, steering, masses, mounts, joints, a character's input, `Static` and `Kinematic`. It does not
/// spawn, despawn or reparent entities, and leaves shapes and surfaces as they are.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut app = App::new();
/// # app.add_plugins((MinimalPlugins, TumblePlugin::default()));
/// let snapshot = Snapshot::take(app.world());
/// app.update();
/// snapshot.restore(app.world_mut());
/// ```
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Snapshot {
    entities: Vec<Entity>,
    columns: Box<Columns>,
    gravity: Option<Gravity>,
    pushes: Option<QueuedPushes>,
    #[cfg(feature = "contacts")]
    contacts: Option<Contacts>,
    /// The cell of each entity that has one, by its index.
    #[cfg(feature = "big_space")]
    #[cfg_attr(feature = "serialize", serde(default))]
    cells: Vec<(usize, [GridPrecision; 3])>,
}

impl Snapshot {
    /// Take it outside [`TumbleSystems`](crate::TumbleSystems). With interpolation, do so in a fixed schedule: elsewhere
    /// `Transform` holds the shown pose.
    #[must_use]
    pub fn take(world: &World) -> Self {
        let entities = simulated_entities(world);
        Self {
            columns: Box::new(Columns::take(world, &entities)),
            #[cfg(feature = "big_space")]
            cells: Vec::from_iter(
                Column::<CellCoord>::take(world, &entities)
                    .0
                    .into_iter()
                    .map(|(index, cell)| (index, [cell.x, cell.y, cell.z])),
            ),
            entities,
            gravity: world.get_resource().copied(),
            pushes: world.get_resource().cloned(),
            #[cfg(feature = "contacts")]
            contacts: world.get_resource().cloned(),
        }
    }

    /// Puts back every component that it holds, and removes those that were not there. It skips entities that are gone; if
    /// a game has spawned them again, [map](MapEntities) the snapshot to their new ids first.
    ///
    /// Queries see the restored poses after the next tick, or after `refresh_spatial_query`.
    pub fn restore(&self, world: &mut World) {
        self.columns.restore(world, &self.entities);
        #[cfg(feature = "big_space")]
        Column(
            self.cells.iter().map(|&(index, [x, y, z])| (index, CellCoord::new(x, y, z))).collect(),
        )
        .restore(world, &self.entities, PartialEq::eq);
        restore_resource(world, self.gravity.as_ref());
        restore_resource(world, self.pushes.as_ref());
        #[cfg(feature = "contacts")]
        restore_resource(world, self.contacts.as_ref());
    }
}

impl MapEntities for Snapshot {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.entities.map_entities(mapper);
        self.columns.map_entities(mapper);
        self.pushes.map_entities(mapper);
        #[cfg(feature = "contacts")]
        self.contacts.map_entities(mapper);
    }
}

/// Bodies, parts, colliders, joints, attractors, fluids and the ancestors that carry them, disabled or not.
fn simulated_entities(world: &World) -> Vec<Entity> {
    let marks = [
        world.component_id::<SpinStamp>(),
        world.component_id::<Static>(),
        world.component_id::<PartOf>(),
        world.component_id::<PartOwner>(),
        world.component_id::<Ancestor>(),
        world.component_id::<PointGravity>(),
        #[cfg(feature = "fluids")]
        world.component_id::<Fluid>(),
        world.component_id::<JointMark>(),
        world.component_id::<SpawnOrder>(),
    ];
    let archetypes = world.archetypes().iter();
    let simulated = archetypes.filter(|it| marks.iter().flatten().any(|&mark| it.contains(mark)));
    simulated.flat_map(|archetype| archetype.entities()).map(|it| it.id()).collect()
}

fn restore_resource<T: Resource + Clone>(world: &mut World, saved: Option<&T>) {
    match saved {
        Some(saved) => world.insert_resource(saved.clone()),
        None => _ = world.remove_resource::<T>(),
    }
}

/// The values of one component, each with the index of its entity in the snapshot, in the order of those.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
struct Column<T>(Vec<(usize, T)>);

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Component<Mutability = Mutable> + Clone> Column<T> {
    fn take(world: &World, entities: &[Entity]) -> Self {
        let value = |(index, &entity)| Some((index, world.get::<T>(entity)?.clone()));
        Self(entities.iter().enumerate().filter_map(value).collect())
    }

    /// A value that `can_stay` is not marked as changed.
    fn restore(&self, world: &mut World, entities: &[Entity], can_stay: fn(&T, &T) -> bool) {
        let mut values = self.0.iter().peekable();
        for (index, &entity) in entities.iter().enumerate() {
            let saved = values.next_if(|(place, _)| *place == index).map(|(_, value)| value);
            let Ok(mut entity) = world.get_entity_mut(entity) else { continue };
            match (entity.get_mut::<T>(), saved) {
                (Some(now), Some(saved)) if can_stay(&now, saved) => {}
                (Some(mut now), Some(saved)) => *now = saved.clone(),
                (None, Some(saved)) => _ = entity.insert(saved.clone()),
                (Some(_), None) => _ = entity.remove::<T>(),
                (None, None) => {}
            }
        }
    }

    fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        self.0.iter_mut().for_each(|(_, value)| <T as Component>::map_entities(value, mapper));
    }
}

/// For state whose being written tells the step that it comes from a snapshot.
fn never<T>(_: &T, _: &T) -> bool {
    false
}

fn same_transform(one: &Transform, other: &Transform) -> bool {
    one.translation.same_bits(&other.translation)
        && one.rotation.same_bits(&other.rotation)
        && one.scale.same_bits(&other.scale)
}

/// Each line is a field, its component, and when a value may stay as it is.
macro_rules! columns {
    ($($(#[$condition:meta])* $field:ident: $component:ty = $can_stay:expr,)*) => {
        #[derive(Clone, Debug, Default)]
        #[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
        struct Columns {
            $($(#[$condition])* $field: Column<$component>,)*
        }

        impl Columns {
            fn take(world: &World, entities: &[Entity]) -> Self {
                Self { $($(#[$condition])* $field: Column::take(world, entities),)* }
            }

            fn restore(&self, world: &mut World, entities: &[Entity]) {
                $($(#[$condition])* self.$field.restore(world, entities, $can_stay);)*
            }

            fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
                $($(#[$condition])* self.$field.map_entities(mapper);)*
            }
        }
    };
}

// The controls come first, since inserting one adds the default of any state that it requires.
columns! {
    statics: Static = PartialEq::eq,
    kinematics: Kinematic = PartialEq::eq,
    masses: Mass = PartialEq::eq,
    forces: Force = PartialEq::eq,
    local_forces: LocalForce = PartialEq::eq,
    torques: Torque = PartialEq::eq,
    local_torques: LocalTorque = PartialEq::eq,
    linear_dampings: LinearDamping = PartialEq::eq,
    angular_dampings: AngularDamping = PartialEq::eq,
    gravity_scales: GravityScale = PartialEq::eq,
    point_gravities: PointGravity = PartialEq::eq,
    grabs: Grab = PartialEq::eq,
    steerings: Steering = PartialEq::eq,
    pivots: Pivot = PartialEq::eq,
    hinges: Hinge = PartialEq::eq,
    locks: LockedAxes = PartialEq::eq,
    #[cfg(feature = "joints")] fixed_joints: FixedJoint = PartialEq::eq,
    #[cfg(feature = "joints")] spherical_joints: SphericalJoint = PartialEq::eq,
    #[cfg(feature = "joints")] revolute_joints: RevoluteJoint = PartialEq::eq,
    #[cfg(feature = "joints")] prismatic_joints: PrismaticJoint = PartialEq::eq,
    #[cfg(feature = "joints")] distance_joints: DistanceJoint = PartialEq::eq,
    #[cfg(feature = "joints")] gear_joints: GearJoint = PartialEq::eq,
    #[cfg(feature = "joints")] wheel_joints: WheelJoint = PartialEq::eq,
    #[cfg(feature = "joints")] differentials: Differential = PartialEq::eq,
    #[cfg(feature = "joints")] anti_roll_bars: AntiRollBar = PartialEq::eq,
    #[cfg(feature = "fluids")] fluids: Fluid = PartialEq::eq,
    #[cfg(feature = "contacts")] walks: WalkVelocity = PartialEq::eq,
    #[cfg(feature = "contacts")] crouches: Crouch = PartialEq::eq,
    #[cfg(feature = "contacts")] jumps: Jump = PartialEq::eq,
    #[cfg(feature = "contacts")] drops: DropThrough = PartialEq::eq,
    animations: VelocityFromTransform = PartialEq::eq,
    world_positions: WorldPosition = never,

    transforms: Transform = same_transform,
    momenta: AngularMomentum = never,
    angular_velocities: AngularVelocity = never,
    linear_velocities: LinearVelocity = never,
    inverse_inertias: InverseInertiaWorld = never,
    stamps: SpinStamp = never,
    orders: SpawnOrder = PartialEq::eq,
    pending_spins: PendingAngularVelocity = never,
    anchors: MountAnchor = never,
    hinge_angles: HingeAngle = never,
    hinge_rates: HingeRate = never,
    steering_memories: SteeringMemory = never,
    parts: PartOf = PartialEq::eq,
    drains: Draining = PartialEq::eq,
    #[cfg(feature = "joints")] joint_states: JointState = never,
    #[cfg(feature = "joints")] slide_positions: SlidePosition = never,
    #[cfg(feature = "joints")] slide_speeds: SlideSpeed = never,
    #[cfg(feature = "joints")] joint_forces: JointForces = PartialEq::eq,
    #[cfg(feature = "joints")] wheel_states: WheelState = PartialEq::eq,
    #[cfg(feature = "contacts")] tire_slips: TireSlip = PartialEq::eq,
    #[cfg(feature = "fluids")] buoyancies: Buoyancy = PartialEq::eq,
    #[cfg(feature = "joints")] broken: Broken = PartialEq::eq,
    #[cfg(feature = "contacts")] sleeping: Sleeping = PartialEq::eq,
    #[cfg(feature = "contacts")] grounded: Grounded = PartialEq::eq,
    #[cfg(feature = "contacts")] crouching: Crouching = PartialEq::eq,
}
