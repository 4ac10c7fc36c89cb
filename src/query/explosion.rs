//! A blast that pushes each body by the part of it that is exposed.

use core::f64::consts::{PI, TAU};

use bevy::{
    math::{DVec2, DVec3},
    prelude::*,
};

use super::{
    filter::{AnyFilter, SpatialFilter},
    param::SpatialQuery,
    probe::Probe,
    search::Search,
};
use crate::{
    collision::body::PlacedPiece,
    forces::Forces,
    math::sort::CompactSort,
    shape::{
        convex::{Convex, ConvexCore},
        geometry::Geometry,
        tolerances::MAX_DISTANCE,
    },
};

/// Each side of a piece's box is cut in so many strips each way, with a ray through each cell: if it is that box, and if it only fills a part of it.
const STRIPS: [u8; 2] = [8, 20];

/// A cell whose corners have less than this cosine between them is cut in four, up to so many times. One that is near is seen wide.
const NARROW_CELL: f64 = 0.99;
const MAX_CUTS: u8 = 5;

/// A blast that spreads evenly from a point, and gives its momentum to the first thing in each direction.
///
/// So a body is pushed by how large it looks from there. One that is hit off-centre spins, and one that is behind a wall is spared.
/// A [`Planar`](crate::Planar) body gets its share of a circle, and not of a sphere.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # #[derive(Component)]
/// # struct Grenade;
/// fn detonate(grenade: Single<(Entity, &Transform), With<Grenade>>, space: SpatialQuery, mut forces: Forces) {
///     let (grenade, pose) = *grenade;
///     let filter = SpatialFilter::default().without(grenade);
///     for (body, impulse) in Explosion::new(pose.translation, 20_000.0, 15.0).apply(&space, &mut forces, &filter) {
///         info!("{body} took {} N·s", impulse.length());
///     }
/// }
/// # bevy::ecs::system::assert_is_system(detonate);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explosion {
    /// In the world, or from the filter's [origin](SpatialFilter::with_origin). One that is inside a collider reaches nothing else.
    pub center: Vec3,
    /// That of all directions together, in N·s. An area A at a distance r gets A / (4π·r²) of it. A negative one pulls.
    pub impulse: f32,
    /// It reaches no further than this, in metres.
    pub radius: f32,
}

impl Explosion {
    /// From its fields.
    #[must_use]
    pub const fn new(center: Vec3, impulse: f32, radius: f32) -> Self {
        Self { center, impulse, radius }
    }

    /// Pushes the dynamic bodies that `filter` sees, and returns each with its impulse, the nearest first. What it does not see shields nothing.
    ///
    /// A value that is NaN, or a negative radius, does nothing but give a warning.
    pub fn apply(
        &self,
        space: &SpatialQuery,
        forces: &mut Forces,
        filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
    ) -> Vec<(Entity, Vec3)> {
        let (filter, scene): (&AnyFilter, _) = (filter, &*space.scene);
        let center = filter.origin + self.center.as_dvec3();
        if !(center.abs().cmplt(DVec3::splat(MAX_DISTANCE)).all()
            && self.impulse.is_finite()
            && self.radius >= 0.0)
        {
            warn!("{self:?} does nothing: a value is not finite, or its radius is negative");
            return Vec::new();
        }
        let probes = [false, true].map(|is_planar| Probe::point(center, is_planar));
        let around = Search {
            probe: &probes[0],
            direction: None,
            max_distance: self.radius.min(f32::MAX).into(),
            ignores_start: false,
            passes_one_way: false,
            sees: &|placed| filter.sees(placed),
        };
        let mut pushed = Vec::<(Entity, Vec3)>::new();
        for near in
            around.all(scene).iter().map(|it| it.placed).filter(|it| it.place.mass.is_finite())
        {
            let (Some(body), Ok(mut target)) =
                (scene.body_of(near.body), forces.get_mut(near.body))
            else {
                continue;
            };
            let proxies =
                body.parts.get(&near.piece.entity).into_iter().flat_map(|part| &part.proxies);
            let mut sum = Vec3::ZERO;
            for placed in proxies.map(|&id| scene.placed_piece(id)) {
                let probe = &probes[usize::from(placed.piece.is_planar)];
                for share in shares(placed, center) {
                    let ray = Search { probe, direction: share.try_normalize(), ..around };
                    if let Some(hit) = ray
                        .direction
                        .and_then(|_| ray.first(scene))
                        .filter(|hit| core::ptr::eq(hit.placed, placed))
                    {
                        let impulse = share.as_vec3() * self.impulse;
                        target.apply_impulse_at_world_point(impulse, hit.point);
                        sum += impulse;
                    }
                }
            }
            pushed.extend((sum != Vec3::ZERO).then_some((near.body, sum)));
        }
        merged(pushed)
    }
}

/// With one entry for each body, in the order in which they first come.
fn merged(parts: Vec<(Entity, Vec3)>) -> Vec<(Entity, Vec3)> {
    let mut parts = Vec::from_iter(parts.into_iter().enumerate());
    parts.compact_sort_by_key(|&(index, (body, _))| (body, index));
    let of_body = |parts: &[(usize, (Entity, Vec3))]| {
        (parts[0].0, (parts[0].1.0, parts.iter().map(|it| it.1.1).sum()))
    };
    let mut bodies = Vec::from_iter(parts.chunk_by(|one, other| one.1.0 == other.1.0).map(of_body));
    bodies.compact_sort_by_key(|it| it.0);
    bodies.into_iter().map(|it| it.1).collect()
}

/// The share of a blast's momentum that goes through each cell of a piece's box, in the world. From inside the box, that is every side.
fn shares(PlacedPiece { piece, place, .. }: &PlacedPiece, center: DVec3) -> Vec<DVec3> {
    let from = place.rotation.conjugate() * (center - place.origin);
    let (min, max) = (piece.bounds.min - from, piece.bounds.max - from);
    let axes = if piece.is_planar { 0..2 } else { 0..3 };
    let is_inside = axes.clone().all(|axis| min[axis] <= 0.0 && 0.0 <= max[axis]);
    let is_box =
        matches!(piece.geometry, Geometry::Convex(Convex { core: ConvexCore::Cuboid(_), .. }));
    let (strips, mut shares) = (STRIPS[usize::from(!is_box)], Vec::new());
    for axis in axes {
        let sides = [(min[axis], min[axis] > 0.0), (max[axis], max[axis] < 0.0)];
        for (level, _) in sides.into_iter().filter(|&(_, is_facing)| is_facing || is_inside) {
            let corner = |u: u8, v: u8| {
                let mut along = DVec3::ZERO;
                (along[(axis + 1) % 3], along[(axis + 2) % 3]) = (u.into(), v.into());
                let mut corner = min + (max - min) * along / f64::from(strips);
                corner[axis] = level;
                place.rotation * corner
            };
            for u in 0..strips {
                if piece.is_planar {
                    add_segment(
                        [corner(u, u).xy(), corner(u + 1, u + 1).xy()],
                        MAX_CUTS,
                        &mut shares,
                    );
                    continue;
                }
                for v in 0..strips {
                    let corners =
                        [corner(u, v), corner(u + 1, v), corner(u + 1, v + 1), corner(u, v + 1)];
                    add_cell(corners, MAX_CUTS, &mut shares);
                }
            }
        }
    }
    shares
}

fn add_cell(corners: [DVec3; 4], cuts: u8, shares: &mut Vec<DVec3>) {
    let [a, b, c, d] = corners.map(DVec3::normalize_or_zero);
    if cuts == 0 || a.dot(c).min(b.dot(d)) > NARROW_CELL {
        return shares.push(through_cell(corners));
    }
    corners
        .into_iter()
        .for_each(|kept| add_cell(corners.map(|it| it.midpoint(kept)), cuts - 1, shares));
}

fn add_segment(ends: [DVec2; 2], cuts: u8, shares: &mut Vec<DVec3>) {
    if cuts == 0 || ends[0].normalize_or_zero().dot(ends[1].normalize_or_zero()) > NARROW_CELL {
        return shares.push(through_segment(ends));
    }
    ends.into_iter()
        .for_each(|kept| add_segment(ends.map(|it| it.midpoint(kept)), cuts - 1, shares));
}

/// The mean direction over the sphere, of those that go through these `corners`. It is Lambert's formula (1760).
fn through_cell(corners: [DVec3; 4]) -> DVec3 {
    let of_edge = |index: usize| {
        let (from, to) = (corners[index], corners[(index + 1) % 4]);
        let (normal, sine) = from.cross(to).normalize_and_length();
        normal * libm::atan2(sine, from.dot(to))
    };
    let sum: DVec3 = (0..4).map(of_edge).sum();
    sum * (sum.dot(corners[0] + corners[2]).signum() / (8.0 * PI))
}

/// The same over the circle.
fn through_segment([from, to]: [DVec2; 2]) -> DVec3 {
    let chord = from.normalize_or_zero() - to.normalize_or_zero();
    (chord.perp() * (from.perp_dot(to).signum() / TAU)).extend(0.0)
}
