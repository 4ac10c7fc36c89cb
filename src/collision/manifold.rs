//! Where two convex shapes touch in this tick.

use arrayvec::ArrayVec;
use bevy::math::{DAffine3, DVec3, Vec2};

use super::{
    body::{ColliderRef, hooked_contact},
    broad_phase::ProxyId,
    facet_pair::FacetPair,
    hooked::Response,
    material::Material,
    record::{ManifoldRecord, PairKey},
    shape_pair::{ShapePair, smaller_side},
};
use crate::{
    geometry::points::{ContactPoint, ContactPoints},
    shape::{
        geometry::{Geometry, ON_EDGE},
        posed::{PosedConvex, Rim},
        tolerances::{LINEAR_SLOP, MAX_POINTS},
    },
};

/// The points at which two convex shapes touch, or may within the tick. Pairs of values are in the order
/// of the record's key.
#[derive(Clone)]
pub(crate) struct Manifold {
    /// What outlives the tick. It starts with the last tick's forces, and the solver fills in the rest.
    pub record: ManifoldRecord,
    pub proxies: [ProxyId; 2],
    pub geometry: ContactPoints,
    /// How far the second shape had been moved, relative to the first, when `geometry` was taken. It is
    /// zero unless they are closing fast.
    pub sweep_offset: DVec3,
    pub curvatures: [Curvature; 2],
    pub material: Material,
    /// What belts add to the velocity of the second surface over the first.
    pub surface_velocity: DVec3,
    /// As [`ShapePair::squared_radii`] gives them.
    pub squared_radii: [f64; 2],
    /// Whether the two are seen along Z.
    pub is_planar: bool,
    pub size: f64,
}

/// A curved surface whose radius is more than this many sizes is taken as flat where it is touched.
const FLAT_RADIUS: f64 = 100.0;

/// A normal that leans along a ring by less than this sine is one that the true surface has.
pub(crate) const ACROSS_RING: f64 = 0.01;

/// How one shape carries the points of a manifold as it turns. Each has a *centre* that turns with the shape. The rest of the
/// way to the point keeps to the normal, while the surface rolls under it.
#[derive(Clone, Default)]
pub(crate) struct Curvature {
    /// By which its core is rounded.
    pub radius: f64,
    pub rim: Option<Box<Rim>>,
    /// The centre and the axis of the ring that it is a link of. The normal goes round that.
    pub ring: Option<Box<[DVec3; 2]>>,
    /// Whether it is a ball, or in 2D a disc.
    pub is_ball: bool,
    /// Whether the normal turns with it.
    pub is_flat: bool,
}

impl Curvature {
    #[inline(always)]
    fn new(shape: &PosedConvex, manifold: &Manifold, side: usize) -> Self {
        let flat = Self { is_flat: true, ..Self::default() };
        if !shape.convex.is_round() && shape.convex.radius == 0.0 {
            return flat;
        }
        let outline = manifold.is_planar.then(|| shape.rounded_outline()).flatten();
        let (radius, is_ball) = match outline {
            Some((half, radius)) => (radius.into(), half == Vec2::ZERO),
            None => (shape.convex.radius.into(), shape.convex.is_ball()),
        };
        let points = manifold.geometry.points.iter().map(|it| manifold.on_each_shape(it)[side]);
        let rim = outline.map_or_else(|| shape.rim(points, manifold.outward(side)), |_| None);
        let extent =
            rim.map_or(0.0, |it| it.furthest(manifold.outward(side)).length() * it.radii[0]);
        if radius + extent > FLAT_RADIUS * manifold.size {
            return flat;
        }
        Self { radius, rim: rim.map(Box::new), ring: None, is_ball, is_flat: false }
    }

    pub fn is_round(&self) -> bool {
        self.radius > 0.0 || self.rim.is_some()
    }

    /// From the centre of the point with this `index` to that point, where the surface faces `outward`.
    #[inline]
    pub fn offset(&self, index: usize, outward: DVec3) -> DVec3 {
        let rim = self.rim.as_ref().map(|rim| rim.furthest(outward) * rim.radii[index]);
        outward * self.radius + rim.unwrap_or_default()
    }
}

impl Manifold {
    /// The manifold of two `facets` of `pair`, in a tick of `dt`. It has no history yet.
    #[inline(always)]
    pub fn new(
        pair: &ShapePair,
        proxies: [ProxyId; 2],
        facets: FacetPair,
        sweep_offset: DVec3,
        dt: f64,
    ) -> Self {
        let ([a, b], FacetPair { shapes, facets, contact, .. }) = (pair.colliders, facets);
        let key = PairKey::new(a.piece, b.piece).with_facets(facets);
        let is_ball = shapes.map(|shape| shape.convex.is_ball());

        let mut manifold = Self {
            record: ManifoldRecord::new(key, [a.body.entity, b.body.entity]),
            proxies,
            geometry: contact,
            sweep_offset,
            curvatures: Default::default(),
            material: a.piece.material_at(b.piece, facets),
            surface_velocity: b.belt_velocity() - a.belt_velocity(),
            squared_radii: pair.squared_radii(is_ball),
            is_planar: pair.is_planar(),
            size: pair.size,
        };
        manifold.curvatures =
            [Curvature::new(&shapes[0], &manifold, 0), Curvature::new(&shapes[1], &manifold, 1)];
        let mut larger = 1 - manifold.smaller_side();
        // A round shape carries the point over a flat face, however small that is.
        if manifold.curvatures[larger].is_round()
            && pair.colliders[larger].body.activity.can_be_pushed()
            && shapes[1 - larger].has_face(manifold.outward(1 - larger))
        {
            (manifold.squared_radii[larger], larger) = (0.0, 1 - larger);
        }
        if facets[larger] > 0
            && let Geometry::Ring { rim, .. } = &pair.colliders[larger].piece.geometry
        {
            manifold.curve_round(pair.colliders[larger].pose(rim), larger);
        }
        manifold.start_record(pair, dt);
        manifold
    }

    /// Has the normal go round the ring that is on one `side`, if the other shape is square to it. The ring has this `rim`.
    fn curve_round(&mut self, rim: PosedConvex, side: usize) {
        let (axis, normal) = (rim.rotation * DVec3::Y, self.outward(side));
        let is_square = |(index, point): (usize, &ContactPoint)| {
            let center = self.on_each_shape(point)[1 - side]
                - self.curvatures[1 - side].offset(index, -normal);
            let (along, radius) = axis.cross(center - rim.center).normalize_and_length();
            along.dot(normal).abs() < ACROSS_RING
                && (0.5..FLAT_RADIUS).contains(&(radius / self.size))
        };
        if self.geometry.points.iter().enumerate().all(is_square) {
            self.curvatures[side] =
                Curvature { ring: Some(Box::new([rim.center, axis])), ..Curvature::default() };
        }
    }

    /// Fills in what is known of the record before the solver has run.
    #[inline(always)]
    fn start_record(&mut self, pair: &ShapePair, dt: f64) {
        let ([a, b], contact, separation) = (pair.colliders, &self.geometry, self.separation());
        let closing = -pair.travel.dot(contact.normal);
        let meets_in_tick = separation < closing;
        let until_touch =
            if separation > 0.0 && meets_in_tick { separation / closing * dt } else { 0.0 };
        let deep_enough = contact.separation() + LINEAR_SLOP * self.size;
        let (mut sum, mut count) = (DVec3::ZERO, 0.0);
        for point in contact.points.iter().filter(|point| point.separation <= deep_enough) {
            (sum, count) = (sum + point.position, count + 1.0);
        }
        let middle = sum * f64::recip(count);

        self.record.approach_speed = self.approach_speed(pair, dt) as f32;
        let record = &mut self.record;
        record.is_sensor = a.piece.is_sensor || b.piece.is_sensor;
        // A solid contact that is hit within the tick is marked by the solver, which a sensor never reaches.
        let passes_through = record.is_sensor && meets_in_tick && self.sweep_offset != DVec3::ZERO;
        record.is_touching = separation <= 0.0 || passes_through;
        record.point = middle + a.trajectory.velocity * until_touch;
        record.normal = contact.normal.as_vec3();
    }

    /// The speed at which the fastest of the points that arrive within `dt` will be closing as it does.
    #[inline(always)]
    fn approach_speed(&self, pair: &ShapePair, dt: f64) -> f64 {
        let ([a, b], normal) = (pair.colliders.map(|it| it.trajectory), self.geometry.normal);
        let pull = (a.acceleration - b.acceleration).dot(normal);
        // The closing speed is linear in the place of a point, and the same all along the normal.
        let (origin, swept) = (self.geometry.points[0].position, self.sweep_offset.dot(normal));
        let at_origin =
            (a.velocity_at(origin) - b.velocity_at(origin - self.sweep_offset)).dot(normal);
        let gradient = normal.cross(a.angular_velocity - b.angular_velocity);
        let mut most = 0.0;
        for point in &self.geometry.points {
            let speed = (at_origin + gradient.dot(point.position - origin)).max(0.0);
            let gap = (point.separation - swept).max(0.0);
            if gap <= (speed + pull * dt) * dt + LINEAR_SLOP * self.size {
                most = f64::max(most, speed * speed + 2.0 * pull * gap);
            }
        }
        most.sqrt()
    }

    /// Gives its record the points that touch, once the two bodies have made these `moves`. Each goes along with the smaller
    /// shape, over the surface of the larger.
    pub fn place_points(&mut self, moves: [&DAffine3; 2]) {
        // What has gone through a sensor keeps the place at which it went in.
        if self.record.is_sensor && self.sweep_offset != DVec3::ZERO {
            return;
        }
        let (normal, mut moved) =
            (self.geometry.normal, ArrayVec::<ContactPoint, MAX_POINTS>::new());
        for (index, point) in self.geometry.points.iter().enumerate() {
            let [mut first, mut second] = self.on_each_shape(point);
            let a = first - self.curvatures[0].offset(index, normal);
            let b = second - self.curvatures[1].offset(index, -normal);
            first = moves[0].transform_point3(a) + (first - a);
            second = moves[1].transform_point3(b) + (second - b);
            let separation = normal.dot(second - first);
            let position = if self.smaller_side() == 0 {
                first + normal * separation
            } else {
                second - normal * separation
            };
            moved.push(ContactPoint { position, separation, ..*point });
        }
        let least = moved.iter().fold(f64::INFINITY, |least, point| least.min(point.separation));
        let limit = least.max(0.0) + LINEAR_SLOP * self.size;
        moved.retain(|point| point.separation <= limit);
        let middle = moved.iter().map(|point| point.position).sum::<DVec3>() / moved.len() as f64;
        let mut points = [None; MAX_POINTS];
        for (slot, point) in points.iter_mut().zip(&moved) {
            *slot = Some(((point.position - middle).as_vec3(), -point.separation as f32));
        }
        if middle.is_finite() {
            (self.record.point, self.record.points) = (middle, points);
        }
    }

    /// Has the hooks of its two `colliders` edit it. Returns whether it is to be kept.
    pub fn apply_hooks(&mut self, colliders: [ColliderRef; 2]) -> bool {
        let Some(contact) = hooked_contact(colliders, &self.record) else { return true };
        let Self { material, surface_velocity, .. } = *self;
        let Some(edited) = contact.edit(Response { material, surface_velocity }) else {
            return false;
        };
        (self.material, self.surface_velocity) = (edited.material, edited.surface_velocity);
        true
    }

    /// Takes over the forces of the same contact on the last tick, for warm starting.
    #[inline]
    pub fn inherit(&mut self, old: &ManifoldRecord) {
        self.record.take_forces(old);
        // Once touching, a contact has to open a little to end, so that a resting one does not flicker.
        let is_still_near = self.separation() <= LINEAR_SLOP * self.size;
        self.record.is_touching |= old.is_touching && is_still_near && !self.record.is_sensor;
    }

    /// Whether one side is a ridge of a mesh.
    pub fn is_on_ridge(&self) -> bool {
        self.record.key.facets.iter().any(|facet| facet & ON_EDGE != 0)
    }

    /// The normal, out of one `side`.
    #[inline]
    pub fn outward(&self, side: usize) -> DVec3 {
        if side == 0 { self.geometry.normal } else { -self.geometry.normal }
    }

    /// The side, 0 or 1, that is the smaller. Its anchors name the points from one tick to the next.
    #[inline]
    pub fn smaller_side(&self) -> usize {
        smaller_side(self.squared_radii)
    }

    /// The least separation at the start of the tick.
    #[inline]
    pub fn separation(&self) -> f64 {
        self.geometry.separation() - self.sweep_offset.dot(self.geometry.normal)
    }

    /// Where `point` is on each shape at the start of the tick.
    #[inline]
    pub fn on_each_shape(&self, point: &ContactPoint) -> [DVec3; 2] {
        [
            point.position,
            point.position + self.geometry.normal * point.separation - self.sweep_offset,
        ]
    }
}
