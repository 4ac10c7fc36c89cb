//! The contact of two convex shapes, and which of those with the links of a ring are real.

use crate::{
    geometry::points::ContactPoints,
    math::sort::CompactSort,
    shape::{posed::PosedConvex, tolerances::LINEAR_SLOP},
};

/// Links of a ring that are near each other have at least this cosine between their normals with one shape, and
/// between their quaternions.
const NEXT_LINK_COSINE: f64 = 0.98;

/// Two links have found one contact if its places are within this share of the size, and its normals within this
/// cosine. Two would be twice as stiff as one, and the second would come and go.
const SAME_PLACE: f64 = 0.1;
const SAME_DIRECTION: f64 = 0.9999;

/// Two convex shapes within the margin of each other.
#[derive(Clone)]
pub(crate) struct FacetPair<'a> {
    pub shapes: [PosedConvex<'a>; 2],
    /// The triangle of a mesh or the link of a ring that each is, or else zero.
    pub facets: [u32; 2],
    pub contact: ContactPoints,
    /// Whether a link of a ring could not turn far enough to face the other shape.
    pub is_askew: bool,
    /// Whether one side is a patch or a gentle ridge of a mesh, whose plane will do wherever the other lands.
    pub is_smooth: bool,
}

impl<'a> FacetPair<'a> {
    pub fn new(shapes: [PosedConvex<'a>; 2], facets: [u32; 2], contact: ContactPoints) -> Self {
        Self { shapes, facets, contact, is_askew: false, is_smooth: false }
    }

    /// The same contact with the two shapes in the other order.
    pub fn flipped(self) -> Self {
        let Self { shapes: [a, b], facets: [i, j], contact, .. } = self;
        Self { shapes: [b, a], facets: [j, i], contact: contact.flipped(), ..self }
    }

    /// Whether the two have found one contact, as the links on each side of a joint do.
    fn is_same_contact(&self, other: &Self, size: f64) -> bool {
        let distance = self.contact.deepest().position.distance(other.contact.deepest().position);
        distance < SAME_PLACE * size
            && self.contact.normal.dot(other.contact.normal) > SAME_DIRECTION
    }

    /// Whether this is a link beside the `true_one`, which would make a corner where the ring has none. Two rings
    /// may touch all the way round, so there each link counts.
    fn is_false_corner(&self, true_one: &Self) -> bool {
        let Some(side) = (0..2).find(|&side| self.facets[1 - side] == 0) else { return false };
        let (link, other) = (self.shapes[side], true_one.shapes[side]);
        self.is_askew
            && !true_one.is_askew
            && self.contact.separation() >= true_one.contact.separation()
            && self.contact.normal.dot(true_one.contact.normal) > NEXT_LINK_COSINE
            && link.rotation.dot(other.rotation).abs() > NEXT_LINK_COSINE
    }
}

/// Those of `pairs` that the true ring would have too.
pub(crate) fn without_false_links<'a>(pairs: &[FacetPair<'a>], size: f64) -> Vec<FacetPair<'a>> {
    let slop = LINEAR_SLOP * size;
    let (near, mut kept): (Vec<_>, Vec<_>) =
        pairs.iter().partition(|pair| pair.contact.separation() < slop);
    let is_true = |pair: &&&FacetPair| !near.iter().any(|other| pair.is_false_corner(other));
    let mut by_depth = Vec::from_iter(near.iter().filter(is_true));
    by_depth.compact_sort_by(|one, other| {
        one.contact.separation().total_cmp(&other.contact.separation())
    });
    let first_near = kept.len();
    for pair in by_depth {
        if !kept[first_near..].iter().any(|other| pair.is_same_contact(other, size)) {
            kept.push(pair);
        }
    }
    kept.compact_sort_by_key(|pair| pair.facets);
    kept.into_iter().cloned().collect()
}
