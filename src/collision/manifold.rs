//! Where two convex shapes touch in this tick.

use arrayvec::ArrayVec;
use bevy::math::{DAffine3, DVec3};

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
        posed::SurfaceAnchor,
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
    /// `None` if neither shape is round.
    pub curvature: Option<Box<Curvature>>,
    pub material: Material,
    /// What belts add to the velocity of the second surface over the first.
    pub surface_velocity: DVec3,
    /// As [`ShapePair::squared_radii`] gives them.
    pub squared_radii: [f64; 2],
    pub is_ball: [bool; 2],
    pub is_oval: [bool; 2],
    /// Whether the two are seen along Z.
    pub is_planar: bool,
    pub size: f64,
}

/// How round shapes carry the points of a manifold as they turn.
#[derive(Clone)]
pub(crate) struct Curvature {
    /// For each point.
    pub anchors: [[SurfaceAnchor; 2]; MAX_POINTS],
    /// The Y axis of each shape, which is a wheel's axle.
    pub axes: [DVec3; 2],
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
            curvature: None,
            material: a.piece.material_at(b.piece, facets),
            surface_velocity: b.belt_velocity() - a.belt_velocity(),
            squared_radii: pair.squared_radii(is_ball),
            is_ball,
            is_oval: shapes.map(|shape| shape.convex.is_oval()),
            is_planar: pair.is_planar(),
            size: pair.size,
        };
        if shapes.iter().any(|shape| shape.convex.is_round()) {
            let (normal, mut anchors) =
                (manifold.geometry.normal, [[SurfaceAnchor::default(); 2]; _]);
            for (anchors, point) in anchors.iter_mut().zip(&manifold.geometry.points) {
                let [first, second] = manifold.on_each_shape(point);
                *anchors = [shapes[0].anchor(first, normal), shapes[1].anchor(second, -normal)];
            }
            manifold.curvature = Some(Box::new(Curvature {
                anchors,
                axes: shapes.map(|shape| shape.rotation * DVec3::Y),
            }));
        }
        manifold.start_record(pair, dt);
        manifold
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
        record.point = (middle + a.trajectory.velocity * until_touch).as_vec3();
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
            let [a, b] = match &self.curvature {
                Some(it) => [it.anchors[index][0].center, it.anchors[index][1].center],
                None => [first, second],
            };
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
        let (mut points, mut sum, mut count) = ([None; MAX_POINTS], DVec3::ZERO, 0);
        for point in moved.iter().filter(|point| point.separation <= limit) {
            points[count] = Some((point.position.as_vec3(), -point.separation as f32));
            (sum, count) = (sum + point.position, count + 1);
        }
        let middle = (sum / count as f64).as_vec3();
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

    /// Whether a point runs round an oval or a rim as its body rocks, so that a straight drift sinks in.
    pub fn is_rocking(&self) -> bool {
        let mut anchors = self.curvature.iter().flat_map(|it| it.anchors.as_flattened());
        self.is_oval != [false; 2] || anchors.any(|anchor| anchor.wheel_radius > 0.0)
    }

    /// Takes the shape on `side` to keep its tilt, so that its points stay where they are on it.
    pub fn stop_rocking(&mut self, side: usize) {
        self.is_oval[side] = false;
        let anchors = self.curvature.iter_mut().flat_map(|it| &mut it.anchors);
        anchors.for_each(|anchors| anchors[side].wheel_radius = 0.0);
    }

    /// The side, 0 or 1, that is the smaller. Its anchors name the points from one tick to the next.
    #[inline]
    pub fn smaller_side(&self) -> usize {
        smaller_side(self.squared_radii)
    }

    /// The share of the gap between the two surfaces that the first body's anchor is stretched across.
    pub fn first_share(&self) -> f64 {
        self.squared_radii[0] / (self.squared_radii[0] + self.squared_radii[1])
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
