//! What fluids meet of one body.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DMat3, DVec3},
    prelude::*,
};

use super::{
    explicit::QuickHull,
    form::Form,
    resistance::Packed,
    skin::{Coefficients, Skin},
    wing::{Airfoil, Wing},
};
use crate::body::{Fault, fluid_push::FluidPush};

/// It is a cache, which a body has while any fluid exists.
#[derive(Component)]
#[require(QuickHull, FluidPush)]
pub(crate) struct Hull {
    pub parts: Vec<HullPart>,
    /// That of all the parts but the wings, as one surface.
    pub whole: Option<Packed>,
    /// Of all the parts. The centre is in the body's axes, and from its origin.
    pub volume: f64,
    pub center: DVec3,
    /// The distance from the origin to its furthest point.
    pub reach: f64,
    pub fault: Option<Fault>,
}

pub(crate) struct HullPart {
    pub(super) form: Arc<Form>,
    /// From the form to the body's axes and origin.
    pub affine: DAffine3,
    pub resistance: Packed,
    pub(super) airfoil: Option<Airfoil>,
    pub volume: f64,
    /// Of a ball that is around it.
    pub center: DVec3,
    pub radius: f64,
}

impl Hull {
    pub const EMPTY: Self = Self {
        parts: Vec::new(),
        whole: None,
        volume: 0.0,
        center: DVec3::ZERO,
        reach: 0.0,
        fault: None,
    };

    pub(super) fn new(
        forms: Vec<(Arc<Form>, DAffine3, Option<Wing>)>,
        coefficients: Coefficients,
    ) -> Self {
        let (mut hull, mut whole) =
            (Self { parts: Vec::with_capacity(forms.len()), ..Self::EMPTY }, Skin::NONE);
        for (form, affine, wing) in forms {
            let skin = Skin::new(&form, &affine);
            let drag = coefficients.drag.filter(|_| wing.is_none());
            let own = Coefficients { drag, ..coefficients };
            let Some(resistance) = skin.resistance(own) else { continue };
            let airfoil = wing.map(|wing| {
                let (normal, area) = skin.planform(&form, &affine);
                Airfoil { wing, normal, area }
            });
            if airfoil.is_none() {
                whole += skin;
            }
            let (center, radius) =
                (affine.transform_point3(form.center), form.radius * stretch(affine.matrix3));
            let volume = form.volume * affine.matrix3.determinant().abs();
            hull.volume += volume;
            hull.center += center * volume;
            hull.reach = hull.reach.max(center.length() + radius);
            hull.parts.push(HullPart {
                form,
                affine,
                resistance: resistance.packed(),
                airfoil,
                volume,
                center,
                radius,
            });
        }
        hull.center /= hull.volume.max(f64::MIN_POSITIVE);
        Self { whole: whole.resistance(coefficients).map(|it| it.packed()), ..hull }
    }

    /// About how deep it floats along the unit `up`, if it has to displace the volume `needed`. No deeper than it is thick.
    pub(super) fn draught(&self, up: DVec3, needed: f64) -> f64 {
        let shadow: f64 =
            self.parts.iter().map(|part| part.resistance.precise().shadow(up.into())).sum();
        self.volume.min(needed) / shadow
    }

    pub fn quick(&self, mass_center: DVec3, mass: f64, inverse_tensor: DMat3) -> QuickHull {
        let is_plain = self.fault.is_none() && self.parts.iter().all(|part| part.airfoil.is_none());
        let buoyancy = (self.center - mass_center).extend(self.volume).as_vec4();
        match self.whole {
            Some(whole) if is_plain => {
                QuickHull::new(whole, buoyancy, self.reach, (mass_center, mass, inverse_tensor))
            }
            None if is_plain => QuickHull::default(),
            _ => QuickHull::NEVER,
        }
    }
}

/// No less than the most that `matrix` lengthens any vector, and just that if it has no shear.
pub(super) fn stretch(matrix: DMat3) -> f64 {
    let squares = (matrix.transpose() * matrix).abs();
    (squares * DVec3::ONE).max_element().sqrt()
}
