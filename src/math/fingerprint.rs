//! Hashes of values, by which a sleeping body tells a real change from a write of what was there.
//!
//! Scenes and snapshots hold them, so they must be the same on every processor and in every release of a format. No library's
//! hasher promises that.

const SEED: u64 = 0x9dc0_fe5c_ef68_def1;
const KEY: u64 = 0xc0ac_29b7_c97c_50dd;

/// A hash of `values`, in which 0 and −0 are the same. It is a folded multiply of each two.
pub(crate) fn fingerprint(values: impl IntoIterator<Item = f64>) -> u64 {
    let mut words = values.into_iter().map(|value| (value + 0.0).to_bits());
    let mut hash = SEED;
    while let Some(first) = words.next() {
        let product = u128::from(first ^ hash) * u128::from(words.next().unwrap_or(0) ^ KEY);
        hash = product as u64 ^ (product >> 64) as u64;
    }
    hash
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values were worked out with integers of any length.
    #[test]
    fn it_never_changes() {
        assert_eq!(fingerprint([1.5]), 0xfb52_31a9_99c8_790c);
        assert_eq!(fingerprint([-0.0, 2.0]), 0xaae7_70a7_20ee_e5b6);
        assert_eq!(fingerprint([0.1, -7.0, 1e300]), 0x5cd8_f737_5ada_5378);
    }
}
