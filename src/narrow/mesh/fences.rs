//! How far each face of a mesh reaches, and the points of a shape that are within that.

use bevy::math::{DVec2, DVec3};
use smallvec::SmallVec;

use super::{MAX_PATCHES_SEARCHED, MeshPair, Ridge, Triangle};
use crate::{
    geometry::{
        contact::Clipper,
        face::Corner,
        feature::{Feature, FeaturePair},
        points::ContactPoint,
    },
    shape::tolerances::{ARRIVED, LINEAR_SLOP},
};

/// Two triangles whose angle has a lower sine are flat. It is the angle of `SAME_NORMAL`.
const FLAT_SINE: f64 = 1e-3;

/// Past a ridge whose faces have this cosine, either plane will do for the rest of a flight. With the second cosine, the plane that
/// the shape will land on will. Past any sharper ridge there is nothing to land on.
const GENTLE_RIDGE: f64 = 0.98;
const BLUNT_RIDGE: f64 = 0.5;

/// How far a face reaches at one of its sides. The default keeps nothing out, and serves for a side that the shape is short of.
#[derive(Clone, Copy, Default)]
pub(super) struct Fence {
    point: DVec3,
    outward: DVec3,
    /// Whether the shape's face touches where it crosses this side.
    has_crossings: bool,
}

impl MeshPair<'_> {
    /// The fences of `triangle`, given the `lowest` point of the shape's core over it, and the `corners` of the face there.
    ///
    /// Adds each of its ridges that may have a contact of its own, unless that is among `ridges` already.
    #[inline(always)]
    pub(super) fn fences<'t>(
        &self,
        triangle: &'t Triangle,
        lowest: DVec3,
        corners: &[Corner],
        ridges: &mut SmallVec<[Ridge<'t>; 8]>,
    ) -> [Fence; 3] {
        let (Self { shape, pair, .. }, normal) = (self, triangle.normal);
        let gap = triangle.height_of(lowest) - shape.radius;
        let closing = -self.travel.dot(normal);
        let until_hit =
            if 0.0 < gap && gap < closing { self.travel * (gap / closing) } else { DVec3::ZERO };
        // Between two faces that are all but flat, the lowest point of a round shape is over neither.
        let curving = if shape.is_round() {
            shape.bounding_radius() * shape.bounding_radius() / pair.size
        } else {
            0.0
        };
        let overlap = ARRIVED * pair.size + FLAT_SINE * (curving + gap.max(0.0));

        let mut fences = [Fence::default(); 3];
        for (side, fence) in fences.iter_mut().enumerate() {
            let (corner, outward) = triangle.side(side);
            let level = outward.dot(corner) - outward.dot(until_hit).max(0.0);
            if corners.iter().fold(outward.dot(lowest) <= level, |all, it| {
                all & (outward.dot(it.position) <= level)
            }) {
                continue;
            }
            let outward = outward.normalize_or_zero();
            // The other face, in the plane that is square to this side: how far it goes out, and how far up.
            let slope = self.mesh.far_corner(triangle.number, side).map(|far| {
                let offset = self.mesh_to_world.transform_point3(far) - corner;
                DVec2::new(outward.dot(offset), normal.dot(offset)).normalize_or_zero()
            });
            let twin_normal = slope.map(|slope| normal * slope.x - outward * slope.y);
            let reach = match slope.zip(twin_normal) {
                Some((slope, _)) if slope.x > 0.0 && slope.y.abs() <= FLAT_SINE => overlap,
                // From behind the other face, as from over the top of a box, this is no valley. What has sunk a little through
                // that face must not stand on the inside of this one.
                Some((slope, twin)) if slope.y > 0.0 && twin.dot(shape.center - corner) <= 0.0 => {
                    -LINEAR_SLOP * pair.size
                }
                Some((slope, _)) if slope.y > 0.0 => pair.margin,
                _ => {
                    let is_gentle = slope.is_some_and(|slope| slope.x > GENTLE_RIDGE);
                    // What is over this face now may come down on the other, which must then take it, and the other way round.
                    let sooner = match slope {
                        _ if is_gentle => 0.0,
                        Some(slope) if slope.x > BLUNT_RIDGE => outward.dot(until_hit),
                        _ => outward.dot(until_hit).max(0.0),
                    };
                    let is_beyond = outward.dot(lowest - corner) + sooner > 0.0;
                    let middle = corner.midpoint(triangle.corners[(side + 1) % 3]);
                    let is_past_twin = |(slope, twin): (DVec2, DVec3)| {
                        let lowest = shape.furthest(-twin) - corner;
                        (outward * slope.x + normal * slope.y).dot(lowest) <= 0.0
                            || twin.dot(lowest) - shape.radius < gap
                    };
                    if is_beyond
                        && slope.zip(twin_normal).is_none_or(is_past_twin)
                        && ridges
                            .iter()
                            .rev()
                            .take(MAX_PATCHES_SEARCHED)
                            .all(|known| known.middle != middle)
                    {
                        ridges.push(Ridge { triangle, middle, is_gentle });
                    }
                    fence.has_crossings = !is_beyond;
                    -sooner
                }
            };
            (fence.point, fence.outward) = (corner + outward * reach, outward);
        }
        fences
    }

    /// Replaces the candidates by the points of the shape's faces, which have been found, within the `fences` of `triangle`.
    #[inline(always)]
    pub(super) fn clip_to_face(
        &self,
        triangle: &Triangle,
        lowest: DVec3,
        fences: &[Fence; 3],
        clipper: &mut Clipper,
    ) {
        let Clipper { faces: [_, faces], polygon, candidates } = clipper;
        let point = |position: DVec3, on_triangle: Feature, on_shape: Feature| {
            let height = triangle.height_of(position);
            let features = FeaturePair::new(on_triangle, on_shape);
            ContactPoint {
                position: position - triangle.normal * height,
                separation: height - self.shape.radius,
                features,
            }
        };
        let is_inside =
            |position: DVec3| fences.iter().all(|it| it.outward.dot(position - it.point) <= 0.0);
        let on_face =
            |corner: &Corner| point(corner.position, Feature::FACE, Feature::corner(corner.number));
        candidates.clear();
        for corner in faces.corners().iter().filter(|it| is_inside(it.position)) {
            candidates.push(on_face(corner));
        }
        let is_missed = |it: &Corner| triangle.normal.dot(it.position - lowest) > self.lowest_slack;
        if is_inside(lowest) && faces.corners().iter().all(is_missed) {
            candidates.push(point(lowest, Feature::FACE, Feature::FACE));
        }

        let edges = [Feature::edge(0, 1), Feature::edge(1, 2), Feature::edge(2, 0)];
        let is_crossing = |feature: Feature| {
            fences.iter().zip(edges).any(|(it, edge)| it.has_crossings && feature.is_on(edge))
        };
        for face in faces.iter().filter(|_| fences.iter().any(|it| it.has_crossings)) {
            polygon.set(face.corners);
            fences
                .iter()
                .zip(edges)
                .for_each(|(it, edge)| polygon.clip(it.point, it.outward, edge));
            let crossings = polygon.vertices().iter().filter(|it| is_crossing(it.on_reference));
            candidates
                .extend(crossings.map(|it| point(it.position, it.on_reference, it.on_incident)));
        }
    }
}
