//! The solver's largest buffers, kept from tick to tick.
//!
//! A heap's constraints take megabytes. Freed, they would go back to the system, and be faulted in
//! again on each tick.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::contact::kernel::{Groups, new_groups};

/// Lanes that no thread is using. What is in them means nothing, so they are no part of a snapshot.
#[derive(Default)]
pub(crate) struct ScratchPool(Mutex<Vec<Box<dyn Groups>>>);

impl ScratchPool {
    pub fn take(&self) -> Box<dyn Groups> {
        self.spares().pop().unwrap_or_else(new_groups)
    }

    pub fn give_back(&self, groups: impl Iterator<Item = Box<dyn Groups>>) {
        self.spares().extend(groups);
    }

    fn spares(&self) -> MutexGuard<'_, Vec<Box<dyn Groups>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
