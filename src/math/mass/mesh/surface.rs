//! The matter that a set of triangles encloses, however they were exported.

use core::ops::AddAssign;

use bevy::math::{DAffine3, DMat3, DVec3};

use super::{
    components::{Component, connected_components},
    flux::{Flux, ROUNDING},
    winding::rewound,
};
use crate::math::{
    geometry::{
        bounds::Bounds,
        triangles::{TRIANGLES_PER_JOB, Triangles},
    },
    mass::{
        moments::{Distribution, Moments},
        properties::MassProperties,
    },
    parallel::par_map,
    sort::CompactSort,
};

/// Triangles may still enclose a solid if the [`signature`]s of their edges add up to less than this, in
/// the frame in which their bounds are one unit from the origin.
const MAX_OPEN_BOUNDARY: f64 = 0.01;

/// An open piece beside closed ones is a sheet whose thickness is this share of the root of its area. So a decal weighs next to
/// nothing, and the open body of a car is a few millimetres thick.
const SHEET_THICKNESS: f64 = 1e-3;

/// A tetrahedron has the fewest.
const MIN_SOLID_TRIANGLES: usize = 4;

/// How many of the largest solids are tried as the holder of a cavity.
const MAX_HOLDERS: usize = 64;

struct Integrals {
    area: Moments,
    volume: Moments,
    bounds: Bounds,
}

impl Triangles<'_> {
    /// The area of `some`, about `origin`, their bounds, and if they are `closed`, their cones' volume.
    fn integrate(&self, some: &[[u32; 3]], origin: DVec3, closed: bool) -> Integrals {
        let (mut area, mut volume, mut extent) = (Moments::ZERO, Moments::ZERO, Bounds::EMPTY);
        for &triangle in some {
            let [a, b, c] = self.corners(triangle);
            let corners = [a - origin, b - origin, c - origin];
            area.add_triangle(corners);
            extent = extent.with(a).with(b).with(c);
            if closed {
                volume.add_cone(corners);
            }
        }
        Integrals { area, volume, bounds: extent }
    }

    /// What `add` makes of `some`, in the frame in which `bounds` reach one unit from the origin.
    fn sum_in_unit_frame<T: Default + AddAssign + Send + 'static>(
        &self,
        some: &[[u32; 3]],
        bounds: Bounds,
        add: impl Fn(&mut T, [DVec3; 3]) + Sync,
    ) -> T {
        let (center, scale) = (bounds.center(), unit_frame(bounds).matrix3.x_axis.x.recip());
        let jobs = par_map(some.chunks(TRIANGLES_PER_JOB), |job| {
            let mut sum = T::default();
            for &triangle in job {
                add(&mut sum, self.corners(triangle).map(|corner| (corner - center) * scale));
            }
            sum
        });
        let mut total = T::default();
        jobs.into_iter().for_each(|sum| total += sum);
        total
    }

    /// What `some`, which lie within `bounds`, enclose though their edges do not pair up.
    fn enclosed(&self, some: &[[u32; 3]], bounds: Bounds) -> Option<Solid> {
        let add_edges = |sum: &mut DVec3, [a, b, c]: [DVec3; 3]| {
            *sum += signature(a, b) + signature(b, c) + signature(c, a);
        };
        if some.len() < MIN_SOLID_TRIANGLES
            || self.sum_in_unit_frame(some, bounds, add_edges).length() >= MAX_OPEN_BOUNDARY
        {
            return None;
        }
        Solid::inside(&self.sum_in_unit_frame(some, bounds, Flux::add_triangle), bounds)
    }
}

/// The inside of a closed surface. Its measure is negative if the surface is wound inward.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solid {
    pub inside: Distribution,
    pub bounds: Bounds,
}

impl Solid {
    /// `flux` is in the frame in which `bounds` reach one unit from the origin. `None` if it is not that of a closed surface.
    fn inside(flux: &Flux, bounds: Bounds) -> Option<Self> {
        let inside = flux.volume()?.about(DVec3::ZERO).mapped_solid(&unit_frame(bounds));
        Some(Self { inside, bounds })
    }

    pub fn mapped(self, affine: &DAffine3) -> Self {
        Self { inside: self.inside.mapped_solid(affine), bounds: self.bounds.mapped(affine) }
    }

    /// The volume of each solid: negative for a cavity, and positive for the rest however they are
    /// wound. A cavity is wound against a solid whose bounds surround it.
    pub fn volumes(solids: &[Self]) -> Vec<f64> {
        let mut by_size: Vec<_> = (0..solids.len()).collect();
        let size = |index: usize| solids[index].inside.measure.abs();
        by_size.compact_sort_by(|&a, &b| size(b).total_cmp(&size(a)));
        let volume = |solid: &Self| {
            let mut holders = by_size.iter().take(MAX_HOLDERS).map(|&index| &solids[index]);
            let outermost = holders.find(|holder| {
                holder.bounds.surrounds(solid.bounds)
                    && holder.inside.measure.abs() > solid.inside.measure.abs()
            });
            solid.inside.measure * outermost.unwrap_or(solid).inside.measure.signum()
        };
        solids.iter().map(volume).collect()
    }

    fn merge(solids: &[Self]) -> Option<Self> {
        let volumes = Self::volumes(solids);
        let parts =
            solids.iter().zip(&volumes).map(|(solid, &volume)| solid.inside.with_mass(volume));
        let whole = Distribution::of(parts.sum());
        let winding = solids.iter().map(|solid| solid.inside.measure).sum::<f64>().signum();
        (whole.measure > 0.0).then(|| Self {
            inside: Distribution { measure: whole.measure * winding, ..whole },
            bounds: solids.iter().map(|solid| solid.bounds).fold(Bounds::EMPTY, Bounds::union),
        })
    }
}

/// Triangles that enclose nothing alone, but may together with others.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    /// In the frame in which `bounds` reach one unit from the origin.
    flux: Flux,
    bounds: Bounds,
    area: Distribution,
}

impl Patch {
    /// Its matter under `affine`, as a thin sheet beside solids. The measure is a volume.
    pub fn sheet(&self, affine: &DAffine3) -> Distribution {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = affine.matrix3;
        let growth = (x.cross(y).length() + y.cross(z).length() + z.cross(x).length()) / 3.0;
        let area = self.area.mapped(affine, growth);
        Distribution { measure: area.measure * area.measure.sqrt() * SHEET_THICKNESS, ..area }
    }

    /// The solid that the patches enclose together, each under its map.
    pub fn close<'a>(
        patches: impl Iterator<Item = (&'a Self, &'a DAffine3)> + Clone,
    ) -> Option<Solid> {
        let each = patches.clone().map(|(patch, affine)| patch.bounds.mapped(affine));
        let bounds = each.fold(Bounds::EMPTY, Bounds::union);
        let (to_unit, mut flux) = (unit_frame(bounds).inverse(), Flux::default());
        for (patch, affine) in patches {
            flux += patch.flux.mapped(&(to_unit * *affine * unit_frame(patch.bounds)));
        }
        Solid::inside(&flux, bounds)
    }
}

fn unit_frame(bounds: Bounds) -> DAffine3 {
    let extent = bounds.half_size().max_element().max(f32::MIN_POSITIVE.into());
    DAffine3::from_translation(bounds.center()) * DAffine3::from_scale(DVec3::splat(extent))
}

/// All that is needed of a mesh to weigh any instance of it.
#[derive(Clone, Debug)]
pub(crate) struct Surface {
    /// What its closed pieces enclose.
    pub solid: Option<Solid>,
    /// Its other triangles.
    pub patch: Option<Box<Patch>>,
    /// The area of all of them.
    pub shell: Distribution,
    /// Whether some of its triangles had to be turned over.
    #[cfg_attr(not(feature = "contacts"), expect(dead_code, reason = "only a collider asks"))]
    pub has_mixed_winding: bool,
}

impl Surface {
    pub fn new(triangles: &Triangles) -> Self {
        let bounds = Bounds::of(triangles.points());
        let (mut solids, mut shell) = (Vec::new(), MassProperties::ZERO);
        let (mut open, mut has_mixed_winding) = (Vec::new(), false);
        let mut open_area = MassProperties::ZERO;
        connected_components(triangles, bounds, |as_given| {
            let is_closed = as_given.is_closed();
            let turned = (!is_closed && as_given.has_mixed_winding()).then(|| rewound(&as_given));
            let component = turned.as_deref().unwrap_or(as_given.triangles);
            let edges_pair_up = is_closed
                || turned.is_some() && Component { triangles: component, ..as_given }.is_closed();
            has_mixed_winding |= turned.is_some();
            let origin = triangles.corners(component[0])[0];
            let (mut area, mut volume, mut extent) = (Moments::ZERO, Moments::ZERO, Bounds::EMPTY);
            let jobs = component.chunks(TRIANGLES_PER_JOB);
            for part in par_map(jobs, |job| triangles.integrate(job, origin, edges_pair_up)) {
                area += part.area;
                volume += part.volume;
                extent = extent.union(part.bounds);
            }
            let own_shell = area.about(origin).with_mass(area.measure);
            shell += own_shell;

            let noise = ROUNDING * area.measure * extent.half_size().max_element();
            if edges_pair_up && volume.measure.abs() > noise {
                solids.push(Solid { inside: volume.about(origin), bounds: extent });
            } else if let Some(solid) = triangles.enclosed(component, extent) {
                // It has T-junctions.
                solids.push(solid);
            } else if area.measure > 0.0 {
                open.extend_from_slice(component);
                open_area += own_shell;
            }
        });

        // A seam whose two sides differ by rounding parts a solid into pieces, which still close together.
        if let Some(solid) = triangles.enclosed(&open, bounds) {
            solids.push(solid);
            open.clear();
        }
        let patch = (!open.is_empty()).then(|| {
            let flux = triangles.sum_in_unit_frame(&open, bounds, Flux::add_triangle);
            Box::new(Patch { flux, bounds, area: Distribution::of(open_area) })
        });
        let (solid, shell) = (Solid::merge(&solids), Distribution::of(shell));
        Self { solid, patch, shell, has_mixed_winding }
    }
}

/// A vector that the opposite edge cancels, whole or in pieces, and that little else does.
///
/// Evenly spread holes, as in a geodesic cage, balance in every polynomial that [`Flux`] tries.
#[inline]
fn signature(from: DVec3, to: DVec3) -> DVec3 {
    let edge = to - from;
    let line = from.cross(to).dot(DVec3::new(0.8, -0.5, 0.3)) + edge.dot(DVec3::new(0.1, 0.2, 0.3));
    edge * (line.abs() / edge.length().max(f64::MIN_POSITIVE))
}
