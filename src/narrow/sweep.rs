//! The contact that two convex shapes will have when they hit.

use crate::{
    collision::shape_pair::ShapePair,
    geometry::{cast::cast, contact::Clipper, points::ContactPoints},
    shape::{posed::PosedConvex, tolerances::LINEAR_SLOP},
};

/// Shapes that close by less than this share of their relative travel are sliding past each other.
const MIN_CLOSING: f64 = 0.01;

pub(crate) struct SweptContact {
    /// With the second shape moved to where it is at `time`.
    pub contact: ContactPoints,
    /// The share of the travel.
    pub time: f64,
}

impl ShapePair<'_> {
    /// The contact that the second of `shapes` makes as it travels, given the one at the `start`. `None` if it misses.
    ///
    /// A contact holds a shape off a whole plane, so one taken at the start would turn it aside from an
    /// edge that it was going to miss. A hit counts only if it would get as deep as the slop.
    pub fn sweep(
        &self,
        clipper: &mut Clipper,
        shapes @ [a, b]: [PosedConvex; 2],
        start: ContactPoints,
    ) -> Option<SweptContact> {
        let ((direction, length), slop) =
            (self.travel.normalize_and_length(), LINEAR_SLOP * self.size);
        let (closing, separation) = (-direction.dot(start.normal), start.separation());
        if closing <= MIN_CLOSING || separation <= -0.5 * slop || separation >= closing * length {
            return Some(SweptContact { contact: start, time: 0.0 });
        }
        let [first, second] = self.supports(shapes);
        let (distance, normal) = match first.plane_normal().or(second.plane_normal()) {
            None if separation > 0.0 => {
                let hit = cast(&first, &second, direction, self.margin)?;
                (hit.distance, hit.normal.unwrap_or(start.normal))
            }
            _ => (separation / closing, start.normal),
        };
        let sinking = slop / (-direction.dot(normal)).max(MIN_CLOSING);
        let time = if distance < length { (distance + sinking) / length } else { 1.0 };
        let contact =
            self.contact(clipper, [a, b.moved(self.travel * time)], Some(normal), self.margin)?;
        (-direction.dot(contact.normal) > MIN_CLOSING).then_some(SweptContact { contact, time })
    }
}
