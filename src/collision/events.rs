//! What a game hears of contacts.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{contact::Contact, contacts::touching_contacts, record::ManifoldRecord};

/// Sent in the tick in which a [`Contact`] begins.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn thud(mut hits: MessageReader<ContactStarted>) {
///     for hit in hits.read() {
///         println!("{} N·s at {}", hit.impulse.length(), hit.point);
///     }
/// }
/// # bevy::ecs::system::assert_is_system(thud);
/// ```
#[derive(Message, Clone, Copy, Debug, Deref, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct ContactStarted(pub Contact);

/// Sent in the tick after a [`Contact`] was last there, with its last values. Its entities may be gone.
#[derive(Message, Clone, Copy, Debug, Deref, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct ContactEnded(pub Contact);

#[derive(SystemParam)]
pub(crate) struct ContactEvents<'w> {
    started: MessageWriter<'w, ContactStarted>,
    ended: MessageWriter<'w, ContactEnded>,
}

impl ContactEvents<'_> {
    /// Sends a message for each contact that has begun or ended. Both lists are in the order of their keys.
    pub fn send_changes(&mut self, old: &[ManifoldRecord], new: &[ManifoldRecord]) {
        let mut before = touching_contacts(old).peekable();
        for now in touching_contacts(new) {
            while let Some(gone) = before.next_if(|then| then.parts < now.parts) {
                self.ended.write(ContactEnded(gone));
            }
            if before.next_if(|then| then.parts == now.parts).is_none() {
                self.started.write(ContactStarted(now));
            }
        }
        self.ended.write_batch(before.map(ContactEnded));
    }
}
