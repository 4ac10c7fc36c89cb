//! How far apart bodies are, from their poses alone.
//!
//! Two convex lumps with distance functions f and g are apart by twice the least value of max(f, g), and
//! overlap if that is negative. It is a convex function, so the ellipsoid method finds its minimum. Nothing
//! here is like the separating axes, GJK or clipping that engines use.

use bevy::math::{DAffine3, DMat3, DVec3};

use super::{
    form::{Form, Lump},
    scene::Body,
};

/// Each cut leaves 0.84 of the volume, so this many are ample for any precision that is asked for.
const MAX_CUTS: usize = 400;

/// A body's shape, in its own frame.
pub struct Solid {
    parts: Vec<PlacedPart>,
    lumps: Vec<PlacedLump>,
    /// No point is further than this from the body's origin.
    pub radius: f64,
    /// That of its thinnest part. A part's size is its thickness, but at least a twentieth of its length, and
    /// infinite if it is static.
    pub size: f64,
}

struct PlacedPart {
    form: Form,
    to_body: DAffine3,
    size: f64,
}

struct PlacedLump {
    lump: Lump,
    /// That of its part.
    size: f64,
    from_body: DAffine3,
    /// Of a ball that holds it, in the body's frame.
    center: DVec3,
    radius: f64,
}

impl PlacedPart {
    fn lowest(&self, pose: &DAffine3) -> f64 {
        let to_world = *pose * self.to_body;
        to_world.translation.y - self.form.reach(to_world.matrix3.transpose() * DVec3::NEG_Y)
    }
}

impl Solid {
    pub fn new(body: &Body, is_planar: bool) -> Self {
        let mut solid =
            Self { parts: Vec::new(), lumps: Vec::new(), radius: 0.0, size: f64::INFINITY };
        for part in &body.parts {
            let to_body = DAffine3::from_rotation_translation(
                part.rotation.as_dquat().normalize(),
                part.offset.as_dvec3(),
            );
            let extents = part.form.extents();
            let extents = if is_planar { extents.with_z(extents.x) } else { extents };
            let thickness = extents.min_element().max(0.05 * extents.max_element());
            let size = if body.is_static { f64::INFINITY } else { thickness };
            solid.size = solid.size.min(size);
            solid.radius = solid.radius.max(to_body.translation.length() + part.form.radius());
            for lump in part.form.lumps() {
                let (center, radius) = match lump {
                    Lump::Rod { ends: [a, b], radius } => {
                        (a.midpoint(b), a.distance(b) / 2.0 + radius)
                    }
                    _ => (DVec3::ZERO, part.form.radius()),
                };
                let (center, from_body) = (to_body.transform_point3(center), to_body.inverse());
                solid.lumps.push(PlacedLump { lump, size, from_body, center, radius });
            }
            solid.parts.push(PlacedPart { form: part.form.clone(), to_body, size });
        }
        solid
    }

    /// The y of its lowest point.
    pub fn lowest(&self, pose: &DAffine3) -> f64 {
        self.parts.iter().map(|part| part.lowest(pose)).fold(f64::INFINITY, f64::min)
    }

    /// The least height of a part over y = 0, in sizes of that part.
    pub fn height(&self, pose: &DAffine3) -> f64 {
        self.parts.iter().map(|part| part.lowest(pose) / part.size).fold(f64::INFINITY, f64::min)
    }

    /// The least gap between two parts, or minus the depth of their overlap, in sizes of the thinner. It is never
    /// too far from zero by more than `precision`. Past `far`, it is only some gap that they have at least.
    pub fn separation(
        [a, b]: [&Self; 2],
        [pose_a, pose_b]: [&DAffine3; 2],
        far: f64,
        precision: f64,
    ) -> f64 {
        let largest = |solid: &Self| solid.parts.iter().map(|part| part.size).fold(0.0, f64::max);
        let between_balls = pose_a.translation.distance(pose_b.translation) - a.radius - b.radius;
        let between_balls = between_balls / largest(a).min(largest(b));
        if between_balls > far {
            return between_balls;
        }
        let b_to_a = pose_a.inverse() * *pose_b;
        let a_to_b = b_to_a.inverse();
        let mut candidates = Vec::new();
        for second in &b.lumps {
            let center = b_to_a.transform_point3(second.center);
            for first in &a.lumps {
                let at_least = (first.center.distance(center) - first.radius)
                    .max(first.lump.distance(first.from_body.transform_point3(center)))
                    - second.radius;
                candidates.push((at_least / first.size.min(second.size), first, second, center));
            }
        }
        candidates.sort_by(|one, other| one.0.total_cmp(&other.0));

        let mut least = f64::INFINITY;
        for (at_least, first, second, center) in candidates {
            if at_least > far.min(least) {
                return least.min(at_least);
            }
            let to_second = second.from_body * a_to_b;
            let larger_distance = |point: DVec3| {
                let from_first = first.lump.distance(first.from_body.transform_point3(point));
                from_first.max(second.lump.distance(to_second.transform_point3(point)))
            };
            let around = first.center.distance(center) + first.radius.max(second.radius);
            let size = first.size.min(second.size);
            least = least
                .min(2.0 * minimum(larger_distance, center, around, precision * size / 2.0) / size);
        }
        least
    }
}

/// The least value of a convex `function` within `radius` of `center`, by the ellipsoid method.
fn minimum(function: impl Fn(DVec3) -> f64, mut center: DVec3, radius: f64, precision: f64) -> f64 {
    let (mut shape, mut least) = (DMat3::IDENTITY * (radius * radius), f64::INFINITY);
    let nudge = precision * 1e-4;
    // Off any plane of symmetry, where the slopes would be those of a crease.
    center += DVec3::new(0.31, 0.17, 0.23) * precision;
    for _ in 0..MAX_CUTS {
        let value = function(center);
        let slope =
            DVec3::from(DVec3::AXES.map(|axis| (function(center + axis * nudge) - value) / nudge));
        least = least.min(value);
        // Nothing that is left is lower than the value here by more than this.
        let could_fall = slope.dot(shape * slope).sqrt();
        if could_fall.is_nan() || value - could_fall >= least - precision {
            break;
        }
        let step = shape * slope / could_fall;
        center -= step / 4.0;
        let cut = DMat3::from_cols(step * step.x, step * step.y, step * step.z);
        shape = (shape - cut * 0.5) * (9.0 / 8.0);
    }
    least
}
