//! Asking the [`ContactHook`](super::hook::ContactHook)s of two pieces about their contact.

use bevy::{math::DVec3, prelude::*};

use super::{
    colliders::Piece, hook::PendingContact, material::Material, surfaces::SurfaceMaterial,
};

/// What a hook may edit.
#[derive(Clone, Copy)]
pub(crate) struct Response {
    pub material: Material,
    /// What belts add to the velocity of the second surface over the first.
    pub surface_velocity: DVec3,
}

/// Two pieces that meet, as their hooks are told of it.
pub(crate) struct HookedContact<'a> {
    pub pieces: [&'a Piece; 2],
    pub bodies: [Entity; 2],
    pub facets: [u32; 2],
    pub point: Vec3,
    /// From the first toward the second.
    pub normal: Vec3,
}

impl HookedContact<'_> {
    /// The response that their surfaces give, as their hooks leave it.
    pub fn usual_response(&self) -> Option<Response> {
        let material = self.pieces[0].material_at(self.pieces[1], self.facets);
        self.edit(Response { material, surface_velocity: DVec3::ZERO })
    }

    /// `response`, as each hook in turn leaves it. `None` if either turns the contact off.
    pub fn edit(&self, mut response: Response) -> Option<Response> {
        for (own, other, sign) in [(0, 1, -1.0), (1, 0, 1.0)] {
            let Some(hook) = self.pieces[own].hook() else { continue };
            let (material, rules) =
                (&mut response.material, self.pieces[other].surface(self.facets[other]).1);
            let before = PendingContact {
                parts: [own, other].map(|side| self.pieces[side].entity),
                bodies: [own, other].map(|side| self.bodies[side]),
                other_layers: self.pieces[other].layers,
                other_material: rules.and_then(|rules| rules.material).map(SurfaceMaterial),
                point: self.point,
                normal: self.normal * sign,
                is_ignored: false,
                friction: material.friction as f32,
                restitution: material.restitution as f32,
                min_exit_speed: material.kick as f32,
                surface_velocity: response.surface_velocity.as_vec3() * sign,
            };
            let mut after = before;
            hook.0(&mut after);
            if after.is_ignored {
                return None;
            }
            let coefficients = vec3(after.friction, after.restitution, after.min_exit_speed);
            if !(coefficients.is_finite()
                && coefficients.min_element() >= 0.0
                && after.surface_velocity.is_finite())
            {
                warn_once!(
                    "The ContactHook of {} gave a value that is negative, NaN or infinite, so its edit is left out: {after:?}",
                    before.parts[0]
                );
            } else if after != before {
                (material.friction, material.restitution, material.kick) = (
                    after.friction.into(),
                    after.restitution.min(1.0).into(),
                    after.min_exit_speed.into(),
                );
                response.surface_velocity = (after.surface_velocity * sign).as_dvec3();
            }
        }
        Some(response)
    }
}
