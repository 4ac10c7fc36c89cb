//! Deciding whether a game's write of ω, or its write of L, is the one that counts.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{
    changes::TickRange,
    components::{AngularMomentum, AngularVelocity, PendingAngularVelocity},
    inertia::InverseInertiaWorld,
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct AngularComponents {
    pub entity: Entity,
    pub momentum: Mut<'static, AngularMomentum>,
    pub velocity: Mut<'static, AngularVelocity>,
    pub inverse_tensor: Mut<'static, InverseInertiaWorld>,
    pending: Option<Ref<'static, PendingAngularVelocity>>,
}

impl AngularComponentsReadOnlyItem<'_, '_> {
    /// The angular velocity that should replace L, if there is one.
    pub fn written_velocity(&self, since: TickRange) -> Option<Vec3> {
        // Only a snapshot writes a pending value, and then it was newer than the rest.
        if let Some(pending) =
            self.pending.as_ref().filter(|pending| since.contains(pending.last_changed()))
        {
            return Some(pending.0);
        }
        let new_body = since.contains(self.inverse_tensor.added());
        let momentum_written = new_body || since.contains(self.momentum.last_changed());
        let velocity_written = new_body || since.contains(self.velocity.last_changed());
        match (momentum_written, velocity_written) {
            (true, true) if self.momentum.0 != Vec3::ZERO || self.velocity.0 == Vec3::ZERO => None,
            (true, false) => None,
            (_, true) => Some(self.velocity.0),
            // We never store a bad value, so this one is a write that has yet to be mended.
            (false, false) if !self.velocity.is_finite() => Some(self.velocity.0),
            (false, false) => self.pending.as_ref().map(|pending| pending.0),
        }
    }
}

impl AngularComponentsItem<'_, '_> {
    /// Carries `unapplied` over to the next tick.
    pub fn keep_pending(&self, unapplied: Option<Vec3>, commands: &mut Commands) {
        match (unapplied.filter(|velocity| velocity.is_finite()), &self.pending) {
            (Some(velocity), Some(pending)) if velocity == pending.0 => {}
            (Some(velocity), _) => {
                commands.entity(self.entity).try_insert(PendingAngularVelocity(velocity));
            }
            (None, Some(_)) => {
                commands.entity(self.entity).try_remove::<PendingAngularVelocity>();
            }
            (None, None) => {}
        }
    }
}
