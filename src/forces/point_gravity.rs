//! Gravity toward a point, and the torque that comes of its gradient.

use bevy::{
    ecs::entity::EntityHashSet,
    math::{DMat3, DVec3},
    prelude::*,
};

use crate::{
    body::{dormant::Dormant, labels::EntityLabels, state::BodyState},
    mass::{ComputedMass, PartOf},
    math::{
        fingerprint::fingerprint,
        geometry::tensor::{mapped, rotation_matrix, trace},
    },
    mounts::read::BodyReader,
};

/// Makes an entity attract every other [`RigidBody`](crate::RigidBody), as a planet does. Orbits close, and the near end
/// of a long body is pulled harder, which turns it.
///
/// It adds to [`Gravity`](crate::Gravity), so set that to zero, and [`GravityScale`](crate::GravityScale) multiplies both. The pull is toward the
/// entity's origin, or its centre of mass if it is a `RigidBody`. Nothing pulls back on it: for two stars that circle each
/// other, give each one. A value that is not finite, or a negative radius, switches it off with a warning.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let planet = PointGravity::at_surface(9.81, 50.0);
/// world.spawn(planet);
/// let velocity = LinearVelocity(Vec3::Z * planet.orbital_speed(100.0));
/// world.spawn((RigidBody, Shape::from(Cuboid::default()), Transform::from_xyz(100.0, 0.0, 0.0), velocity));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(Transform)]
#[non_exhaustive]
pub struct PointGravity {
    /// G·M, in m³/s²: the acceleration times the square of the distance. A negative one repels.
    pub strength: f32,
    /// In metres, whatever the entity's scale. Within it the pull falls evenly to zero at the centre, as inside a solid ball.
    pub radius: f32,
}

impl PointGravity {
    /// That of a point, with a `strength` of G·M in m³/s².
    #[must_use]
    pub const fn new(strength: f32) -> Self {
        Self { strength, radius: 0.0 }
    }

    /// That of a ball of this `radius`, with an `acceleration` at its surface in m/s².
    #[must_use]
    pub const fn at_surface(acceleration: f32, radius: f32) -> Self {
        Self { strength: acceleration * radius * radius, radius }
    }

    /// The speed of a circular orbit at `distance` from the centre, in m/s.
    #[must_use]
    pub fn orbital_speed(&self, distance: f32) -> f32 {
        let reach = distance.max(self.radius);
        (self.strength / reach).sqrt() * distance / reach
    }

    fn is_usable(&self) -> bool {
        self.strength.is_finite() && (0.0..f32::INFINITY).contains(&self.radius)
    }
}

/// A [`PointGravity`], where it will be halfway through the tick.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Attractor {
    /// The body that it is or belongs to, which it does not pull.
    owner: Entity,
    center: DVec3,
    strength: f64,
    radius: f64,
}

impl Attractor {
    /// The acceleration and the torque of a body at `center`, whose `tensor` is in the world's axes. They are those of
    /// MacCullagh's potential, −G·M·(m/r + (tr I − 3·n·I·n) / (2·r³)), so spin and orbit together keep their energy.
    fn pull(&self, center: DVec3, mass: f64, tensor: DMat3) -> (DVec3, DVec3) {
        let (outward, distance) = (center - self.center).normalize_and_length();
        if distance == 0.0 {
            return (DVec3::ZERO, DVec3::ZERO);
        }
        let reach = distance.max(self.radius);
        let gradient = self.strength / (reach * reach * reach);
        let acceleration = outward * (-gradient * distance);
        // Inside a ball the gradient is the same in all directions. Within the body's own size, the series does not hold.
        if distance <= self.radius || mass * distance * distance <= trace(tensor) {
            return (acceleration, DVec3::ZERO);
        }
        let turned = tensor * outward;
        let tide = outward * (trace(tensor) - 5.0 * outward.dot(turned)) + turned * 2.0;
        (
            acceleration - tide * (1.5 * gradient / (distance * mass)),
            outward.cross(turned) * (3.0 * gradient),
        )
    }
}

/// Those of this tick, in an order that does not depend on their entities.
#[derive(Resource, Default)]
pub(crate) struct Attractors(pub Vec<Attractor>);

impl Attractors {
    /// The acceleration and the torque of the body `entity` throughout a tick of `dt`.
    pub fn pull(
        &self,
        entity: Entity,
        state: &BodyState,
        mass: &ComputedMass,
        dt: f64,
    ) -> (DVec3, DVec3) {
        let midway = state.midway(dt);
        let tensor = mapped(mass.0.tensor, rotation_matrix(midway.rigid.spin.rotation));
        let others = self.0.iter().filter(|attractor| attractor.owner != entity);
        others
            .map(|attractor| attractor.pull(midway.world_center(), state.mass, tensor))
            .fold((DVec3::ZERO, DVec3::ZERO), |sum, pull| (sum.0 + pull.0, sum.1 + pull.1))
    }
}

pub(crate) fn gather_attractors(
    sources: Query<(Entity, &PointGravity, Option<&PartOf>), Without<Dormant>>,
    mut reader: BodyReader,
    mut attractors: ResMut<Attractors>,
    time: Res<Time>,
    labels: EntityLabels,
    mut warned: Local<EntityHashSet>,
) {
    attractors.0.clear();
    reader.clear_pose_cache();
    warned.retain(|&entity| sources.get(entity).is_ok_and(|(_, gravity, _)| !gravity.is_usable()));
    for (entity, gravity, part) in &sources {
        if !gravity.is_usable() {
            if warned.insert(entity) {
                warn!(
                    "{} attracts nothing: {gravity:?} is not finite, or has a negative radius",
                    labels.of(entity)
                );
            }
            continue;
        }
        let Some(pose) = reader.pose(entity) else { continue };
        let owner = part.map_or(entity, PartOf::body);
        let mut center = pose.affine.translation;
        if let Ok(state) = reader.read(owner) {
            if owner == entity {
                center = state.world_center();
            }
            center += state.rigid.velocity_at(center) * (f64::from(time.delta_secs()) / 2.0);
        }
        let (strength, radius) = (gravity.strength.into(), gravity.radius.into());
        attractors.0.push(Attractor { owner, center, strength, radius });
    }
    attractors.0.sort_by_cached_key(|it| {
        fingerprint([it.center.x, it.center.y, it.center.z, it.strength, it.radius])
    });
}
