//! Hashes of values, by which a sleeping body tells a real change from a write of what was there.

use core::hash::{BuildHasher, Hasher};

use bevy::platform::hash::FixedHasher;

/// A hash of `values`, in which 0 and −0 are the same.
pub(crate) fn fingerprint(values: impl IntoIterator<Item = f64>) -> u64 {
    let mut hasher = FixedHasher.build_hasher();
    for value in values {
        hasher.write_u64((value + 0.0).to_bits());
    }
    hasher.finish()
}
