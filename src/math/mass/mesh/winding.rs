//! Winding the triangles of a surface all one way.

use bevy::platform::collections::HashMap;

use super::components::Component;

/// The triangles of `component`, each wound as its neighbours are. Most keep their winding, so a cavity stays one.
pub(super) fn rewound(component: &Component) -> Vec<[u32; 3]> {
    let mut triangles = component.triangles.to_vec();
    let neighbours = neighbours(component);
    let (mut is_flipped, mut sheet) = (vec![None; triangles.len()], Vec::new());
    for seed in 0..triangles.len() {
        if is_flipped[seed].is_some() {
            continue;
        }
        is_flipped[seed] = Some(false);
        sheet.clear();
        sheet.push((seed, false));
        let mut next = 0;
        while let Some(&(triangle, flips)) = sheet.get(next) {
            next += 1;
            for neighbour in neighbours[triangle].into_iter().flatten() {
                if is_flipped[neighbour.triangle].is_none() {
                    let flips = flips != neighbour.is_wound_against;
                    is_flipped[neighbour.triangle] = Some(flips);
                    sheet.push((neighbour.triangle, flips));
                }
            }
        }
        let seed_is_odd = 2 * sheet.iter().filter(|&&(_, flips)| flips).count() > sheet.len();
        for &(triangle, _) in sheet.iter().filter(|&&(_, flips)| flips != seed_is_odd) {
            triangles[triangle].reverse();
        }
    }
    triangles
}

#[derive(Clone, Copy)]
struct Neighbour {
    triangle: usize,
    is_wound_against: bool,
}

/// One triangle's use of an edge.
#[derive(Clone, Copy)]
struct HalfEdge {
    triangle: usize,
    side: usize,
    is_ascending: bool,
}

/// For each side of each triangle, the other triangle there, if there is just one.
fn neighbours(component: &Component) -> Vec<[Option<Neighbour>; 3]> {
    let mut uses = HashMap::<[u32; 2], Vec<HalfEdge>>::new();
    for (triangle, &corners) in component.triangles.iter().enumerate() {
        let edges = component.edges(corners);
        // One that has collapsed to a line would count twice on that.
        if edges.iter().all(|[from, to]| from != to) {
            for (side, [from, to]) in edges.into_iter().enumerate() {
                let half_edge = HalfEdge { triangle, side, is_ascending: from < to };
                uses.entry([from.min(to), from.max(to)]).or_default().push(half_edge);
            }
        }
    }
    let mut neighbours = vec![[None; 3]; component.triangles.len()];
    for uses in uses.values() {
        if let [one, other] = uses[..] {
            let is_wound_against = one.is_ascending == other.is_ascending;
            neighbours[one.triangle][one.side] =
                Some(Neighbour { triangle: other.triangle, is_wound_against });
            neighbours[other.triangle][other.side] =
                Some(Neighbour { triangle: one.triangle, is_wound_against });
        }
    }
    neighbours
}
