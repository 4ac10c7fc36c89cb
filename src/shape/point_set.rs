//! Finding the furthest of many points, four at a time.

use bevy::prelude::*;

/// Points, laid out for [`furthest`](Self::furthest). There is at least one.
#[derive(Debug)]
pub(crate) struct PointSet {
    /// The x, the y and the z of each four. The last block is filled up with its first point.
    blocks: Vec<[Vec4; 3]>,
}

impl PointSet {
    pub fn new(points: &[Vec3]) -> Self {
        let block = |points: &[Vec3]| {
            let four = [0, 1, 2, 3].map(|lane| *points.get(lane).unwrap_or(&points[0]));
            [0, 1, 2].map(|axis| Vec4::from(four.map(|point| point[axis])))
        };
        Self { blocks: points.chunks(4).map(block).collect() }
    }

    /// The index of the first point that lies furthest along `direction`.
    #[inline(always)]
    pub fn furthest_index(&self, direction: Vec3) -> usize {
        let (mut heights, mut indices) = (Vec4::MIN, Vec4::ZERO);
        let mut next = Vec4::new(0.0, 1.0, 2.0, 3.0);
        for &[x, y, z] in &self.blocks {
            let height = x * direction.x + y * direction.y + z * direction.z;
            let is_further = height.cmpgt(heights);
            heights = Vec4::select(is_further, height, heights);
            indices = Vec4::select(is_further, next, indices);
            next += 4.0;
        }
        let is_furthest = heights.cmpeq(Vec4::splat(heights.max_element()));
        Vec4::select(is_furthest, indices, Vec4::MAX).min_element() as usize
    }

    /// The indices of the points that lie further than `level` along `direction`. It may go on past the last point.
    pub fn indices_beyond(&self, direction: Vec3, level: f32) -> impl Iterator<Item = usize> {
        let masks = self.blocks.iter().map(move |&[x, y, z]| {
            let height = x * direction.x + y * direction.y + z * direction.z;
            height.cmpgt(Vec4::splat(level)).bitmask()
        });
        masks.enumerate().filter(|&(_, mask)| mask != 0).flat_map(|(block, mask)| {
            (0..4).filter(move |lane| mask & (1 << lane) != 0).map(move |lane| 4 * block + lane)
        })
    }

    /// The first point that lies furthest along `direction`.
    #[inline(always)]
    pub fn furthest(&self, direction: Vec3) -> Vec3 {
        self.get(self.furthest_index(direction))
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Vec3 {
        let ([x, y, z], lane) = (&self.blocks[index / 4], index % 4);
        Vec3::new(x[lane], y[lane], z[lane])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_first_of_the_furthest_as_a_scan_does() {
        let mut random = fastrand::Rng::with_seed(7);
        for count in 1..200 {
            // Whole numbers make many ties.
            let mut vector = || Vec3::from([(); 3].map(|()| f32::from(random.i8(-2..3))));
            let (points, direction) = (Vec::from_iter((0..count).map(|_| vector())), vector());
            let height = points.iter().map(|it| it.dot(direction)).fold(f32::MIN, f32::max);
            let first = points.iter().position(|it| it.dot(direction) == height).unwrap();
            assert_eq!(PointSet::new(&points).furthest_index(direction), first);
            assert_eq!(PointSet::new(&points).furthest(direction), points[first]);
        }
        assert_eq!(PointSet::new(&[Vec3::X; 5]).furthest(Vec3::NAN), Vec3::X);
    }
}
