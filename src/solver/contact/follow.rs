//! Following a manifold's features to where its bodies have got to.
//!
//! A drift is straight in the bodies' velocities, but not in the motion of a point of contact: a corner goes round, and the lowest
//! point of a rim moves on. Stopping each point as a drift begins would lose energy in every one. So each is aimed to be still in the
//! middle of the drift: it starts at minus its *bend*, and ends at plus that. The impulse between two drifts then acts on a mean
//! speed of zero, and does no work. It is the nonholonomic integrator of Ferraro, Iglesias and Martín de Diego (2008).

use super::group::{Constraint, Features, Outline, Side, effective_mass, is_set};
use crate::{
    math::simd::{
        real::{Mask, Real},
        vector::{Basis, Quaternion, Symmetric, Vector},
    },
    shape::tolerances::MAX_POINTS,
    solver::lanes::Spatial,
};

/// A rim whose tilt has a lower square than this is level, and has no lowest point.
const LEVEL_RIM: f32 = 1e-5;

/// An axle whose part across the normal has a lower square than this gives no tangent.
const LEAST_TANGENT: f32 = 1e-6;

/// A body that turns by more radians than this in a substep has no bend, which is only the first term of a series.
const MAX_BENT_TURN: f32 = 0.6;

/// The separation of a point that a manifold lacks.
const FAR: f32 = 1e20;

/// A body's [`Pose`](crate::solver::rows::Pose).
#[derive(Clone, Copy)]
pub(crate) struct Placed<R> {
    pub position: Vector<R>,
    pub rotation: Quaternion<R>,
    pub inverse_tensor: Symmetric<R>,
    pub driven_spin: Vector<R>,
    pub base_velocity: Vector<R>,
}

/// What some lane of a group needs. Each leaves the other lanes as they would be without it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub points: usize,
    pub rims: [bool; 2],
    pub orbits: bool,
    pub resistance: bool,
    pub tires: bool,
    pub turns: usize,
}

impl Needs {
    pub fn with(self, other: Self) -> Self {
        Self {
            points: self.points.max(other.points),
            rims: [self.rims[0] | other.rims[0], self.rims[1] | other.rims[1]],
            orbits: self.orbits | other.orbits,
            resistance: self.resistance | other.resistance,
            tires: self.tires | other.tires,
            turns: self.turns.max(other.turns),
        }
    }
}

/// The furthest point along a direction of a rim whose radius is one.
#[derive(Clone, Copy)]
struct RimPoint<R> {
    offset: Vector<R>,
    height: R,
    per_height: R,
}

impl<R: Real> Outline<R> {
    /// S·`vector`, with its body at `rotation`.
    #[cfg_attr(inline_lanes, inline(always))]
    fn stretch(&self, rotation: Quaternion<R>, vector: Vector<R>) -> Vector<R> {
        let stretched = self.rim.times(vector + rotation.conjugate().change_of(vector));
        stretched + rotation.change_of(stretched)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn rim_point(&self, rotation: Quaternion<R>, direction: Vector<R>) -> RimPoint<R> {
        let (stretched, zero) = (self.stretch(rotation, direction), self.radius.constant(0.0));
        let least = self.rim.diagonal.element_sum() * zero.constant(LEVEL_RIM);
        let square = stretched.dot(direction);
        let per_height = effective_mass(square.max(least).sqrt(), zero);
        RimPoint { offset: stretched * per_height, height: square.max(zero).sqrt(), per_height }
    }
}

/// What the bends need of the features, beside the linearisation.
pub(crate) struct Followed<R> {
    /// From the second pivot to each centre, and to each point.
    centers: [Vector<R>; MAX_POINTS],
    levers: [Vector<R>; MAX_POINTS],
    first_center: Vector<R>,
    rim: RimPoint<R>,
    orbit: Orbit<R>,
}

/// How the normal goes round a ball or a ring.
#[derive(Clone, Copy)]
struct Orbit<R> {
    axis: Vector<R>,
    outward: Vector<R>,
    /// How far the normal moves for each metre round. It is zero if the normal is held.
    curvature: R,
}

impl<R: Real<Scalar = f32>> Constraint<R> {
    /// Linearises `features` at the poses of their bodies. It gives the same bits for as long as those stay the same.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn follow(
        &mut self,
        features: &Features<R>,
        [a, b]: &[Placed<R>; 2],
        needs: Needs,
    ) -> Followed<R> {
        let ([first, second], zero) = (&features.outlines, features.depth.constant(0.0));
        let (none, count) = (Vector::splat(zero), needs.points.min(MAX_POINTS));
        let flatten = Vector::new(zero.constant(1.0), zero.constant(1.0), features.depth);
        let (mut centers, mut gaps) = ([[none; MAX_POINTS]; 2], [none; MAX_POINTS]);
        for point in 0..count {
            let [own, other] = [first.centers[point], second.centers[point]];
            let changes = [a.rotation.change_of(own), b.rotation.change_of(other)];
            (centers[0][point], centers[1][point]) = (own + changes[0], other + changes[1]);
            gaps[point] =
                features.gaps[point] + ((b.position - a.position) + (changes[1] - changes[0]));
        }

        let radius = first.radius + second.radius;
        let mut normal = features.normal + a.rotation.change_of(features.normal) * features.is_flat;
        let mut orbit = Orbit { axis: none, outward: none, curvature: zero };
        if needs.orbits {
            orbit.axis = features.axis + a.rotation.change_of(features.axis);
            let between = (gaps[0] - orbit.axis * orbit.axis.dot(gaps[0])).mul_elements(flatten);
            let distance = between.dot(between).sqrt();
            let is_near = zero.less(distance) & distance.less(features.reach);
            let per_distance = R::select(is_near, distance.recip(), zero);
            (orbit.outward, orbit.curvature) =
                (between * per_distance, features.radial_share * per_distance);
            let along_axis = orbit.axis * features.axis.dot(features.normal);
            normal =
                Vector::select(is_near, orbit.outward * features.radial_share + along_axis, normal);
        }
        normal = normalized(normal.mul_elements(flatten));
        let tangent = features.tangent
            + Vector::select(
                is_set(self.law.is_wheel),
                b.rotation.change_of(features.tangent),
                a.rotation.change_of(features.tangent) * features.is_flat,
            );
        self.linear.frame = frame_about(normal, tangent);

        let mut rims = [RimPoint { offset: none, height: zero, per_height: zero }; 2];
        if needs.rims[0] {
            rims[0] = first.rim_point(a.rotation, normal);
        }
        if needs.rims[1] {
            rims[1] = second.rim_point(b.rotation, -normal);
        }
        let (mut levers, mut origins, mut least) = ([none; MAX_POINTS], [none; 2], zero);
        for point in 0..count {
            let separation = normal.dot(gaps[point])
                - radius
                - (first.rim_radii[point] * rims[0].height
                    + second.rim_radii[point] * rims[1].height);
            let separation =
                R::select(is_set(features.is_used[point]), separation, zero.constant(FAR));
            let offset = rims[1].offset * second.rim_radii[point] - normal * second.radius;
            levers[point] = (centers[1][point] + offset).mul_elements(flatten);
            let from_first = (centers[0][point] + gaps[point] + offset).mul_elements(flatten);
            let is_deepest = if point == 0 { zero.is_zero() } else { separation.less(least) };
            least = R::select(is_deepest, separation, least);
            origins[0] = Vector::select(is_deepest, from_first, origins[0]);
            origins[1] = Vector::select(is_deepest, levers[point], origins[1]);
            self.linear.separations[point] = separation;
        }
        let old_arms = self.linear.arms[0];
        for point in 0..count {
            let offset = (levers[point] - origins[1]) * features.is_used[point];
            self.linear.arms[point] =
                [offset.dot(self.linear.frame.z), -offset.dot(self.linear.frame.y)];
        }
        // The origin may now be at another point.
        for axis in 0..2 {
            self.impulses.center[axis] =
                self.impulses.center[axis] + (self.linear.arms[0][axis] - old_arms[axis]);
        }
        self.linear.sides = [
            Side { lever: origins[0], inverse_tensor: a.inverse_tensor },
            Side { lever: origins[1], inverse_tensor: b.inverse_tensor },
        ];
        let belt = self.law.belt - normal * normal.dot(self.law.belt);
        self.linear.driven = self.linear.parts_of(
            b.driven_spin.cross(origins[1]) - a.driven_spin.cross(origins[0])
                + belt
                + (b.base_velocity - a.base_velocity),
            b.driven_spin - a.driven_spin,
        );
        self.find_responses(&features.is_used, count);
        Followed { centers: centers[1], levers, first_center: centers[0][0], rim: rims[1], orbit }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn find_responses(&mut self, is_used: &[R; MAX_POINTS], count: usize) {
        let (linear, [first, second]) = (&mut self.linear, &self.law.inverse_masses);
        let (Basis { x: n, y: t, z: u }, [a, b]) = (linear.frame, linear.sides);
        // For a unit impulse along each axis, and then about each: the relative velocity at the origin, and the relative spin.
        let mut along = [linear.driven; 3];
        for (response, axis) in along.iter_mut().zip([n, t, u]) {
            let spins = [
                a.inverse_tensor.times(a.lever.cross(axis)),
                b.inverse_tensor.times(b.lever.cross(axis)),
            ];
            let at_origin = axis.mul_elements(*first + *second)
                + (spins[0].cross(a.lever) + spins[1].cross(b.lever));
            *response = linear.parts_of(at_origin, spins[0] + spins[1]);
        }
        let turning = Symmetric {
            diagonal: a.inverse_tensor.diagonal + b.inverse_tensor.diagonal,
            off_diagonal: a.inverse_tensor.off_diagonal + b.inverse_tensor.off_diagonal,
        };
        let ([along_n, along_t, along_u], about_t, about_u) = (
            along,
            linear.frame.to_local(turning.times(t)),
            linear.frame.to_local(turning.times(u)),
        );
        linear.pressing_response = Symmetric {
            diagonal: Vector::new(along_n.pressing.x, about_t.y, about_u.z),
            off_diagonal: Vector::new(along_n.pressing.y, about_t.z, along_n.pressing.z),
        };
        linear.sliding_response = Symmetric {
            diagonal: Vector::new(along_t.sliding.x, along_u.sliding.y, n.dot(turning.times(n))),
            off_diagonal: Vector::new(along_t.sliding.y, along_u.sliding.z, along_t.sliding.z),
        };
        linear.cross_response = Basis {
            x: along_n.sliding,
            y: Vector::new(along_t.pressing.y, along_u.pressing.y, about_t.x),
            z: Vector::new(along_t.pressing.z, along_u.pressing.z, about_u.x),
        };
        for point in 0..count {
            let response = linear.pressing_response.times(linear.pressing(point, is_used[point]));
            for other in 0..=point {
                linear.couplings[point][other] = linear.at_point(other, response);
            }
            linear.masses[point] =
                effective_mass(linear.couplings[point][point], self.law.least_response);
        }
    }

    /// Sets the bends of the lanes that are `wanted`, for bodies with these `velocities` and substeps of `h`. The
    /// velocities lack a share of its impulses, which is their `lag`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn find_bends(
        &mut self,
        features: &Features<R>,
        (followed, placed @ [first, second]): (&Followed<R>, &[Placed<R>; 2]),
        [a, b]: &[Spatial<R>; 2],
        (wanted, needs): (R::Mask, Needs),
        [h, lag]: [R; 2],
    ) {
        // What rolls alone has no other torque, so its momentum in the coming drift is known.
        let [_, push] = self.pushes(self.impulse(needs.points.min(MAX_POINTS)));
        let lag = R::select(self.law.compliance.is_zero(), lag, lag.constant(0.0));
        let momenta = [a.angular, b.angular + push.angular * lag];
        let (linear, zero) = (&mut self.linear, h.constant(0.0));
        let (normal, outline) = (linear.frame.x, &features.outlines[1]);
        let (mut spins, mut wobbles) = ([normal; 2], [normal; 2]);
        for side in 0..2 {
            let (tensor, momentum) = (&placed[side].inverse_tensor, momenta[side]);
            spins[side] = tensor.times(momentum) + placed[side].driven_spin;
            wobbles[side] = tensor.times(momentum.cross(spins[side]));
        }
        let (velocity, spin, wobble) = (
            second.base_velocity - first.base_velocity + (b.linear - a.linear),
            spins[1] - spins[0],
            wobbles[1] - wobbles[0],
        );
        let [first_lever, second_lever] = [linear.sides[0].lever, linear.sides[1].lever];

        let mut normal_rate = spins[0].cross(normal) * features.is_flat;
        if needs.orbits {
            let passing = velocity + spins[1].cross(followed.centers[0])
                - spins[0].cross(followed.first_center);
            let Orbit { axis, outward, curvature } = followed.orbit;
            let round = passing - outward * outward.dot(passing) - axis * axis.dot(passing);
            normal_rate = normal_rate + round * curvature;
        }
        let mut rim_rate = Vector::splat(zero);
        if needs.rims[1] {
            let (rim, leaning) = (followed.rim, spins[1].cross(normal) - normal_rate);
            let along_rim =
                outline.stretch(second.rotation, leaning) - rim.offset * rim.offset.dot(leaning);
            rim_rate = spins[1].cross(rim.offset) + along_rim * rim.per_height;
        }

        let fastest = spins[0].dot(spins[0]).max(spins[1].dot(spins[1])) * (h * h);
        let is_resolved = fastest.less(h.constant(MAX_BENT_TURN * MAX_BENT_TURN));
        let half = R::select(is_resolved, h * h.constant(0.5), zero);
        let slip = velocity + spins[1].cross(second_lever) - spins[0].cross(first_lever);
        let shared = velocity.cross(spins[0]) + wobbles[0].cross(second_lever - first_lever);
        let (mut pressed, mut load) = (Vector::splat(zero), zero);
        for point in 0..needs.points.min(MAX_POINTS) {
            let lever_rate = spins[1].cross(followed.centers[point])
                + rim_rate * outline.rim_radii[point]
                - normal_rate * outline.radius;
            let rate = shared + wobble.cross(followed.levers[point]) + spin.cross(lever_rate);
            let bend = (normal.dot(rate) + slip.dot(normal_rate)) * half;
            linear.bends[point] = R::select(wanted, bend, linear.bends[point]);
            let impulse = self.impulses.normal[point];
            (pressed, load) = (pressed + rate * impulse, load + impulse);
        }
        let per_load = effective_mass(load, zero.constant(f32::MIN_POSITIVE));
        let slip_rate = Vector::new(
            pressed.dot(linear.frame.y) * per_load,
            pressed.dot(linear.frame.z) * per_load,
            normal.dot(wobble) + spin.dot(normal_rate),
        );
        linear.slip_bend =
            Vector::select(wanted, slip_rate * (half * self.law.grips), linear.slip_bend);
    }
}

#[cfg_attr(inline_lanes, inline(always))]
fn normalized<R: Real>(vector: Vector<R>) -> Vector<R> {
    vector * effective_mass(vector.dot(vector).sqrt(), vector.x.constant(0.0))
}

/// `normal` and two tangents, right-handed. The first is the nearest to `tangent`.
#[cfg_attr(inline_lanes, inline(always))]
fn frame_about<R: Real>(normal: Vector<R>, tangent: Vector<R>) -> Basis<R> {
    let mut across = tangent - normal * normal.dot(tangent);
    let is_lost = across.dot(across).less(normal.x.constant(LEAST_TANGENT));
    if is_lost.any() {
        across = Vector::select(is_lost, any_tangent(normal), across);
    }
    let tangent = normalized(across);
    Basis { x: normal, y: tangent, z: normal.cross(tangent) }
}

/// A direction across `normal`, of about unit length. For a normal in the XY plane, it is in that plane or along Z.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn any_tangent<R: Real>(Vector { x, y, z }: Vector<R>) -> Vector<R> {
    let zero = x.constant(0.0);
    Vector::select(
        x.constant(0.5).less(x.abs()),
        Vector::new(y, -x, zero),
        Vector::new(zero, z, -y),
    )
}
