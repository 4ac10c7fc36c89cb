//! The shapes that the judge draws, with geometry of its own.
//!
//! A 2D shape is the section of one of these at z = 0.

use bevy::{
    math::{DVec2, DVec3},
    prelude::*,
};

/// The straight pieces that a ring is measured as. They stray from it by 0.06% of its radius.
const RING_PIECES: usize = 64;

#[derive(Clone, Debug)]
pub enum Form {
    Ball {
        radius: f32,
    },
    Cuboid {
        half_size: Vec3,
    },
    /// This and the next two are along Y.
    Capsule {
        radius: f32,
        half_length: f32,
    },
    Cylinder {
        radius: f32,
        half_height: f32,
    },
    Cone {
        radius: f32,
        half_height: f32,
    },
    Ellipsoid {
        half_size: Vec3,
    },
    /// A torus about Z.
    Ring {
        major: f32,
        minor: f32,
    },
    /// Anticlockwise from outside, around the origin.
    Hull {
        triangles: Vec<[Vec3; 3]>,
    },
    /// Convex, anticlockwise and around the origin. It is endless along Z.
    Polygon {
        corners: Vec<Vec2>,
    },
}

/// A convex part of a [`Form`].
#[derive(Clone)]
pub enum Lump {
    Rod {
        ends: [DVec3; 2],
        radius: f64,
    },
    Cuboid(DVec3),
    Cylinder(DVec2),
    Ellipsoid(DVec3),
    /// The outward normal and the level of each face.
    Planes(Vec<(DVec3, f64)>),
    Cone(DVec2),
}

impl Form {
    /// The hull of `points`, no four of which may lie in a plane, moved so that the origin is inside.
    pub fn hull(points: &[Vec3]) -> Self {
        let middle = points.iter().sum::<Vec3>() / points.len() as f32;
        let points: Vec<_> = points.iter().map(|point| point - middle).collect();
        let mut triangles = Vec::new();
        for (i, &a) in points.iter().enumerate() {
            for (j, &b) in points[..i].iter().enumerate() {
                for &c in &points[..j] {
                    for face in [[a, b, c], [a, c, b]] {
                        let (normal, level) = plane_of(face);
                        let is_behind =
                            |it: &Vec3| face.contains(it) || normal.dot(it.as_dvec3()) < level;
                        triangles.extend(points.iter().all(is_behind).then_some(face));
                    }
                }
            }
        }
        Self::Hull { triangles }
    }

    /// How far it reaches along a unit `direction`.
    pub fn reach(&self, direction: DVec3) -> f64 {
        let (along, across) = (direction.y, direction.xz().length());
        match *self {
            Self::Ball { radius } => radius.into(),
            Self::Cuboid { half_size } => half_size.as_dvec3().dot(direction.abs()),
            Self::Capsule { radius, half_length } => {
                f64::from(radius) + f64::from(half_length) * along.abs()
            }
            Self::Cylinder { radius, half_height } => {
                f64::from(radius) * across + f64::from(half_height) * along.abs()
            }
            Self::Cone { radius, half_height } => {
                let tip = f64::from(half_height) * along;
                tip.max(f64::from(radius) * across - tip)
            }
            Self::Ellipsoid { half_size } => (half_size.as_dvec3() * direction).length(),
            Self::Ring { major, minor } => {
                f64::from(major) * direction.xy().length() + f64::from(minor)
            }
            Self::Hull { ref triangles } => {
                let corners = triangles.as_flattened().iter();
                corners.map(|it| it.as_dvec3().dot(direction)).fold(0.0, f64::max)
            }
            Self::Polygon { ref corners } => {
                corners.iter().map(|it| it.as_dvec2().dot(direction.xy())).fold(0.0, f64::max)
            }
        }
    }

    /// Its sides along its own axes.
    pub fn extents(&self) -> DVec3 {
        DVec3::from(DVec3::AXES.map(|axis| self.reach(axis) + self.reach(-axis)))
    }

    /// No point of it is further than this from its origin.
    pub fn radius(&self) -> f64 {
        match self {
            Self::Ball { .. }
            | Self::Capsule { .. }
            | Self::Ellipsoid { .. }
            | Self::Ring { .. } => self.extents().max_element() / 2.0,
            _ => DVec3::from(DVec3::AXES.map(|it| self.reach(it).max(self.reach(-it)))).length(),
        }
    }

    pub fn lumps(&self) -> Vec<Lump> {
        let rod = |ends: [DVec3; 2], radius: f32| Lump::Rod { ends, radius: radius.into() };
        let lump = match *self {
            Self::Ball { radius } => rod([DVec3::ZERO; 2], radius),
            Self::Cuboid { half_size } => Lump::Cuboid(half_size.as_dvec3()),
            Self::Capsule { radius, half_length } => {
                rod([-half_length, half_length].map(|y| DVec3::Y * f64::from(y)), radius)
            }
            Self::Cylinder { radius, half_height } => {
                Lump::Cylinder(vec2(radius, half_height).as_dvec2())
            }
            Self::Cone { radius, half_height } => Lump::Cone(vec2(radius, half_height).as_dvec2()),
            Self::Ellipsoid { half_size } => Lump::Ellipsoid(half_size.as_dvec3()),
            Self::Hull { ref triangles } => {
                Lump::Planes(triangles.iter().copied().map(plane_of).collect())
            }
            Self::Polygon { ref corners } => {
                let sides = corners.iter().zip(corners.iter().cycle().skip(1));
                let wall = |(a, b): (&Vec2, &Vec2)| [a.extend(0.0), b.extend(0.0), b.extend(1.0)];
                Lump::Planes(sides.map(wall).map(plane_of).collect())
            }
            Self::Ring { major, minor } => {
                let step = core::f64::consts::TAU / RING_PIECES as f64;
                let radius = f64::from(major) * 2.0 / (1.0 + (step / 2.0).cos());
                let at =
                    |index: usize| (DVec2::from_angle(step * index as f64) * radius).extend(0.0);
                return (0..RING_PIECES).map(|it| rod([at(it), at(it + 1)], minor)).collect();
            }
        };
        vec![lump]
    }
}

fn plane_of(triangle: [Vec3; 3]) -> (DVec3, f64) {
    let [a, b, c] = triangle.map(|corner| corner.as_dvec3());
    let normal = (b - a).cross(c - a).normalize();
    (normal, normal.dot(a))
}

impl Lump {
    /// A convex function that is negative inside. Its size is never more than the distance to the surface.
    pub fn distance(&self, point: DVec3) -> f64 {
        let section = DVec2::new(point.xz().length(), point.y);
        match *self {
            Self::Rod { ends: [from, to], radius } => {
                let along = (point - from).dot(to - from) / from.distance_squared(to).max(1e-300);
                point.distance(from.lerp(to, along.clamp(0.0, 1.0))) - radius
            }
            Self::Cuboid(half_size) => {
                let beyond = point.abs() - half_size;
                beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
            }
            Self::Cylinder(half_size) => {
                let beyond = section.abs() - half_size;
                beyond.max(DVec2::ZERO).length() + beyond.max_element().min(0.0)
            }
            Self::Cone(DVec2 { x: radius, y: half_height }) => {
                let side = DVec2::new(2.0 * half_height, radius).normalize();
                side.dot(section - DVec2::Y * half_height).max(-point.y - half_height)
            }
            Self::Ellipsoid(half_size) => {
                ((point / half_size).length() - 1.0) * half_size.min_element()
            }
            Self::Planes(ref planes) => {
                let heights = planes.iter().map(|(normal, level)| normal.dot(point) - level);
                // A third of a long run is spent here, and `f64::max` is slower for its care of NaN.
                heights.fold(
                    f64::NEG_INFINITY,
                    |most, height| if height > most { height } else { most },
                )
            }
        }
    }
}
