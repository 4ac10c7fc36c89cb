//! Graph colouring: sorting the edges of an island into sets that can be solved side by side.

/// A colour for each edge, such that no two edges of one colour share a dynamic body.
///
/// An edge is the indices of its two bodies. Each takes the lowest colour that is free, of the 64 that a
/// bit set holds, and past those a colour of its own.
pub(crate) fn color_edges(
    edges: impl Iterator<Item = [usize; 2]>,
    body_count: usize,
    is_dynamic: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let mut used_colors = vec![0_u64; body_count];
    let color = |(index, [a, b]): (usize, [usize; 2])| {
        let color = (used_colors[a] | used_colors[b]).trailing_ones();
        let Some(bit) = 1_u64.checked_shl(color) else { return u64::BITS as usize + index };
        for body in [a, b].into_iter().filter(|&body| is_dynamic(body)) {
            used_colors[body] |= bit;
        }
        color as usize
    };
    edges.enumerate().map(color).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_of_one_color_share_no_dynamic_body_even_around_a_hub() {
        let mut random = fastrand::Rng::with_seed(4);
        // Body 0 is fixed, and body 1 has more edges than there are bits.
        let edges: Vec<_> = (0..600)
            .map(|_| [random.choice([0, 1, 2, 3, 4]).unwrap(), random.usize(5..90)])
            .collect();
        let colors = color_edges(edges.iter().copied(), 90, |body| body != 0);
        assert!(colors.iter().any(|&color| color >= 64));
        for (index, edge) in edges.iter().enumerate() {
            for other in (0..index).filter(|&other| colors[other] == colors[index]) {
                assert!(edge.iter().all(|body| *body == 0 || !edges[other].contains(body)));
            }
        }
    }

    #[test]
    fn bodies_that_touch_only_the_ground_all_get_one_color() {
        assert_eq!(color_edges((1..100).map(|body| [0, body]), 100, |body| body != 0), [0; 99]);
    }
}
