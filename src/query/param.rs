//! The system parameter through which a game asks what is where.

use bevy::{ecs::system::SystemParam, math::DVec3, prelude::*};

use super::{
    filter::{AnyFilter, SpatialFilter},
    found::Found,
    hit::Hit,
    probe::{BadQuery, Probe},
    search::Search,
    sync::{QueryUpkeep, fill_scene},
    trace::{Trace, Traces},
};
use crate::{
    collision::world::PhysicsWorld,
    mass::Shape,
    shape::tolerances::{MAX_DISTANCE, MAX_LENGTH},
};

/// Casts rays and shapes at the colliders, and finds what overlaps a shape or is near a point.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn shoot(space: SpatialQuery, mut forces: Forces, gun: Single<&Transform, With<Camera>>) {
///     let ray = Ray3d::new(gun.translation, gun.forward());
///     if let Some(hit) = space.cast_ray(ray, 100.0, &SpatialFilter::default())
///         && let Ok(mut body) = forces.get_mut(hit.body)
///     {
///         body.apply_impulse_at(*ray.direction * 5.0, hit.point);
///     }
/// }
/// # bevy::ecs::system::assert_is_system(shoot);
/// ```
///
/// # What it sees
///
/// From any schedule, it sees **the colliders as the last tick left them**, and not as interpolation shows them. What has
/// been spawned, moved or despawned since then shows after the next tick, or after a
/// [`refresh_spatial_query`](crate::refresh_spatial_query). It borrows no component, so a system may write any beside it.
///
/// Shapes are solid. A mesh that collides as its triangles is only a surface, with two sides, though a closed one that is a
/// sensor overlaps what is inside it. A [`OneWay`](crate::OneWay) surface is seen from every side.
///
/// A list of hits has the nearest of each part, and is sorted from near to far. A distance may be infinite. A bad
/// argument gives no hit, and a warning.
///
/// # In 2D
///
/// The methods that end in `_2d` see everything along Z, as a [`Planar`](crate::Planar) body does. So does a query with a 2D
/// shape that lies and moves in XY. Any other query sees a 2D collider as a sheet, unless that is on a `Planar` body and the
/// query does not move along Z.
#[derive(SystemParam)]
pub struct SpatialQuery<'w, 's> {
    _subscription: Local<'s, Subscription>,
    pub(super) scene: Res<'w, PhysicsWorld>,
    traces: Res<'w, Traces>,
}

/// Making one starts the upkeep of the scene, so a game that never asks does not pay for it.
struct Subscription;

impl FromWorld for Subscription {
    fn from_world(world: &mut World) -> Self {
        if !world.get_resource::<QueryUpkeep>().is_some_and(|upkeep| upkeep.is_wanted) {
            fill_scene(world);
        }
        Self
    }
}

impl SpatialQuery<'_, '_> {
    /// The first collider along `ray`.
    #[must_use]
    pub fn cast_ray(
        &self,
        ray: Ray3d,
        max_distance: f32,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Option<Hit> {
        self.first(
            Request::new(&point_at(ray.origin, filter), Some(*ray.direction), max_distance),
            filter,
        )
    }

    /// Every collider along `ray`.
    #[must_use]
    pub fn cast_ray_all(
        &self,
        ray: Ray3d,
        max_distance: f32,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Vec<Hit> {
        self.all(
            Request::new(&point_at(ray.origin, filter), Some(*ray.direction), max_distance),
            filter,
        )
    }

    /// The first collider along `ray`, at any z.
    #[must_use]
    pub fn cast_ray_2d(
        &self,
        ray: Ray2d,
        max_distance: f32,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Option<Hit> {
        let direction = Some(ray.direction.extend(0.0));
        self.first(Request::new(&line_at(ray.origin, filter), direction, max_distance), filter)
    }

    /// Every collider along `ray`, at any z.
    #[must_use]
    pub fn cast_ray_all_2d(
        &self,
        ray: Ray2d,
        max_distance: f32,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Vec<Hit> {
        let direction = Some(ray.direction.extend(0.0));
        self.all(Request::new(&line_at(ray.origin, filter), direction, max_distance), filter)
    }

    /// The first collider that `shape` touches as it moves from `pose` along `direction`, without turning.
    ///
    /// A torus or a tube is cast as 32 straight links.
    #[must_use]
    pub fn cast_shape(
        &self,
        shape: &Shape,
        pose: Isometry3d,
        direction: Dir3,
        max_distance: f32,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Option<Hit> {
        self.first(
            Request::new(
                &Probe::shape(shape, filter.origin, pose, *direction),
                Some(*direction),
                max_distance,
            ),
            filter,
        )
    }

    /// Every collider that `shape` touches on its way.
    #[must_use]
    pub fn cast_shape_all(
        &self,
        shape: &Shape,
        pose: Isometry3d,
        direction: Dir3,
        max_distance: f32,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Vec<Hit> {
        self.all(
            Request::new(
                &Probe::shape(shape, filter.origin, pose, *direction),
                Some(*direction),
                max_distance,
            ),
            filter,
        )
    }

    /// Every collider that `shape` overlaps at `pose`, the deepest first. Each normal is the way out for the shape.
    #[must_use]
    pub fn overlaps(
        &self,
        shape: &Shape,
        pose: Isometry3d,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Vec<Hit> {
        self.all(
            Request::new(&Probe::shape(shape, filter.origin, pose, Vec3::ZERO), None, 0.0),
            filter,
        )
    }

    /// The bodies that `shape` overlaps at `pose`, each once. It is faster than [`overlaps`](Self::overlaps), since it finds no depths.
    #[must_use]
    pub fn overlapping_bodies(
        &self,
        shape: &Shape,
        pose: Isometry3d,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Vec<Entity> {
        self.bodies(
            Request::new(&Probe::shape(shape, filter.origin, pose, Vec3::ZERO), None, 0.0),
            filter,
        )
    }

    /// Every collider that `point` is in, the deepest first.
    #[must_use]
    pub fn overlaps_point(
        &self,
        point: Vec3,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Vec<Hit> {
        self.all(Request::new(&point_at(point, filter), None, 0.0), filter)
    }

    /// Every collider that `point` is in, at any z.
    #[must_use]
    pub fn overlaps_point_2d(
        &self,
        point: Vec2,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Vec<Hit> {
        self.all(Request::new(&line_at(point, filter), None, 0.0), filter)
    }

    /// The nearest point of any collider. Inside one, that is `point` itself.
    #[must_use]
    pub fn nearest_point(
        &self,
        point: Vec3,
        max_distance: f32,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Option<Hit> {
        self.first(Request::new(&point_at(point, filter), None, max_distance), filter)
            .map(|hit| solid(hit, filter.origin + point.as_dvec3()))
    }

    /// The nearest point of any collider, at any z.
    #[must_use]
    pub fn nearest_point_2d(
        &self,
        point: Vec2,
        max_distance: f32,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Option<Hit> {
        self.first(Request::new(&line_at(point, filter), None, max_distance), filter)
            .map(|hit| solid(hit, filter.origin + point.as_dvec2().extend(0.0)))
    }

    fn first(&self, request: Result<Request, &BadQuery>, filter: &AnyFilter) -> Option<Hit> {
        let request = request.map_err(warn_of).ok()?;
        let hit = request.search(filter, |search| search.first(&self.scene).map(Found::hit));
        self.traces.add(|| request.trace(hit.map(|hit| hit.distance), Vec::from_iter(hit)));
        hit
    }

    fn bodies(&self, request: Result<Request, &BadQuery>, filter: &AnyFilter) -> Vec<Entity> {
        let Ok(request) = request.map_err(warn_of) else { return Vec::new() };
        let bodies = request.search(filter, |search| search.bodies(&self.scene));
        self.traces.add(|| request.trace(None, Vec::new()));
        bodies
    }

    fn all(&self, request: Result<Request, &BadQuery>, filter: &AnyFilter) -> Vec<Hit> {
        let Ok(request) = request.map_err(warn_of) else { return Vec::new() };
        let hits = request.search(filter, |search| {
            Vec::from_iter(search.all(&self.scene).iter().map(|found| found.hit()))
        });
        self.traces.add(|| request.trace(None, hits.clone()));
        hits
    }
}

/// A query whose arguments are sound.
struct Request<'a> {
    probe: &'a Probe,
    direction: Option<DVec3>,
    max_distance: f32,
}

impl<'a> Request<'a> {
    /// The probe is borrowed, since copying it would take a tenth of the time of an overlap.
    #[inline]
    fn new(
        probe: &'a Result<Probe, BadQuery>,
        direction: Option<Vec3>,
        max_distance: f32,
    ) -> Result<Self, &'a BadQuery> {
        let probe = probe.as_ref()?;
        if !probe.origin.abs().cmplt(DVec3::splat(MAX_DISTANCE)).all() {
            return Err(&BadQuery::Place);
        }
        let direction = direction
            .map(|it| it.as_dvec3().try_normalize().ok_or(&BadQuery::Direction))
            .transpose()?;
        if max_distance >= 0.0 {
            Ok(Self { probe, direction, max_distance })
        } else {
            Err(&BadQuery::Distance)
        }
    }

    #[inline]
    fn search<T>(&self, filter: &AnyFilter, run: impl FnOnce(Search) -> T) -> T {
        run(Search {
            probe: self.probe,
            direction: self.direction,
            max_distance: self.max_distance.min(f32::MAX).into(),
            ignores_start: filter.ignores_start,
            passes_one_way: false,
            sees: &|placed| filter.sees(placed),
        })
    }

    fn trace(self, stopped_at: Option<f32>, hits: Vec<Hit>) -> Trace {
        let distance = stopped_at.unwrap_or(self.max_distance.min(MAX_LENGTH as f32));
        Trace {
            probe: self.probe.clone(),
            travel: self.direction.unwrap_or_default().as_vec3() * distance,
            hits,
        }
    }
}

#[inline]
fn point_at(point: Vec3, filter: &AnyFilter) -> Result<Probe, BadQuery> {
    Ok(Probe::point(filter.origin + point.as_dvec3(), false))
}

/// A point at any z.
#[inline]
fn line_at(point: Vec2, filter: &AnyFilter) -> Result<Probe, BadQuery> {
    Ok(Probe::point(filter.origin + point.as_dvec2().extend(0.0), true))
}

#[cold]
fn warn_of(problem: &BadQuery) {
    warn!("A SpatialQuery finds nothing: {problem}");
}

/// The nearest point to `point`, given the nearest of a surface.
fn solid(hit: Hit, point: DVec3) -> Hit {
    if hit.distance > 0.0 {
        hit
    } else {
        Hit { distance: 0.0, point: point.as_vec3(), world_point: point, ..hit }
    }
}
