//! Writing only what changed.

use bevy::prelude::*;

use crate::body::SpinStamp;

/// Equality that tells 0 from −0, so that what is stored never depends on what was there before.
pub(crate) trait SameBits {
    fn same_bits(&self, other: &Self) -> bool;
}

impl SameBits for Vec3 {
    #[cfg_attr(inline_lanes, inline(always))]
    fn same_bits(&self, other: &Self) -> bool {
        let differ = |a: f32, b: f32| a.to_bits() ^ b.to_bits();
        differ(self.x, other.x) | differ(self.y, other.y) | differ(self.z, other.z) == 0
    }
}

impl SameBits for Quat {
    #[cfg_attr(inline_lanes, inline(always))]
    fn same_bits(&self, other: &Self) -> bool {
        self.xyz().same_bits(&other.xyz()) && self.w.to_bits() == other.w.to_bits()
    }
}

impl SameBits for Mat3 {
    #[cfg_attr(inline_lanes, inline(always))]
    fn same_bits(&self, other: &Self) -> bool {
        self.x_axis.same_bits(&other.x_axis)
            && self.y_axis.same_bits(&other.y_axis)
            && self.z_axis.same_bits(&other.z_axis)
    }
}

impl SameBits for SpinStamp {
    #[cfg_attr(inline_lanes, inline(always))]
    fn same_bits(&self, other: &Self) -> bool {
        self == other
    }
}

/// Writes a field of a component, unless it has those bits already.
pub(super) fn write<T, F: SameBits>(
    component: &mut Mut<T>,
    field: impl Fn(&mut T) -> &mut F,
    value: F,
) {
    if !field(component.bypass_change_detection()).same_bits(&value) {
        *field(component) = value;
    }
}
