//! How much of a part is in each fluid, by cutting its surface with theirs.

use core::f64::consts::PI;

use bevy::{
    math::{DAffine3, DMat3, DVec2, DVec3},
    prelude::*,
};

use super::{
    clip::{Clipper, Face},
    components::Fluid,
    form::Form,
    hull::HullPart,
    region::{Cover, Fluids, Plane, Region},
};
use crate::{
    body::{Fault, Input},
    math::{
        geometry::tensor::{cofactors, outer},
        mass::moments::{Distribution, Moments},
    },
};

/// A share of a part that is under this is only the rounding of the others.
const NEGLIGIBLE: f64 = 1e-12;

/// Where the cells of two fluids overlap in more ways than this at one part, the thinner has its share of whatever the denser has left.
const MAX_OVERLAPS: usize = 64;

/// The piece of a part that is in one fluid. Points are in the body's axes, and from its origin.
pub(crate) struct Wet {
    pub fluid: Fluid,
    /// Whether that has a shape.
    pub is_bounded: bool,
    /// Of the part's volume, or of the area of a sheet.
    pub share: f64,
    pub center: DVec3,
    /// Where the upper surface of the fluid cuts the part, with the area that this shows from above.
    pub waterplane: Option<Distribution>,
}

/// The integrals over a piece, in the frame of its form and about the centre of that.
#[derive(Clone, Copy)]
struct Piece {
    share: f64,
    first: DVec3,
    /// Its measure is in the world.
    waterplane: Moments,
}

/// Cuts up the parts of one body.
pub(crate) struct Wetter<'a> {
    fluids: &'a Fluids,
    body: Entity,
    up: DVec3,
}

impl<'a> Wetter<'a> {
    /// `up` is in the world, and is zero if there is no gravity.
    pub fn new(fluids: &'a Fluids, body: Entity, up: DVec3) -> Self {
        Self { fluids, body, up }
    }

    pub fn greatest_density(&self) -> f64 {
        self.fluids.around(self.body).next().map_or(0.0, |region| region.fluid.density.into())
    }

    /// Visits each piece of `part`, that in the densest fluid first.
    pub fn for_each_piece(
        &self,
        part: &HullPart,
        to_world: &DAffine3,
        mut visit: impl FnMut(Wet),
    ) -> Result<(), Fault> {
        let (form, center) = (&*part.form, to_world.transform_point3(part.center));
        let (mut left, mut taken) = (Piece { share: 1.0, ..Piece::NONE }, Vec::new());
        for region in self.fluids.around(self.body) {
            let piece = match region.cover(center, part.radius) {
                Cover::None => continue,
                Cover::Whole => left,
                Cover::Part => self.cut(part, to_world, region, left.share, &mut taken)?,
            };
            if piece.share <= NEGLIGIBLE {
                continue;
            }
            let in_body = part.affine * DAffine3::from_translation(form.center);
            let center = in_body.transform_point3(piece.first / piece.share);
            let fluid = region.at(to_world.transform_point3(center));
            fluid.check()?;
            let waterplane = (piece.waterplane.measure > 0.0)
                .then(|| piece.waterplane.about(DVec3::ZERO).mapped(&in_body, 1.0));
            visit(Wet {
                fluid,
                is_bounded: region.shape.is_some(),
                share: piece.share.min(left.share),
                center,
                waterplane,
            });
            (left.share, left.first) = (left.share - piece.share, left.first - piece.first);
            if left.share <= NEGLIGIBLE {
                break;
            }
        }
        Ok(())
    }

    /// What is in `region`, of the part without the pieces that denser ones have `taken`. Each of those is a sign and its planes.
    fn cut(
        &self,
        part: &HullPart,
        to_world: &DAffine3,
        region: &Region,
        share_left: f64,
        taken: &mut Vec<(f64, Vec<(Plane, Face)>)>,
    ) -> Result<Piece, Fault> {
        let (form, mut cells) = (&*part.form, Vec::<(f64, Vec<_>)>::new());
        let to_world = *to_world * part.affine * DAffine3::from_translation(form.center);
        region.for_each_cell(to_world.translation, part.radius, &mut |sign, planes| {
            let cutting =
                planes.iter().filter(|plane| !plane.height(to_world.translation).le(&-part.radius));
            let local = cutting.map(|plane| {
                let is_on_top = plane.is_surface && sign * plane.normal.dot(self.up) > 0.0;
                let (normal, offset) = (
                    to_world.matrix3.transpose() * plane.normal,
                    -plane.height(to_world.translation),
                );
                (
                    Plane { normal, offset, ..*plane },
                    if is_on_top { Face::Waterplane } else { Face::OtherCut },
                )
            });
            cells.push((sign, Vec::from_iter(local)));
        });
        let is_exact = taken.is_empty() || cells.len() * taken.len() <= MAX_OVERLAPS;
        for index in 0..if is_exact { cells.len() } else { 0 } {
            for (other_sign, other) in taken.iter() {
                let ((sign, planes), other) =
                    (&cells[index], other.iter().map(|&(plane, _)| (plane, Face::OtherCut)));
                cells.push((-sign * other_sign, planes.iter().copied().chain(other).collect()));
            }
        }

        // It takes an area in the form's frame to what that shows from above in the world.
        let shown = cofactors(to_world.matrix3).transpose()
            * self.up
            * to_world.matrix3.determinant().signum();
        let mut sum = Piece::NONE;
        for (sign, planes) in &cells {
            if planes.iter().any(|(plane, _)| !plane.offset.is_finite()) {
                return Err(Fault::NotFinite(Input::Fluid));
            }
            let piece = match (form.ball, &planes[..]) {
                (Some(radius), &[(plane, face)]) => Piece::of_ball(radius, plane, face, shown),
                _ => Piece::of_facets(form, planes, shown),
            };
            let sign = if is_exact { *sign } else { sign * share_left };
            sum.share += sign * piece.share;
            sum.first += sign * piece.first;
            sum.waterplane += piece.waterplane.times(sign);
        }
        taken.append(&mut cells);
        Ok(sum)
    }
}

impl Piece {
    const NONE: Self = Self { share: 0.0, first: DVec3::ZERO, waterplane: Moments::ZERO };

    fn of_ball(radius: f64, plane: Plane, face: Face, shown: DVec3) -> Self {
        let (normal, length) = plane.normal.normalize_and_length();
        let level = (plane.offset / (length * radius)).clamp(-1.0, 1.0);
        let across = 1.0 - level * level;
        let area = if face == Face::Waterplane {
            PI * radius * radius * across * normal.dot(shown)
        } else {
            0.0
        };
        let (center, in_plane) =
            (normal * (level * radius), DMat3::IDENTITY - outer(normal, normal));
        Self {
            share: (1.0 + level).powi(2) * (2.0 - level) / 4.0,
            first: normal * (-3.0 / 16.0 * radius * across * across),
            waterplane: Moments {
                measure: area,
                first: center * area,
                second: (outer(center, center) + in_plane * (radius * radius * across / 4.0))
                    * area,
            },
        }
    }

    fn of_facets(form: &Form, planes: &[(Plane, Face)], shown: DVec3) -> Self {
        // The facets of what is round are turned to face the surface, so it has no side that it would rather float on.
        let facing = planes
            .first()
            .filter(|_| form.is_revolved())
            .map_or(DVec2::X, |it| it.0.normal.xz().normalize_or(DVec2::X));
        let turned = |corner: DVec3| {
            let DVec2 { x, y: z } = facing.rotate(corner.xz());
            DVec3::new(x, corner.y, z) - form.center
        };
        let (mut piece, mut area, is_sheet) = (Self::NONE, 0.0, form.volume == 0.0);
        let mut add = |corners @ [a, b, c]: [DVec3; 3], face| {
            let doubled = (b - a).cross(c - a);
            let measure = if is_sheet { doubled.length() } else { a.dot(doubled) };
            piece.share += measure;
            piece.first += (a + b + c) * measure;
            if face == Face::Waterplane {
                let area = doubled.dot(shown) / 2.0 * form.faceted_volume.signum();
                piece.waterplane.add_simplex(area, corners);
            }
        };
        let mut clipper = Clipper::new(planes, !is_sheet);
        form.for_each_triangle(&mut |[a, b, c]| {
            let corners @ [a, b, c] = [turned(a), turned(b), turned(c)];
            if is_sheet {
                area += (b - a).cross(c - a).length();
            }
            clipper.clip(corners, &mut add);
        });
        let (whole, count) = if is_sheet { (area, 3.0) } else { (6.0 * form.faceted_volume, 4.0) };
        Self { share: piece.share / whole, first: piece.first / (whole * count), ..piece }
    }
}
