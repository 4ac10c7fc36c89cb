//! Sorting the edges of an island into groups that can be solved side by side, in SIMD lanes.

/// So many groups are filled at a time. An edge that fits none of them has the oldest closed as it is.
const OPEN_GROUPS: usize = 16;

/// Up to `N` edges, of which no two share a body that moves.
#[derive(Clone, Copy)]
pub(crate) struct EdgeGroup<const N: usize> {
    pub count: usize,
    /// The number that each edge came with.
    pub edges: [u32; N],
    /// For each side, the body of each edge. Past the `count` they are zero.
    pub bodies: [[u32; N]; 2],
}

impl<const N: usize> EdgeGroup<N> {
    const EMPTY: Self = Self { count: 0, edges: [0; N], bodies: [[0; N]; 2] };

    fn has(&self, body: u32) -> bool {
        // With no early exit this is a few vector instructions.
        body != 0 && self.bodies.as_flattened().iter().fold(false, |has, &it| has | (it == body))
    }
}

/// Puts each of `edges` in the first open group that it fits. An edge is a number and two bodies, of which body zero
/// does not move.
pub(crate) fn group_edges<const N: usize>(
    edges: impl Iterator<Item = (u32, [u32; 2])>,
) -> Vec<EdgeGroup<N>> {
    let (mut closed, mut open) = (Vec::new(), Vec::<EdgeGroup<N>>::new());
    for (edge, [a, b]) in edges {
        let index =
            open.iter().position(|group| !group.has(a) && !group.has(b)).unwrap_or_else(|| {
                if open.len() == OPEN_GROUPS {
                    closed.push(open.remove(0));
                }
                open.push(EdgeGroup::EMPTY);
                open.len() - 1
            });
        let group = &mut open[index];
        (group.edges[group.count], group.bodies[0][group.count], group.bodies[1][group.count]) =
            (edge, a, b);
        group.count += 1;
        if group.count == N {
            closed.push(open.remove(index));
        }
    }
    closed.append(&mut open);
    closed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_edge_is_in_one_group_with_no_other_of_its_bodies_even_around_a_hub() {
        let mut random = fastrand::Rng::with_seed(4);
        let edges = Vec::from_iter((0..600).map(|_| [random.u32(0..5), random.u32(5..90)]));
        let mut seen = Vec::new();
        for group in group_edges::<8>((0..).zip(edges.iter().copied())) {
            let mut bodies = Vec::new();
            for (lane, &edge) in group.edges[..group.count].iter().enumerate() {
                assert_eq!(group.bodies.map(|side| side[lane]), edges[edge as usize]);
                for body in edges[edge as usize].into_iter().filter(|&body| body != 0) {
                    assert!(!bodies.contains(&body));
                    bodies.push(body);
                }
                seen.push(edge);
            }
        }
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..600));
    }

    #[test]
    fn the_edges_of_a_chain_on_the_ground_fill_their_lanes() {
        let edges = (1..=400).flat_map(|body| [[0, body], [body, body + 1]]);
        assert!(group_edges::<8>((0..).zip(edges)).len() <= 103);
    }
}
