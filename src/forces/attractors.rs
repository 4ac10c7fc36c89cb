//! Where each [`PointGravity`] is.

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    math::DVec3,
    prelude::*,
};

use super::point_gravity::PointGravity;
use crate::{
    body::{dormant::Dormant, labels::EntityLabels},
    mass::PartOf,
    math::{
        fingerprint::fingerprint,
        motion::attraction::{Attracted, Pull},
    },
    mounts::read::BodyReader,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Attractor {
    /// The body that it is or belongs to, which it does not pull.
    pub owner: Entity,
    pub center: DVec3,
    pub velocity: DVec3,
    /// The rate at which its body swings it round, in rad/s.
    pub swing: f64,
    pub strength: f64,
    pub radius: f64,
}

impl Attractor {
    /// The acceleration for each metre from its centre, at `point`.
    pub fn gradient(&self, point: DVec3) -> f64 {
        let reach = point.distance(self.center).max(self.radius);
        if reach > 0.0 { self.strength / (reach * reach * reach) } else { 0.0 }
    }

    /// The acceleration of a `point`.
    pub fn field(&self, point: DVec3) -> DVec3 {
        (self.center - point) * self.gradient(point)
    }

    /// The offset of a `body` that is at `origin`, and the strength that it feels.
    #[inline]
    pub fn sees(&self, body: Entity, origin: DVec3) -> (Vec3, f32) {
        let strength = if body == self.owner { 0.0 } else { self.strength as f32 };
        ((origin - self.center).as_vec3(), strength)
    }
}

/// Those of this tick, where they will be halfway through it.
#[derive(Resource, Default)]
pub(crate) struct Attractors(pub Vec<Attractor>);

impl Attractors {
    /// Those that pull `body`.
    #[cfg(feature = "contacts")]
    pub fn others(&self, body: Entity) -> impl Iterator<Item = &Attractor> {
        self.0.iter().filter(move |attractor| attractor.owner != body)
    }

    /// That on the `body` of an `entity`, which is at `origin`, throughout a tick of `dt`.
    pub fn pull(&self, entity: Entity, origin: DVec3, body: &Attracted<f32>, dt: f32) -> Pull<f32> {
        let midway = body.midway(dt);
        self.0.iter().fold(Pull::none(dt), |sum, attractor| {
            let (offset, strength) = attractor.sees(entity, origin);
            sum + midway.pull(offset.into(), strength, attractor.radius as f32)
        })
    }
}

#[derive(SystemParam)]
pub(crate) struct AttractorReader<'w, 's> {
    sources:
        Query<'w, 's, (Entity, &'static PointGravity, Option<&'static PartOf>), Without<Dormant>>,
}

impl AttractorReader<'_, '_> {
    /// Each that is sound, as it stands. Their order does not depend on their entities.
    pub fn read(&self, reader: &mut BodyReader) -> Vec<Attractor> {
        let read = |(entity, gravity, part): (Entity, &PointGravity, Option<&PartOf>)| {
            let mut attractor = Attractor {
                owner: part.map_or(entity, PartOf::body),
                center: reader.pose(entity).filter(|_| gravity.is_usable())?.affine.translation,
                velocity: DVec3::ZERO,
                swing: 0.0,
                strength: gravity.strength.into(),
                radius: gravity.radius.into(),
            };
            if let Ok(state) = reader.read(attractor.owner) {
                if attractor.owner == entity {
                    attractor.center = state.world_center();
                }
                attractor.velocity = state.rigid.velocity_at(attractor.center);
                if attractor.velocity != state.rigid.velocity {
                    attractor.swing = state.rigid.angular_velocity().length();
                }
            }
            Some(attractor)
        };
        let mut attractors = Vec::from_iter(self.sources.iter().filter_map(read));
        attractors.sort_by_cached_key(|it| {
            fingerprint([it.center.x, it.center.y, it.center.z, it.strength, it.radius])
        });
        attractors
    }
}

pub(crate) fn gather_attractors(
    found: AttractorReader,
    mut reader: BodyReader,
    mut attractors: ResMut<Attractors>,
    time: Res<Time>,
    labels: EntityLabels,
    mut warned: Local<EntityHashSet>,
) {
    let sources = found.sources;
    warned.retain(|&entity| sources.get(entity).is_ok_and(|(_, gravity, _)| !gravity.is_usable()));
    for (entity, gravity, _) in sources {
        if !gravity.is_usable() && warned.insert(entity) {
            warn!(
                "{} attracts nothing: {gravity:?} is not finite, or has a negative radius",
                labels.of(entity)
            );
        }
    }
    reader.clear_pose_cache();
    attractors.0 = found.read(&mut reader);
    for attractor in &mut attractors.0 {
        attractor.center += attractor.velocity * (f64::from(time.delta_secs()) / 2.0);
    }
}
