//! An indexed list of triangles.

use std::borrow::Cow;

use bevy::math::{DVec3, Vec3};

/// Enough to be worth a thread. It is fixed, so that the sums do not depend on how many there are.
#[cfg(feature = "mesh")]
pub(crate) const TRIANGLES_PER_JOB: usize = 1 << 14;

/// Finite positions, and triangles whose indices are all in range.
#[derive(Clone)]
pub(crate) struct Triangles<'a> {
    pub positions: Cow<'a, [[f32; 3]]>,
    pub indices: Cow<'a, [[u32; 3]]>,
}

impl Triangles<'_> {
    #[inline]
    pub fn corners(&self, [a, b, c]: [u32; 3]) -> [DVec3; 3] {
        let position = |index: u32| Vec3::from(self.positions[index as usize]).as_dvec3();
        [position(a), position(b), position(c)]
    }

    /// The positions that some triangle uses, each once.
    #[cfg(any(feature = "mesh", feature = "contacts"))]
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        let mut used = vec![false; self.positions.len()];
        self.indices.as_flattened().iter().for_each(|&index| used[index as usize] = true);
        let positions = self.positions.iter().zip(used).filter(|&(_, used)| used);
        positions.map(|(&position, _)| Vec3::from(position).as_dvec3())
    }

    /// Adds them to another mesh, under `affine`. A mirror keeps their outside outside.
    #[cfg(feature = "mesh")]
    pub fn append_mapped(
        &self,
        affine: &bevy::math::DAffine3,
        positions: &mut Vec<[f32; 3]>,
        indices: &mut Vec<[u32; 3]>,
    ) {
        let (first, is_mirror) = (positions.len() as u32, affine.matrix3.determinant() < 0.0);
        let wound =
            self.indices.iter().map(|&[a, b, c]| if is_mirror { [a, c, b] } else { [a, b, c] });
        indices.extend(wound.map(|triangle| triangle.map(|index| first + index)));
        let mapped =
            self.positions.iter().map(|&it| affine.transform_point3(Vec3::from(it).as_dvec3()));
        positions.extend(mapped.map(|position| position.as_vec3().to_array()));
    }

    #[cfg(feature = "mesh")]
    pub fn iter(&self) -> impl Iterator<Item = [DVec3; 3]> + Clone {
        self.indices.iter().map(|&triangle| self.corners(triangle))
    }
}
