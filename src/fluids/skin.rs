//! From the surfaces of some parts to their [`Resistance`].
//!
//! Each patch of the surface resists its own velocity: by pressure along its normal, and by friction across it. The sum is a 6 × 6
//! matrix that is never negative, so no shape can take energy from a still fluid.

use core::{f64::consts::PI, ops::AddAssign};

use bevy::math::{DAffine3, DMat3, DVec3};

use super::{
    form::{Form, Patch},
    resistance::Resistance,
};
use crate::math::{
    geometry::{
        principal::principal_axes,
        tensor::{cofactors, cross_matrix, inertia_of, mapped, outer, rotation_matrix, trace},
    },
    mass::moments::Moments,
    simd::vector::Symmetric,
};

/// The drag coefficient of a square plate that faces the flow. Each of its sides has half.
const PLATE: f64 = 1.17;

/// The share of that pressure which a dome feels. With its friction, a ball then has the usual 0.47.
const DOME: f64 = 0.57;

/// The coefficient of skin friction, for a rough surface.
const FRICTION: f64 = 0.01;

/// The centre of pressure leads the centre by these shares of a plate's chord, and of what its length has over that.
const LEAD: [f64; 2] = [0.25, 0.05];

/// The Magnus force of a slowly spinning ball is this times ρ·V·ω·v, for a lift coefficient of r·ω/v.
const MAGNUS: f64 = 3.0 / 8.0;

/// A patch faces along an axis if that has this share of its area.
const ALIGNED: f64 = 1.0 - 1e-6;

/// What a body has in place of its shape's own coefficients.
#[derive(Clone, Copy)]
pub(super) struct Coefficients {
    pub drag: Option<f64>,
    pub magnus: Option<f64>,
}

/// Integrals over a surface, in the body's axes and about its origin.
#[derive(Clone, Copy)]
pub(super) struct Skin {
    area: Moments,
    /// Σ k·n·nᵀ, Σ k·n·tᵀ and Σ k·t·tᵀ, with t = r × n. k is what pressure has over friction.
    pressure: [DMat3; 3],
    /// Of each part's lead, times the trace of its first `pressure`.
    lead: DMat3,
    /// The area that it shows along each axis: that of the faces which are square to it, and of the rest.
    shadows: [DVec3; 2],
    volume: f64,
}

impl Skin {
    pub const NONE: Self = Self {
        area: Moments::ZERO,
        pressure: [DMat3::ZERO; 3],
        lead: DMat3::ZERO,
        shadows: [DVec3::ZERO; 2],
        volume: 0.0,
    };

    /// That of one part, which `affine` puts in its body.
    pub fn new(form: &Form, affine: &DAffine3) -> Self {
        let mut skin =
            Self { volume: form.volume * affine.matrix3.determinant().abs(), ..Self::NONE };
        for_each_patch(form, affine, |point, normal, area, is_domed| {
            let (pressure, lever) =
                (PLATE / 2.0 * if is_domed { DOME } else { 1.0 }, point.cross(normal));
            let weight = (pressure - FRICTION) * area;
            skin.area.add_simplex(area, [point]);
            skin.pressure[0] += outer(normal * weight, normal);
            skin.pressure[1] += outer(normal * weight, lever);
            skin.pressure[2] += outer(lever * weight, lever);
            skin.shadows[usize::from(normal.abs().max_element() < ALIGNED)] +=
                normal.abs() * (area / 2.0);
        });
        let (lengths, axes) = skin.extents(form.is_planar);
        let (least, most) = (lengths.min_element(), lengths.max_element());
        let chord = lengths.element_sum() - least - most;
        let leads =
            lengths.map(|it| LEAD[0] * (it.min(chord) - least) + LEAD[1] * (it - chord).max(0.0));
        skin.lead = mapped(DMat3::from_diagonal(leads), axes) * trace(skin.pressure[0]);
        skin
    }

    /// The sides of the plate that is as widely spread, and their directions.
    fn extents(&self, is_planar: bool) -> (DVec3, DMat3) {
        let mut spread = self.area.about(DVec3::ZERO).spread;
        if is_planar {
            spread.z_axis.z = spread.x_axis.x + spread.y_axis.y;
        }
        let (variances, frame) = principal_axes(spread);
        (variances.map(|it| (12.0 * it).max(0.0).sqrt()), rotation_matrix(frame))
    }

    /// The direction in which the one part that it is of is thinnest, and the area that this shows along it.
    pub fn planform(&self, form: &Form, affine: &DAffine3) -> (DVec3, f64) {
        let ((lengths, axes), mut shown) = (self.extents(form.is_planar), 0.0);
        let across = axes.col(lengths.min_position());
        for_each_patch(form, affine, |_, normal, area, _| {
            shown += normal.dot(across).abs() * area / 2.0
        });
        (across, shown)
    }

    /// `None` if it has no area.
    pub fn resistance(
        &self,
        Coefficients { drag, magnus }: Coefficients,
    ) -> Option<Resistance<f64>> {
        let Moments { measure: area, first, second } = self.area;
        if area <= 0.0 {
            return None;
        }
        let pull = self.pressure[0] + DMat3::IDENTITY * (FRICTION * area);
        let coupling = self.pressure[1] - cross_matrix(first * FRICTION);
        let lever = (pull * area.recip()).inverse() * coupling * area.recip();
        let twist = self.pressure[2] + inertia_of(second) * FRICTION - coupling.transpose() * lever;
        let symmetric = |matrix: DMat3| Symmetric::new(matrix.into());
        Some(Resistance {
            pull: symmetric(if drag.is_some() { DMat3::ZERO } else { pull }),
            lever: lever.into(),
            twist: symmetric(twist),
            lead: symmetric(self.lead * trace(self.pressure[0]).recip()),
            gyration: symmetric(inertia_of(self.area.about(DVec3::ZERO).spread)),
            shadows: self.shadows.map(Into::into),
            drag: drag.unwrap_or(0.0),
            lift: magnus.unwrap_or(0.0),
            magnus: if magnus.is_some() { 0.0 } else { MAGNUS * self.volume },
            stokes: 6.0 * PI * (area / (4.0 * PI)).sqrt(),
        })
    }
}

impl AddAssign for Skin {
    fn add_assign(&mut self, other: Self) {
        self.area += other.area;
        self.pressure = core::array::from_fn(|index| self.pressure[index] + other.pressure[index]);
        self.lead += other.lead;
        self.shadows = [0, 1].map(|index| self.shadows[index] + other.shadows[index]);
        self.volume += other.volume;
    }
}

/// Visits the point, the unit normal and the area of each patch of `form` under `affine`, and whether it is domed.
fn for_each_patch(form: &Form, affine: &DAffine3, mut visit: impl FnMut(DVec3, DVec3, f64, bool)) {
    let area_map = cofactors(affine.matrix3);
    form.for_each_patch(&mut |Patch { point, area, is_domed }, weight| {
        let (normal, area) = (area_map * area).normalize_and_length();
        visit(affine.transform_point3(point), normal, area * weight, is_domed);
    });
}
