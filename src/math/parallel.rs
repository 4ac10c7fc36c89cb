//! Sharing work among the compute pool.

use core::{
    iter::repeat_with,
    sync::atomic::{AtomicUsize, Ordering},
};
use std::sync::{LazyLock, Mutex, PoisonError};

use bevy::tasks::{ComputeTaskPool, TaskPool, available_parallelism};

/// More threads at work than this would only take turns, and all would wait for the one that is put aside.
static CORES: LazyLock<usize> = LazyLock::new(available_parallelism);

/// The result of `work` on each of `jobs`, in order.
///
/// The caller works too. Each thread starts on a run of its own, and then helps with the others. So one pass after another
/// over the same data finds it in the same core's cache. A single job wakes no thread.
pub(crate) fn par_map<T: Send, R: Send>(
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut jobs = Vec::from_iter(jobs);
    if jobs.len() == 1 {
        return vec![work(jobs.remove(0))];
    }
    let slots = Vec::from_iter(jobs.into_iter().map(|job| Mutex::new((Some(job), None))));
    share_out(slots.len(), &|index| {
        let (job, result) = &mut *slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        *result = job.take().map(&work);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect()
}

/// Calls `work` with each index below `count`. It is not generic, so that the pool's code is compiled only once.
fn share_out(count: usize, work: &(dyn Fn(usize) + Sync)) {
    if count == 0 {
        return;
    }
    let pool = ComputeTaskPool::get_or_init(TaskPool::default);
    // A game that has made its pool larger than the cores gets all of it.
    let threads = (pool.thread_num() + 1).min(CORES.max(pool.thread_num())).min(count);
    let start_of = |run: usize| run * count / threads;
    let nexts = Vec::from_iter((0..threads).map(|run| AtomicUsize::new(start_of(run))));
    let work_from = &|first: usize| {
        for run in (first..threads).chain(0..first) {
            let indices = repeat_with(|| nexts[run].fetch_add(1, Ordering::Relaxed));
            indices.take_while(|&index| index < start_of(run + 1)).for_each(work);
        }
    };
    pool.scope(|scope| {
        (1..threads).for_each(|run| scope.spawn(async move { work_from(run) }));
        work_from(0);
    });
}

/// Visits some of `rows` over the compute pool, `per_job` at a time, and returns what each job has gathered.
///
/// Each of `picks` is the index of a row, and a value for its visit. Of two for one row, either is visited.
#[cfg(feature = "contacts")]
pub(crate) fn par_visit<T: Send, G: Default + Send>(
    mut rows: &mut [T],
    picks: impl Iterator<Item = (usize, u32)>,
    per_job: usize,
    visit: impl Fn(&mut T, usize, u32, &mut G) + Sync,
) -> Vec<G> {
    let mut picks = Vec::from_iter(picks.map(|(row, value)| (row as u64) << 32 | u64::from(value)));
    picks.sort_unstable();
    let (row_of, mut end) = (|pick: u64| (pick >> 32) as usize, 0);
    picks.dedup_by_key(|pick| row_of(*pick));
    let jobs = picks.chunks(per_job).map(|picks| {
        let start = core::mem::replace(&mut end, row_of(picks[picks.len() - 1]) + 1);
        let own;
        (own, rows) = core::mem::take(&mut rows).split_at_mut(end - start);
        (start, own, picks)
    });
    par_map(jobs, |(start, rows, picks)| {
        let mut gathered = G::default();
        for &pick in picks {
            visit(&mut rows[row_of(pick) - start], row_of(pick), pick as u32, &mut gathered);
        }
        gathered
    })
}

/// As [`par_map`] if `is_shared`, and otherwise all on this thread.
#[cfg(feature = "contacts")]
pub(crate) fn par_map_if<T: Send, R: Send>(
    is_shared: bool,
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if is_shared { par_map(jobs, work) } else { jobs.into_iter().map(work).collect() }
}
