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
        let mut before = touching_parts(old).peekable();
        for now in touching_parts(new) {
            let parts = now[0].key.parts;
            while let Some(gone) = before.next_if(|then| then[0].key.parts < parts) {
                self.ended.write_batch(touching_contacts(gone).map(ContactEnded));
            }
            if before.next_if(|then| then[0].key.parts == parts).is_none() {
                self.started.write_batch(touching_contacts(now).map(ContactStarted));
            }
        }
        self.ended.write_batch(before.flat_map(touching_contacts).map(ContactEnded));
    }
}

/// The records of each two parts that touch.
fn touching_parts(records: &[ManifoldRecord]) -> impl Iterator<Item = &[ManifoldRecord]> {
    let groups = records.chunk_by(|one, other| one.key.parts == other.key.parts);
    groups.filter(|group| group.iter().any(|record| record.is_touching))
}
