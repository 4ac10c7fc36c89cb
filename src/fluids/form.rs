//! The surface of one part or one fluid, in its own frame.

use core::f64::consts::TAU;
use std::sync::LazyLock;

use bevy::math::{DAffine3, DVec2, DVec3};

use crate::{
    body::Flaw,
    mass::{Shape, sizes::Sizes},
    math::mass::{
        figure::{Figure, box_faces},
        moments::Moments,
        outline::Edge,
    },
};

/// The sides of what is revolved, and those of a quarter of an arc.
const SIDES: usize = 32;
const SIDES_PER_QUARTER: f64 = 8.0;

/// The directions of the corners of a polygon that has the area of a unit circle.
static CORNERS: LazyLock<[DVec2; SIDES + 1]> = LazyLock::new(|| {
    let step = TAU / SIDES as f64;
    core::array::from_fn(|corner| {
        let (sin, cos) = libm::sincos(step * (corner % SIDES) as f64);
        DVec2::new(cos, sin) * (step / libm::sin(step)).sqrt()
    })
});

/// The faces of a box with half sizes of one, wound outward.
static BOX: LazyLock<Vec<[DVec3; 3]>> = LazyLock::new(|| {
    let outward =
        |[a, b, c]: [DVec3; 3]| if a.dot(b.cross(c)) < 0.0 { [a, c, b] } else { [a, b, c] };
    box_faces(DVec3::ONE).map(outward).collect()
});

/// With its mirror images, it integrates any quadratic round a circle exactly, and |cos| too: its parts add up to 4/π.
const AZIMUTH: DVec2 = DVec2::new(0.944_378_225_428_824, 0.328_861_319_306_339);

/// Triangles are closed if their areas, as vectors, add up to less than this share of them all.
const CLOSED: f64 = 1e-3;

/// A volume under this share of the cube of the radius is that of a sheet.
const FLAT: f64 = 1e-9;

/// A small piece of a surface, at a point.
pub(super) struct Patch {
    pub point: DVec3,
    /// Along its normal, to either side.
    pub area: DVec3,
    /// Whether it curves both ways.
    pub is_domed: bool,
}

pub(crate) struct Form {
    figure: Figure,
    /// The radius, if it is a ball.
    pub ball: Option<f64>,
    /// Whether it is a flat shape of a 2D game. It then has depth, but only its sides meet the flow.
    pub is_planar: bool,
    /// Zero for a sheet.
    pub volume: f64,
    /// That which its triangles enclose. It is negative if they face inward.
    pub faceted_volume: f64,
    /// That of its volume, or of its area, and the distance to its furthest point.
    pub center: DVec3,
    pub radius: f64,
}

impl Form {
    /// A flat shape is swept by `planar_depth`, if there is one. It is `None` for what has no area.
    pub fn of(shape: &Shape, planar_depth: Option<f64>) -> Result<Option<Self>, Flaw> {
        let figure = match shape {
            Shape::MassProperties(_) => return Ok(None),
            Shape::TriangleMesh(mesh) => {
                let triangles = mesh.checked()?;
                Figure::Polyhedron(
                    triangles.indices.iter().map(|&it| triangles.corners(it)).collect(),
                )
            }
            _ => shape.figure(Sizes::Exact)?,
        };
        let (figure, is_planar) = match (figure, shape, planar_depth) {
            (Figure::Flat(edges, _), Shape::Flat { .. }, Some(depth)) => {
                (Figure::Prism(edges, depth / 2.0), true)
            }
            (Figure::Wire(edges), _, Some(depth)) => (Figure::Wall(edges, depth / 2.0), true),
            (Figure::Wire(_) | Figure::Path(_), ..) => return Ok(None),
            (figure, ..) => (figure, false),
        };
        let ball =
            if let Shape::Sphere(sphere) = shape { Some(sphere.radius.into()) } else { None };
        Ok(Self::new(figure).map(|form| Self { ball, is_planar, ..form }))
    }

    /// `None` if it has no area.
    pub fn new(figure: Figure) -> Option<Self> {
        let (volume, faceted_volume, radius) = (0.0, 0.0, 0.0);
        let mut form = Self {
            figure,
            ball: None,
            is_planar: false,
            volume,
            faceted_volume,
            center: DVec3::ZERO,
            radius,
        };
        // A profile says as much as all the triangles that it sweeps, but their volume is needed only to scale a share of it.
        if let Figure::Revolved(profile) = &form.figure {
            let solid = form.figure.distribution(false, &DAffine3::IDENTITY);
            for [a, b] in profile.iter().flat_map(|&edge| chords(edge)) {
                form.faceted_volume +=
                    TAU / 6.0 * (a.x * a.x + a.x * b.x + b.x * b.x) * (b.y - a.y);
                let reach =
                    |it: DVec2| DVec2::new(it.x * CORNERS[0].x, it.y - solid.center.y).length();
                form.radius = form.radius.max(reach(a)).max(reach(b));
            }
            (form.volume, form.center) = (solid.measure, solid.center);
        } else {
            form.measure_triangles();
        }
        if form.volume <= FLAT * form.radius * form.radius * form.radius {
            (form.volume, form.faceted_volume) = (0.0, 0.0);
        }
        (form.radius > 0.0).then_some(form)
    }

    fn measure_triangles(&mut self) {
        let (mut cones, mut skin, mut opening, mut origin) =
            (Moments::ZERO, Moments::ZERO, DVec3::ZERO, None);
        self.for_each_triangle(&mut |corners| {
            let origin = *origin.get_or_insert(corners[0]);
            let corners @ [a, b, c] = corners.map(|corner| corner - origin);
            cones.add_cone(corners);
            skin.add_triangle(corners);
            opening += (b - a).cross(c - a) / 2.0;
        });
        let has_inside = !matches!(self.figure, Figure::Flat(..) | Figure::Wall(..))
            && opening.length() <= CLOSED * skin.measure
            && cones.measure.abs() > FLAT * skin.measure * skin.measure.sqrt();
        self.center =
            if has_inside { cones } else { skin }.about(origin.unwrap_or_default()).center;
        if has_inside {
            self.faceted_volume = cones.measure;
            self.volume = match self.figure {
                Figure::Prism(..) => self.figure.distribution(false, &DAffine3::IDENTITY).measure,
                _ => cones.measure.abs(),
            };
        }
        let mut radius = 0.0_f64;
        self.for_each_triangle(&mut |corners| {
            corners.iter().for_each(|it| radius = radius.max(it.distance(self.center)))
        });
        self.radius = radius;
    }

    /// Whether it is the same when it is turned about Y.
    pub fn is_revolved(&self) -> bool {
        matches!(self.figure, Figure::Revolved(_))
    }

    /// The triangles are all wound one way. Those of a face with a hollow outline overlap, and cancel.
    pub fn for_each_triangle(&self, visit: &mut dyn FnMut([DVec3; 3])) {
        let mut quad = |[a, b, c, d]: [DVec3; 4]| {
            for triangle @ [a, b, c] in [[a, b, c], [a, c, d]] {
                if a != b && b != c && c != a {
                    visit(triangle);
                }
            }
        };
        match &self.figure {
            Figure::Cuboid(half) => {
                BOX.iter().for_each(|&[a, b, c]| visit([a * half, b * half, c * half]))
            }
            Figure::Polyhedron(faces) => faces.iter().for_each(|&[a, b, c]| quad([a, b, c, c])),
            Figure::Revolved(profile) => {
                let at = |point: DVec2, corner: DVec2| {
                    // A pole is one point. Slivers about it would face any way.
                    let x = if point.x.abs() > FLAT * self.radius { point.x } else { 0.0 };
                    DVec3::new(x * corner.x, point.y, x * corner.y)
                };
                for [a, b] in profile.iter().flat_map(|&edge| chords(edge)) {
                    for &[from, to] in CORNERS.array_windows() {
                        quad([at(a, from), at(b, from), at(b, to), at(a, to)]);
                    }
                }
            }
            Figure::Flat(edges, place) => {
                let (at, hub) = (|it: DVec2| place.transform_point3(it.extend(0.0)), hub(edges));
                edges
                    .iter()
                    .flat_map(|&edge| chords(edge))
                    .for_each(|[a, b]| quad([hub, a, b, b].map(at)));
            }
            Figure::Prism(edges, half) | Figure::Wall(edges, half) => {
                let (front, back, hub) =
                    (|it: DVec2| it.extend(*half), |it: DVec2| it.extend(-half), hub(edges));
                for [a, b] in edges.iter().flat_map(|&edge| chords(edge)) {
                    quad([back(a), back(b), front(b), front(a)]);
                    if matches!(self.figure, Figure::Prism(..)) {
                        quad([hub, a, b, b].map(front));
                        quad([hub, b, a, a].map(back));
                    }
                }
            }
            Figure::Wire(_) | Figure::Path(_) => {}
        }
    }

    /// The sides of its triangles, but those between two that lie in one plane.
    #[cfg(feature = "gizmos")]
    pub fn creases(&self) -> Vec<[DVec3; 2]> {
        let mut sides = bevy::platform::collections::HashMap::new();
        self.for_each_triangle(&mut |[a, b, c]| {
            let normal = (b - a).cross(c - a).normalize_or_zero();
            for side in [[a, b], [b, c], [c, a]] {
                let mut key =
                    side.map(|end| (end / (self.radius * CLOSED)).round().as_i64vec3().to_array());
                key.sort_unstable();
                if sides
                    .insert(key, (side, normal))
                    .is_some_and(|(_, other)| other.abs_diff_eq(normal, CLOSED))
                {
                    sides.remove(&key);
                }
            }
        });
        sides.into_values().map(|(side, _)| side).collect()
    }

    /// The patches integrate any quadratic over the surface. Each has a weight, which is negative where faces cancel, and counts both sides of a sheet.
    pub(super) fn for_each_patch(&self, visit: &mut dyn FnMut(Patch, f64)) {
        if let Figure::Revolved(profile) = &self.figure {
            let (x, z) = (AZIMUTH.x, AZIMUTH.y);
            let azimuths = [[x, z], [z, x], [-z, x], [-x, z], [-x, -z], [-z, -x], [z, -x], [x, -z]];
            for edge in profile {
                let is_domed = matches!(edge, Edge::Arc { .. });
                edge.integrate(None, |at, step| {
                    for [x, z] in azimuths {
                        let area = DVec3::new(step.y * x, -step.x, step.y * z) * (at.x * TAU / 8.0);
                        visit(
                            Patch { point: DVec3::new(at.x * x, at.y, at.x * z), area, is_domed },
                            1.0,
                        );
                    }
                });
            }
            return;
        }
        let sides =
            if self.volume > 0.0 || matches!(self.figure, Figure::Cuboid(_) | Figure::Prism(..)) {
                1.0
            } else {
                2.0
            };
        self.for_each_triangle(&mut |[a, b, c]| {
            let area = (b - a).cross(c - a) / 6.0;
            let is_cap = matches!(self.figure, Figure::Prism(..)) && a.z == b.z && b.z == c.z;
            let sign = match &self.figure {
                _ if is_cap && self.is_planar => return,
                _ if is_cap => (area.z * a.z).signum(),
                Figure::Flat(_, place) => {
                    area.dot(place.matrix3.x_axis.cross(place.matrix3.y_axis)).signum()
                }
                _ => 1.0,
            };
            for point in [a.midpoint(b), b.midpoint(c), c.midpoint(a)] {
                visit(Patch { point, area, is_domed: false }, sides * sign);
            }
        });
    }
}

/// A point for the triangles of a flat face to fan out from.
fn hub(edges: &[Edge]) -> DVec2 {
    edges.iter().map(|edge| edge.at(0.0).0 + edge.at(0.5).0).sum::<DVec2>()
        / (2 * edges.len().max(1)) as f64
}

/// The straight lines that stand for an `edge`. Their corners are a little outside an arc, so that they keep its area.
fn chords(edge: Edge) -> impl Iterator<Item = [DVec2; 2]> {
    let pieces = edge.pieces(SIDES_PER_QUARTER);
    let corner = move |index: u32| {
        let point = edge.at(f64::from(index) / f64::from(pieces)).0;
        match edge {
            Edge::Arc { center, angles: [from, to], .. }
                if from != to && (edge.is_loop() || !index.is_multiple_of(pieces)) =>
            {
                let step = (to - from) / f64::from(pieces);
                center + (point - center) * (step / libm::sin(step)).sqrt()
            }
            _ => point,
        }
    };
    (1..=pieces).scan(corner(0), move |last, index| {
        let next = corner(index);
        Some([core::mem::replace(last, next), next])
    })
}
