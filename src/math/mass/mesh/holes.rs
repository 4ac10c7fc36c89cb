//! The solid inside a surface that has holes, once each is capped.

use std::collections::BTreeMap;

use bevy::math::DVec3;

use super::{
    components::{Component, connected_components},
    flux::ROUNDING,
    surface::Solid,
    winding::rewound,
};
use crate::math::{
    disjoint_sets::DisjointSets,
    geometry::{bounds::Bounds, triangles::Triangles},
    mass::moments::Moments,
    sort::CompactSort,
};

/// What the open pieces of `triangles` enclose together, with a fan over each hole. `None` if they are flat.
pub(crate) fn filled(triangles: &Triangles) -> Option<Solid> {
    let bounds = Bounds::of(triangles.points());
    let (origin, mut volume) = (bounds.center(), Moments::ZERO);
    connected_components(triangles, bounds, |component| {
        if !component.is_closed() {
            let component = Component { triangles: &rewound(&component), ..component };
            let surface = component.triangles.iter().map(|&triangle| triangles.corners(triangle));
            for corners in surface.chain(caps(triangles, &component)) {
                volume.add_cone(corners.map(|corner| corner - origin));
            }
        }
    });
    let extent = 2.0 * bounds.half_size().max_element();
    let noise = 10.0 * ROUNDING * extent * extent * extent;
    (volume.measure.abs() > noise).then(|| Solid { inside: volume.about(origin), bounds })
}

/// An edge that has no opposite one.
struct RimEdge {
    welded: [u32; 2],
    ends: [DVec3; 2],
}

/// A triangle from each edge of each hole to the middle of its rim.
fn caps(triangles: &Triangles, component: &Component) -> Vec<[DVec3; 3]> {
    let mut edges = rim_edges(triangles, component);
    let mut corners = Vec::from_iter(edges.iter().flat_map(|edge| edge.welded));
    corners.sort_unstable();
    corners.dedup();
    let number = |corner: u32| corners.partition_point(|&other| other < corner);
    let mut sets = DisjointSets::new(corners.len());
    for RimEdge { welded: [from, to], .. } in &edges {
        sets.join(number(*from) as u32, number(*to) as u32);
    }
    let labels = sets.labels();
    let hole = |edge: &RimEdge| labels[number(edge.welded[0])];
    edges.compact_sort_by_key(hole);

    let mut caps = Vec::new();
    for rim in edges.chunk_by(|one, other| hole(one) == hole(other)) {
        let middle = rim.iter().map(|edge| edge.ends[0]).sum::<DVec3>() / rim.len() as f64;
        caps.extend(rim.iter().map(|edge| [edge.ends[1], edge.ends[0], middle]));
    }
    caps
}

fn rim_edges(triangles: &Triangles, component: &Component) -> Vec<RimEdge> {
    let mut unpaired = BTreeMap::<[u32; 2], Vec<[DVec3; 2]>>::new();
    for &triangle in component.triangles {
        let [a, b, c] = triangles.corners(triangle);
        for ([from, to], ends) in
            component.edges(triangle).into_iter().zip([[a, b], [b, c], [c, a]])
        {
            match unpaired.remove(&[to, from]) {
                Some(opposite) if opposite.len() > 1 => {
                    _ = unpaired.insert([to, from], opposite[1..].to_vec())
                }
                None if from != to => unpaired.entry([from, to]).or_default().push(ends),
                _ => {}
            }
        }
    }
    unpaired
        .into_iter()
        .flat_map(|(welded, all)| all.into_iter().map(move |ends| RimEdge { welded, ends }))
        .collect()
}
