//! The matter that a set of triangles encloses, however they were exported.

use bevy::math::{DAffine3, DVec3};

use super::{
    components::{Component, connected_components},
    flux::{Flux, ROUNDING},
    triangles::{TRIANGLES_PER_JOB, Triangles},
    winding::rewound,
};
use crate::math::{
    geometry::{bounds::Bounds, tensor::second_moments_of},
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

/// How many of the largest solids are tried as the holder of a cavity.
const MAX_HOLDERS: usize = 64;

struct Integrals {
    area: Moments,
    volume: Moments,
    bounds: Bounds,
}

impl Triangles<'_> {
    /// The area of `some`, about `origin`, and if they are `closed`, their cones' volume and their bounds.
    fn integrate(&self, some: &[[u32; 3]], origin: DVec3, closed: bool) -> Integrals {
        let (mut area, mut volume, mut extent) = (Moments::ZERO, Moments::ZERO, Bounds::EMPTY);
        for &triangle in some {
            let [a, b, c] = self.corners(triangle);
            let corners = [a - origin, b - origin, c - origin];
            area.add_triangle(corners);
            if closed {
                volume.add_cone(corners);
                extent = extent.with(a).with(b).with(c);
            }
        }
        Integrals { area, volume, bounds: extent }
    }

    /// The flux of `some`, moved from `center` and scaled, and the sum of their edges' signatures.
    fn flux(&self, some: &[[u32; 3]], center: DVec3, scale: f64) -> (Flux, DVec3) {
        let (mut flux, mut boundary) = (Flux::default(), DVec3::ZERO);
        for &triangle in some {
            let [a, b, c] = self.corners(triangle).map(|corner| (corner - center) * scale);
            flux.add_triangle([a, b, c]);
            boundary += signature(a, b) + signature(b, c) + signature(c, a);
        }
        (flux, boundary)
    }
}

/// The inside of a closed surface. Its measure is negative if the surface is wound inward.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solid {
    pub inside: Distribution,
    pub bounds: Bounds,
}

impl Solid {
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
        let MassProperties { mass, center, tensor } = parts.sum();
        let winding = solids.iter().map(|solid| solid.inside.measure).sum::<f64>().signum();
        let spread = second_moments_of(tensor) * mass.recip();
        (mass > 0.0).then(|| Self {
            inside: Distribution { measure: mass * winding, center, spread },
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
}

impl Patch {
    /// The solid that the patches enclose together, each under its map.
    pub fn close<'a>(
        patches: impl Iterator<Item = (&'a Self, &'a DAffine3)> + Clone,
    ) -> Option<Solid> {
        let each = patches.clone().map(|(patch, affine)| patch.bounds.mapped(affine));
        let bounds = each.fold(Bounds::EMPTY, Bounds::union);
        let (from_unit, mut flux) = (unit_frame(bounds), Flux::default());
        let to_unit = from_unit.inverse();
        for (patch, affine) in patches {
            flux += patch.flux.mapped(&(to_unit * *affine * unit_frame(patch.bounds)));
        }
        let inside = flux.volume()?.about(DVec3::ZERO).mapped_solid(&from_unit);
        Some(Solid { inside, bounds })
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
        let (center, scale) = (bounds.center(), unit_frame(bounds).matrix3.x_axis.x.recip());
        let (mut solids, mut shell) = (Vec::new(), MassProperties::ZERO);
        let (mut patch, mut boundary) = (None::<Box<Patch>>, DVec3::ZERO);
        let mut has_mixed_winding = false;
        connected_components(triangles, bounds, |as_given| {
            let is_closed = as_given.is_closed();
            let turned = (!is_closed && as_given.has_mixed_winding()).then(|| rewound(&as_given));
            let component = turned.as_deref().unwrap_or(as_given.triangles);
            let edges_pair_up = is_closed
                || turned.is_some() && Component { triangles: component, ..as_given }.is_closed();
            has_mixed_winding |= turned.is_some();
            let origin = triangles.corners(component[0])[0];
            let (mut area, mut volume, mut extent) = (Moments::ZERO, Moments::ZERO, Bounds::EMPTY);
            let jobs = || component.chunks(TRIANGLES_PER_JOB);
            for part in par_map(jobs(), |job| triangles.integrate(job, origin, edges_pair_up)) {
                area += part.area;
                volume += part.volume;
                extent = extent.union(part.bounds);
            }
            shell += area.about(origin).with_mass(area.measure);

            let noise = ROUNDING * area.measure * extent.half_size().max_element();
            if edges_pair_up && volume.measure.abs() > noise {
                solids.push(Solid { inside: volume.about(origin), bounds: extent });
            } else if area.measure > 0.0 {
                let patch =
                    patch.get_or_insert_with(|| Box::new(Patch { flux: Flux::default(), bounds }));
                for (flux, edges) in par_map(jobs(), |job| triangles.flux(job, center, scale)) {
                    patch.flux += flux;
                    boundary += edges;
                }
            }
        });

        // A T-junction, or a seam whose two sides differ by rounding, still closes.
        let alone = patch
            .as_deref()
            .filter(|_| boundary.length() < MAX_OPEN_BOUNDARY)
            .map(|patch| (patch, &DAffine3::IDENTITY));
        if let Some(solid) = alone.and_then(|alone| Patch::close([alone].into_iter())) {
            solids.push(solid);
            patch = None;
        }
        let spread = second_moments_of(shell.tensor) * shell.mass.max(f64::MIN_POSITIVE).recip();
        let shell = Distribution { measure: shell.mass, center: shell.center, spread };
        Self { solid: Solid::merge(&solids), patch, shell, has_mixed_winding }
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
