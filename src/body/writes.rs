//! Deciding whether a game's write of ω, or its write of L, is the one that counts.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{
    changes::TickRange,
    components::{AngularMomentum, AngularVelocity, PendingAngularVelocity},
    inertia::InverseInertiaWorld,
    spin_stamp::SpinStamp,
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct AngularComponents {
    pub entity: Entity,
    pub momentum: Mut<'static, AngularMomentum>,
    pub velocity: Mut<'static, AngularVelocity>,
    pub inverse_tensor: Mut<'static, InverseInertiaWorld>,
    pub stamp: Mut<'static, SpinStamp>,
    pending: Option<Ref<'static, PendingAngularVelocity>>,
}

impl AngularComponentsReadOnlyItem<'_, '_> {
    /// The angular velocity that should replace L, if there is one.
    pub fn written_velocity(&self, since: TickRange) -> Option<Vec3> {
        match self.written(since) {
            (true, true) if self.momentum.0 != Vec3::ZERO || self.velocity.0 == Vec3::ZERO => None,
            (true, false) => None,
            (_, true) => Some(self.velocity.0),
            // We never store a bad value, so this one is a write that has yet to be mended.
            (false, false) if !self.velocity.is_finite() => Some(self.velocity.0),
            (false, false) => self.pending.as_ref().map(|pending| pending.0),
        }
    }

    /// Whether a game has written L, and whether it has written ω.
    fn written(&self, since: TickRange) -> (bool, bool) {
        let is_restored = since.contains(self.stamp.last_changed());
        // After a snapshot or a scene, change ticks say nothing of what came before it.
        if is_restored && !self.stamp.is_blank() {
            return self.stamp.differences(self.momentum.0, self.velocity.0);
        }
        // Only a snapshot writes a pending value, and then it was newer than the rest.
        if self.pending.as_ref().is_some_and(|pending| since.contains(pending.last_changed())) {
            return (false, false);
        }
        let is_new = is_restored || since.contains(self.inverse_tensor.added());
        (
            is_new || since.contains(self.momentum.last_changed()),
            is_new || since.contains(self.velocity.last_changed()),
        )
    }
}

impl AngularComponentsItem<'_, '_> {
    /// Call it once the tick has written all that it will.
    pub fn renew_stamp(&mut self) {
        let mut stamp = *self.stamp;
        stamp.set_spin(self.momentum.0, self.velocity.0);
        self.stamp.set_if_neq(stamp);
    }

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
