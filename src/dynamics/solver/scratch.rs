//! The solver's largest buffers, kept from tick to tick.
//!
//! A heap's constraints take megabytes. Freed, they would go back to the system, and be faulted in
//! again on each tick.

use core::any::Any;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Lists that no thread is using. What is in them means nothing, so they are no part of a snapshot.
#[derive(Default)]
pub(crate) struct ScratchPool(Mutex<Vec<Box<dyn Any + Send>>>);

impl ScratchPool {
    /// Lends `work` a list as an earlier call left it, or an empty one.
    pub(crate) fn with<T: Send + 'static, R>(&self, work: impl FnOnce(&mut Vec<T>) -> R) -> R {
        let spare = self.lists().extract_if(.., |list| list.is::<Vec<T>>()).next();
        let mut list: Box<Vec<T>> = spare.and_then(|list| list.downcast().ok()).unwrap_or_default();
        let result = work(&mut list);
        self.lists().push(list);
        result
    }

    fn lists(&self) -> MutexGuard<'_, Vec<Box<dyn Any + Send>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
