//! The points at which two convex shapes touch: the overlap of the faces that look along their normal.

use bevy::math::DVec3;

use super::{
    boxes::widest_box_axis,
    clip::Polygon,
    distance::{Separation, separation, separation_along},
    face::{Face, Faces},
    feature::{Feature, FeaturePair},
    points::ContactPoint,
    support::Support,
};
use crate::shape::{
    convex::ConvexCore,
    tolerances::{LINEAR_SLOP, SAME_NORMAL},
};

/// Between two polyhedra, a face gives the normal unless another axis parts them by this share of the size more. So a stack keeps
/// to its faces. Against a round shape it must part them as widely, but for rounding.
const FACE_BIAS: f64 = 1e-4;
const ROUND_FACE_BIAS: f64 = 1e-7;

/// A clipped point within this share of the size of the deepest is as deep.
const CLIP_SLACK: f64 = 2e-4;

/// The corners that stand for a round face may miss its lowest point. That is added if they are all above it by this share of the
/// radius. A point that came and went with every slight lean would keep the face from resting.
const LOWEST_SLACK: f64 = 1e-3;

/// Two boxes that are apart have their nearest points looked for if clipping has missed those by this share of the size.
const MISSED_NEAREST: f64 = 0.05;

/// The end of an edge lies along another edge while it is within this share of the size to the side of that.
const ALONGSIDE: f64 = 0.1;

/// Two capsules that cross with this sine, as seen along their normal, touch at only one point.
const CROSSED: f64 = 0.3;

/// A curved surface whose radius is this many times the size and the other shape's radius is *ground*, and is flat where it is within this
/// share of the size of its tangent. Real contacts have such a patch. On one point a crate would rock on a planet for ever.
const GROUND_RADII: f64 = 2.0;
const FLAT_PATCH: f64 = 1e-3;

/// Finds points of contact. It is kept from one pair to the next, for its memory.
#[derive(Default)]
pub(crate) struct Clipper {
    pub faces: [Faces; 2],
    pub polygon: Polygon,
    /// The points that were last found, before they are reduced.
    pub candidates: Vec<ContactPoint>,
}

impl Clipper {
    /// Replaces the candidates by the points of two shapes of about this `size`, and returns their normal. `None` if they are
    /// further apart than `margin`. A `hint` is a normal that they have lately had.
    pub fn collide(
        &mut self,
        shapes @ [a, b]: [&Support; 2],
        hint: Option<DVec3>,
        margin: f64,
        size: f64,
    ) -> Option<DVec3> {
        self.candidates.clear();
        match (a.plane_normal(), b.plane_normal()) {
            (None, None) => {}
            (Some(normal), None) if !a.has_no_outline() => {
                self.over_plane(a.center, normal, b, margin);
                return Some(normal);
            }
            (None, Some(normal)) if !b.has_no_outline() => {
                self.over_plane(b.center, normal, a, margin);
                self.candidates.iter_mut().for_each(|point| *point = point.flipped(normal));
                return Some(-normal);
            }
            _ => return None,
        }
        if let Some((normal, distance)) = widest_box_axis(shapes, margin, FACE_BIAS * size) {
            if distance > margin {
                return None;
            }
            self.find_faces(shapes, normal);
            self.clip_faces(shapes, normal, size);
            self.candidates.retain(|point| point.separation >= distance - CLIP_SLACK * size);
            // Boxes that are apart may be nearest at a corner or an edge that is over no face of the other.
            let slack = if distance > LINEAR_SLOP * size { MISSED_NEAREST } else { LINEAR_SLOP };
            if self.candidates.iter().any(|point| point.separation <= distance + slack * size) {
                return Some(normal);
            }
        }
        let nearest = separation(shapes, hint, margin, size);
        (nearest.distance <= margin).then(|| self.around(shapes, nearest, margin, size))
    }

    /// Replaces the candidates by the points of `shape` against the plane through `origin`.
    pub fn over_plane(&mut self, origin: DVec3, normal: DVec3, shape: &Support, margin: f64) {
        self.faces[1].find(shape, -normal);
        self.faces[1].add_next_corner(shape, -normal, margin);
        let point = |position: DVec3, feature: Feature| {
            let height = normal.dot(position - origin);
            let features = FeaturePair::new(Feature::FACE, feature);
            ContactPoint {
                position: position - normal * height,
                separation: height - shape.radius,
                features,
            }
        };
        self.candidates.clear();
        self.candidates.extend(
            self.faces[1].corners().iter().map(|it| point(it.position, Feature::corner(it.number))),
        );
        let lowest = point(shape.furthest(-normal), Feature::FACE);
        if self.candidates.iter().all(|it| it.separation > lowest.separation + lowest_slack(shape))
        {
            self.candidates.push(lowest);
        }
    }

    pub fn find_faces(&mut self, [a, b]: [&Support; 2], normal: DVec3) {
        self.faces[0].find(a, normal);
        self.faces[1].find(b, -normal);
    }

    /// Replaces the candidates by the points around the `nearest` one, and returns their normal.
    fn around(
        &mut self,
        shapes @ [a, b]: [&Support; 2],
        mut nearest: Separation,
        margin: f64,
        size: f64,
    ) -> DVec3 {
        self.candidates.clear();
        let ground = [(0, a, b), (1, b, a)].into_iter().find_map(|(side, own, other)| {
            let radius = least_curvature_radius(own);
            (radius > GROUND_RADII * size
                && radius > GROUND_RADII * other.bounding_radius()
                && !other.is_ball())
            .then_some((side, radius))
        });
        let mut slack = CLIP_SLACK * size;
        if ground.is_some() || !(a.is_ball() || b.is_ball() || are_crossed(shapes, nearest.normal))
        {
            self.find_faces(shapes, nearest.normal);
            self.snap_to_face(shapes, &mut nearest, size);
            if let Some((side, radius)) =
                ground.filter(|&(side, _)| self.faces[1 - side].corners().len() > 1)
            {
                let outward = if side == 0 { nearest.normal } else { -nearest.normal };
                self.faces[side].widen(
                    outward,
                    (2.0 * radius * FLAT_PATCH * size).sqrt(),
                    a.is_planar,
                );
            }
            for (side, outward) in [nearest.normal, -nearest.normal].into_iter().enumerate() {
                if self.faces[1 - side].best(-outward).normal.dot(-outward) > SAME_NORMAL {
                    self.faces[side].add_next_corner(
                        shapes[side],
                        outward,
                        margin - nearest.distance,
                    );
                }
            }
            self.clip_faces(shapes, nearest.normal, size);
            // Nothing is deeper than the deepest point, whatever the clipping of a steep face says.
            self.candidates.retain(|point| point.separation >= nearest.distance - slack);
            if self.faces.iter().all(|faces| faces.corners().len() > 2) {
                slack += lowest_slack(a).min(lowest_slack(b));
            }
        }
        if self.candidates.iter().all(|point| point.separation > nearest.distance + slack) {
            self.candidates.push(ContactPoint::new(nearest.point, nearest.distance));
        }
        nearest.normal
    }

    /// A face's own normal is exact, where GJK's would make a wheel wander on a flat floor.
    ///
    /// Of two polyhedra that lie face to face, the first gives it. So a floor's stays level as a body sinks unevenly.
    fn snap_to_face(&mut self, shapes: [&Support; 2], nearest: &mut Separation, size: f64) {
        let is_round = shapes.iter().any(|it| it.is_round());
        let first = self.faces[0].best(nearest.normal).normal;
        let can_lie_flat = |it: &&Support| {
            !it.is_round() || matches!(it.core, ConvexCore::Capsule { radius: 0.0, .. })
        };
        if shapes.iter().all(can_lie_flat) && first.dot(nearest.normal) > SAME_NORMAL {
            nearest.normal = first;
            return;
        }
        let bias = if is_round { ROUND_FACE_BIAS } else { FACE_BIAS };
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let normal = self.faces[side].best(nearest.normal * sign).normal * sign;
            if normal != DVec3::ZERO
                && let distance = separation_along(shapes, normal)
                && distance >= nearest.distance - bias * size
            {
                (nearest.normal, nearest.distance) = (normal, distance);
                if shapes[1 - side].is_round() {
                    self.faces[1 - side].find(shapes[1 - side], normal * -sign);
                }
                return;
            }
        }
    }

    /// Adds the corners of the overlap of the faces that were found, as seen along `normal`.
    pub fn clip_faces(&mut self, [a, b]: [&Support; 2], normal: DVec3, size: f64) {
        let flatness = |face: Face| match face.corners {
            [] | [_] => -1.0,
            [from, to] => {
                1.0 - (to.position - from.position).normalize_or(normal).dot(normal).abs()
            }
            _ => 1.0 + face.normal.dot(normal).abs(),
        };
        let side = usize::from(
            flatness(self.faces[1].best(-normal)) > flatness(self.faces[0].best(normal)),
        );
        let up = if side == 0 { normal } else { -normal };
        for reference in self.faces[side].iter() {
            for incident in self.faces[1 - side].iter() {
                self.polygon.set(incident.corners);
                let Some(slope) = clip_to_face(&mut self.polygon, reference, up) else { continue };
                let origin = reference.corners[0].position;
                let sideways = match reference.corners {
                    [_, to] => up.cross(to.position - origin).normalize_or_zero(),
                    _ => DVec3::ZERO,
                };
                for vertex in self.polygon.vertices() {
                    let offset = vertex.position - origin;
                    if sideways.dot(offset).abs() > ALONGSIDE * size {
                        continue;
                    }
                    let (height, features) = (
                        slope.dot(offset),
                        FeaturePair::new(vertex.on_reference, vertex.on_incident),
                    );
                    let (on_first, features) = match side {
                        0 => (vertex.position - up * height, features),
                        _ => (vertex.position, features.flipped()),
                    };
                    let separation = height - a.radius - b.radius;
                    self.candidates.push(ContactPoint {
                        position: on_first + normal * a.radius,
                        separation,
                        features,
                    });
                }
            }
        }
    }
}

#[inline]
fn are_crossed([a, b]: [&Support; 2], normal: DVec3) -> bool {
    a.half_segment().zip(b.half_segment()).is_some_and(|(u, v)| {
        u.cross(v).dot(normal).powi(2) > CROSSED * CROSSED * u.length_squared() * v.length_squared()
    })
}

/// Cuts `polygon` to what is over `face` along `up`. Returns the vector whose product with an offset from the face is the
/// height over it. `None` if the face is only a point from there.
#[inline(always)]
fn clip_to_face(polygon: &mut Polygon, Face { corners, normal }: Face, up: DVec3) -> Option<DVec3> {
    let normal = match *corners {
        [] | [_] => return None,
        [from, to] => {
            let along = to.position - from.position;
            let level = along.reject_from_normalized(up);
            polygon.clip(from.position, -level, Feature::corner(from.number));
            polygon.clip(to.position, level, Feature::corner(to.number));
            up.reject_from(along)
        }
        [first, second, .., last] => {
            let opposite = corners[corners.len() / 2];
            let turn = (second.position - last.position).cross(opposite.position - first.position)
                + (second.position - first.position).cross(last.position - first.position);
            let (axis, mut from) = (up * turn.dot(up).signum(), last);
            for &to in corners {
                polygon.clip(
                    to.position,
                    (to.position - from.position).cross(axis),
                    Feature::edge(from.number, to.number),
                );
                from = to;
            }
            normal
        }
    };
    Some(normal * normal.dot(up).recip()).filter(|slope| slope.is_finite())
}

/// How far the lowest point of `shape` may be under all the corners of its face.
pub(crate) fn lowest_slack(shape: &Support) -> f64 {
    LOWEST_SLACK * shape.bounding_radius()
}

/// The least radius with which a round side of `shape` curves. It is zero if there is none.
fn least_curvature_radius(shape: &Support) -> f64 {
    let radius = match *shape.core {
        ConvexCore::Capsule { radius, .. } if radius > 0.0 => radius,
        ConvexCore::Frustum { bottom, top, half } if half > 0.0 || shape.is_planar => {
            bottom.min(top)
        }
        _ => return shape.radius,
    };
    // An ellipse of half sizes a and b curves most sharply with a radius of b²/a.
    let scales = [shape.linear.x_axis, shape.linear.y_axis, shape.linear.z_axis].map(DVec3::length);
    let least = scales.into_iter().filter(|&scale| scale > 0.0).fold(f64::MAX, f64::min);
    let most = DVec3::from(scales).max_element();
    if most > 0.0 { f64::from(radius) * least * least / most } else { 0.0 }
}
