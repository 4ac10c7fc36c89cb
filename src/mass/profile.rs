//! Bevy's 2D primitives, and their outlines.

use core::f64::consts::{FRAC_PI_2, PI, TAU};

use bevy::{math::DVec2, prelude::*};

use super::sizes::Sizes;
use crate::{
    body::{Flaw, Input},
    math::mass::outline::{Edge, crosses_itself, path, polygon},
};

/// A regular polygon with more sides is its circle, to 1e-9.
const MAX_SIDES: u32 = 1 << 16;

macro_rules! profiles {
    ($($(#[$doc:meta])* $variant:ident($primitive:ty),)*) => {
        /// A 2D primitive within a [`Shape`](crate::Shape).
        #[derive(Clone, Debug, PartialEq, Reflect)]
        #[reflect(Clone, Debug, PartialEq)]
        #[type_path = "bevy_tumble"]
        #[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        pub enum Profile {
            $($(#[$doc])* $variant($primitive),)*
        }

        $(impl From<$primitive> for Profile {
            fn from(primitive: $primitive) -> Self {
                Self::$variant(primitive)
            }
        })*
    };
}

profiles! {
    /// A disc.
    Circle(Circle),
    /// An ellipse.
    Ellipse(Ellipse),
    /// A slice of a disc, symmetric about +Y.
    CircularSector(CircularSector),
    /// The part of a disc above a chord, symmetric about +Y.
    CircularSegment(CircularSegment),
    /// A rectangle.
    Rectangle(Rectangle),
    /// A rhombus.
    Rhombus(Rhombus),
    /// A triangle, wound either way.
    Triangle(Triangle2d),
    /// A regular polygon with a corner toward +Y.
    RegularPolygon(RegularPolygon),
    /// A polygon, wound either way. It may be concave, but its sides may not cross.
    Polygon(Polygon),
    /// A capsule along Y.
    Capsule(Capsule2d),
    /// A thin arc, symmetric about +Y.
    Arc(Arc2d),
    /// A thin rod.
    Segment(Segment2d),
    /// A thin wire.
    Polyline(Polyline2d),
}

impl From<ConvexPolygon> for Profile {
    fn from(polygon: ConvexPolygon) -> Self {
        Self::Polygon(polygon.into())
    }
}

impl Profile {
    pub(crate) fn has_area(&self) -> bool {
        !matches!(self, Self::Arc(_) | Self::Segment(_) | Self::Polyline(_))
    }

    /// Anticlockwise, where it is closed.
    pub(super) fn outline(&self, sizes: Sizes) -> Result<Vec<Edge>, Flaw> {
        let arc = |arc: Arc2d| {
            let ([radius], [half]) = (sizes.of([arc.radius])?, sizes.of([arc.half_angle])?);
            let half = half.min(PI);
            let edge = Edge::arc(DVec2::ZERO, radius, [FRAC_PI_2 - half, FRAC_PI_2 + half]);
            Ok((edge, edge.at(0.0).0, edge.at(1.0).0, half == PI))
        };
        Ok(match self {
            Self::Circle(circle) => vec![Edge::ellipse(sizes.of([circle.radius; 2])?.into())],
            Self::Ellipse(ellipse) => {
                vec![Edge::ellipse(sizes.of(ellipse.half_size.into())?.into())]
            }
            Self::CircularSector(sector) => match arc(sector.arc)? {
                (whole, _, _, true) => vec![whole],
                (arc, from, to, _) => [vec![arc], path(&[to, DVec2::ZERO, from])].concat(),
            },
            Self::CircularSegment(segment) => {
                let (arc, from, to, _) = arc(segment.arc)?;
                vec![arc, Edge::Line(to, from)]
            }
            Self::Rectangle(rectangle) => polygon(&corners(sizes.of(rectangle.half_size.into())?)),
            Self::Rhombus(rhombus) => {
                let [x, y] = sizes.of(rhombus.half_diagonals.into())?;
                polygon(&[[x, 0.0], [0.0, y], [-x, 0.0], [0.0, -y]].map(DVec2::from))
            }
            Self::Triangle(triangle) => polygon(&points(&triangle.vertices, 3)?),
            Self::RegularPolygon(regular) => {
                let [radius] = sizes.of([regular.circumcircle.radius])?;
                let circle = Edge::arc(DVec2::ZERO, radius, [FRAC_PI_2, FRAC_PI_2 + TAU]);
                let corner = |index| circle.at(f64::from(index) / f64::from(regular.sides)).0;
                match regular.sides {
                    ..3 => return Err(Flaw::TooFewPoints),
                    sides @ ..=MAX_SIDES => polygon(&(0..sides).map(corner).collect::<Vec<_>>()),
                    _ => vec![circle],
                }
            }
            Self::Polygon(any) => {
                let edges = polygon(&points(&any.vertices, 3)?);
                if crosses_itself(&edges) {
                    return Err(Flaw::CrossesItself);
                }
                edges
            }
            Self::Capsule(capsule) => {
                let [r, h] = sizes.of([capsule.radius, capsule.half_length])?;
                vec![
                    Edge::Line(DVec2::new(r, -h), DVec2::new(r, h)),
                    Edge::arc(DVec2::Y * h, r, [0.0, PI]),
                    Edge::Line(DVec2::new(-r, h), DVec2::new(-r, -h)),
                    Edge::arc(DVec2::Y * -h, r, [PI, TAU]),
                ]
            }
            Self::Arc(open) => vec![arc(*open)?.0],
            Self::Segment(segment) => path(&points(&segment.vertices, 2)?),
            Self::Polyline(polyline) => path(&points(&polyline.vertices, 2)?),
        })
    }
}

/// The corners of a rectangle with the given half sizes.
pub(super) fn corners([x, y]: [f64; 2]) -> [DVec2; 4] {
    [[x, y], [-x, y], [-x, -y], [x, -y]].map(DVec2::from)
}

fn points(vertices: &[Vec2], fewest: usize) -> Result<Vec<DVec2>, Flaw> {
    match vertices {
        _ if vertices.len() < fewest => Err(Flaw::TooFewPoints),
        _ if !vertices.iter().all(|vertex| vertex.is_finite()) => Err(Flaw::NotFinite(Input::Size)),
        _ => Ok(vertices.iter().map(|vertex| vertex.as_dvec2()).collect()),
    }
}
