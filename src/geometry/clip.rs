//! Cutting a face of one shape to the sides of a face of another, by Sutherland and Hodgman's method.

use bevy::math::DVec3;

use super::{face::Corner, feature::Feature};

/// A corner of what is left of the face that is cut, which is the *incident* one. The other is the *reference*.
#[derive(Clone, Copy)]
pub(crate) struct ClipVertex {
    /// On the incident face.
    pub position: DVec3,
    pub on_reference: Feature,
    pub on_incident: Feature,
    /// The edge that leads to the next vertex, and whether it is one of the reference's.
    edge: Feature,
    is_cut: bool,
}

/// A convex polygon, which may be only a segment or a point.
#[derive(Default)]
pub(crate) struct Polygon {
    /// Each cut adds what it keeps to the end, and the polygon is all from `start` on.
    vertices: Vec<ClipVertex>,
    start: usize,
}

impl Polygon {
    #[inline]
    pub fn vertices(&self) -> &[ClipVertex] {
        &self.vertices[self.start..]
    }

    #[inline]
    pub fn set(&mut self, corners: &[Corner]) {
        self.vertices.clear();
        self.start = 0;
        for (index, corner) in corners.iter().enumerate() {
            let next = corners.get(index + 1).unwrap_or(&corners[0]);
            self.vertices.push(ClipVertex {
                position: corner.position,
                on_reference: Feature::FACE,
                on_incident: Feature::corner(corner.number),
                edge: Feature::edge(corner.number, next.number),
                is_cut: false,
            });
        }
    }

    /// Keeps the part that is not beyond the plane through `point`, which stands on the reference's `side`.
    #[inline(always)]
    pub fn clip(&mut self, point: DVec3, outward: DVec3, side: Feature) {
        let height = |vertex: &ClipVertex| outward.dot(vertex.position - point);
        if !self.vertices().iter().fold(false, |any, vertex| any | (height(vertex) > 0.0)) {
            return;
        }
        let (start, end) = (self.start, self.vertices.len());
        let (mut from, is_polygon) = (self.vertices[end - 1], end - start > 2);
        let mut before = height(&from);
        for index in start..end {
            let to = self.vertices[index];
            let after = height(&to);
            // A segment has no way back from its end to its start.
            if (before > 0.0) != (after > 0.0) && (is_polygon || index > start) {
                let is_leaving = after > 0.0 && is_polygon;
                self.vertices.push(ClipVertex {
                    position: from.position
                        + (to.position - from.position) * (before / (before - after)),
                    on_reference: if from.is_cut { side.meeting(from.edge) } else { side },
                    on_incident: if from.is_cut { Feature::FACE } else { from.edge },
                    edge: if is_leaving { side } else { from.edge },
                    is_cut: is_leaving || from.is_cut,
                });
            }
            if after <= 0.0 {
                self.vertices.push(to);
            }
            (from, before) = (to, after);
        }
        self.start = end;
    }
}
