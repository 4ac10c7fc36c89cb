//! A stable sort that is quick to compile.
//!
//! The standard library's is compiled anew for each call, to some forty functions. That adds up to a ninth of an unoptimised
//! build. So it is kept for long lists on each tick, and this one serves the rest.

use core::cmp::Ordering;

/// Up to this length an insertion sort is the fastest, and it allocates nothing.
const SHORT: usize = 20;

/// These give the same order as `sort_by` and `sort_by_key`.
pub(crate) trait CompactSort<T> {
    fn compact_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn compact_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.compact_sort_by(|one, other| key(one).cmp(&key(other)));
    }
}

impl<T> CompactSort<T> for [T] {
    fn compact_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if self.len() <= SHORT {
            return insertion_sort(self, compare);
        }
        let order = sorted_indices(self.len(), &|one, other| compare(&self[one], &self[other]));
        if let Some(order) = order {
            permute(order, &mut |one, other| self.swap(one, other));
        }
    }
}

fn insertion_sort<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for next in 1..items.len() {
        let mut place = next;
        while place > 0 && compare(&items[place - 1], &items[place]).is_gt() {
            items.swap(place - 1, place);
            place -= 1;
        }
    }
}

/// `None` if they are in order as they are.
fn sorted_indices(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Option<Vec<usize>> {
    if (1..count).all(|index| compare(index - 1, index).is_le()) {
        return None;
    }
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|&one, &other| compare(one, other));
    Some(order)
}

/// Brings the item at `sources[place]` to each place, one cycle after another.
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            let source = core::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_order_of_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let mut items = Vec::from_iter((0..length).map(|index| (random.u8(..20), index)));
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            items.compact_sort_by_key(|item| item.0);
            assert_eq!(items, expected);
        }
    }
}
