//! Cutting a surface down to what is inside some planes, a triangle at a time.

use bevy::math::DVec3;

use super::region::Plane;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Face {
    Skin,
    /// On a cut that lies in the upper surface of the fluid.
    Waterplane,
    OtherCut,
}

pub(super) struct Clipper<'a> {
    /// Each with the kind of face that closes its cut.
    planes: &'a [(Plane, Face)],
    is_solid: bool,
    polygon: Vec<DVec3>,
}

impl<'a> Clipper<'a> {
    pub fn new(planes: &'a [(Plane, Face)], is_solid: bool) -> Self {
        Self { planes, is_solid, polygon: Vec::new() }
    }

    /// Visits what is left of a `triangle`. For a solid it also visits faces that close the cuts, which may overlap and cancel.
    ///
    /// Those fan out over the section of the whole solid. To close the cuts of other such faces would take a time exponential in the planes.
    #[inline]
    pub fn clip(&mut self, triangle: [DVec3; 3], visit: &mut impl FnMut([DVec3; 3], Face)) {
        let (planes, mut cuts, mut is_outside) = (self.planes, 0, false);
        // What the last plane to cut it leaves, from where its outline comes in to where that goes out.
        let mut inside = [DVec3::ZERO; 4];
        for (index, &(plane, face)) in planes.iter().enumerate() {
            let height = |corner: usize| plane.height(triangle[corner]);
            let heights @ [a, b, c] = [height(0), height(1), height(2)];
            let (leaving, entering) = match [a < 0.0, b < 0.0, c < 0.0] {
                [true, true, true] => continue,
                [false, false, false] => {
                    is_outside = true;
                    continue;
                }
                [true, false, third] => ((0, 1), if third { (1, 2) } else { (2, 0) }),
                [first, true, false] => ((1, 2), if first { (2, 0) } else { (0, 1) }),
                [false, second, true] => ((2, 0), if second { (0, 1) } else { (1, 2) }),
            };
            let on = |(a, b): (usize, usize)| {
                crossing((triangle[a], heights[a]), (triangle[b], heights[b]))
            };
            inside = [on(entering), triangle[entering.1], triangle[leaving.0], on(leaving)];
            cuts += 1;
            if self.is_solid {
                let hub = plane.normal * (plane.offset / plane.normal.length_squared());
                let others = planes.iter().enumerate().filter(|other| other.0 != index);
                let others = others.map(|(at, other)| along(other.0, plane, at > index));
                self.trim([hub, inside[0], inside[3]], others, |cap| visit(cap, face));
            }
        }
        let (mut skin, [a, b, c, d]) = (|corners| visit(corners, Face::Skin), inside);
        match cuts {
            _ if is_outside => {}
            0 => skin(triangle),
            1 if b == c => skin([a, b, d]),
            1 => [[a, b, d], [b, c, d]].into_iter().for_each(skin),
            _ => self.trim(triangle, planes.iter().map(|it| it.0), skin),
        }
    }

    /// Visits the triangles of what is inside all the `planes`, by Sutherland and Hodgman's method.
    #[inline]
    fn trim(
        &mut self,
        triangle: [DVec3; 3],
        planes: impl Iterator<Item = Plane>,
        mut visit: impl FnMut([DVec3; 3]),
    ) {
        let mut planes = planes.peekable();
        if planes.peek().is_none() {
            return visit(triangle);
        }
        let polygon = &mut self.polygon;
        polygon.clear();
        polygon.extend(triangle);
        let mut first = 0;
        for plane in planes {
            let (Some(&last), end) = (polygon[first..].last(), polygon.len()) else { return };
            let mut last = (last, plane.height(last));
            for index in first..end {
                let next = (polygon[index], plane.height(polygon[index]));
                if (last.1 < 0.0) != (next.1 < 0.0) {
                    polygon.push(crossing(last, next));
                }
                if next.1 < 0.0 {
                    polygon.push(next.0);
                }
                last = next;
            }
            first = end;
        }
        if let [hub, rim @ ..] = &polygon[first..] {
            rim.array_windows().for_each(|&[from, to]| visit([*hub, from, to]));
        }
    }
}

/// Where the height is zero between two points, each with its height.
fn crossing((from, start): (DVec3, f64), (to, end): (DVec3, f64)) -> DVec3 {
    from.lerp(to, start / (start - end))
}

/// A plane that cuts `base` where `plane` does. Where the two are all but one, their faces then still share out the cut, or cancel.
/// Where they are just the same, `base` has it all if it `wins_tie`.
fn along(plane: Plane, base: Plane, wins_tie: bool) -> Plane {
    let sign = if plane.normal.dot(base.normal) > 0.0 { 1.0 } else { -1.0 };
    let margin = if wins_tie && sign > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
    Plane {
        normal: plane.normal - base.normal * sign,
        offset: plane.offset - base.offset * sign + margin,
        ..plane
    }
}
