//! Sharing work among the compute pool.

use std::sync::{LazyLock, Mutex, PoisonError};

use bevy::tasks::{ComputeTaskPool, TaskPool, available_parallelism};

/// More threads at work than this would only take turns, and all would wait for the one that is put aside.
static CORES: LazyLock<usize> = LazyLock::new(available_parallelism);

/// The result of `work` on each of `jobs`, in order.
///
/// The caller works too, and each thread takes the next job as it comes free. A task for every job would
/// spend longer waking threads than some jobs take. A single job wakes none.
pub(crate) fn par_map<T: Send, R: Send>(
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut jobs = Vec::from_iter(jobs);
    if jobs.len() == 1 {
        return vec![work(jobs.remove(0))];
    }
    let mut results = Vec::new();
    results.resize_with(jobs.len(), || None);
    let count = jobs.len();
    let queue = Mutex::new(jobs.into_iter().zip(&mut results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    on_threads(count, &|| {
        while let Some((job, result)) = next() {
            *result = Some(work(job));
        }
    });
    drop(queue);
    results.into_iter().flatten().collect()
}

/// Runs `work` on this thread and on the pool's at once, on at most `max_threads` in all. It is not generic, so that the pool's
/// code is compiled only once.
fn on_threads(max_threads: usize, work: &(dyn Fn() + Sync)) {
    if max_threads <= 1 {
        return work();
    }
    let pool = ComputeTaskPool::get_or_init(TaskPool::default);
    // A game that has made its pool larger than the cores gets all of it.
    let threads = (pool.thread_num() + 1).min(CORES.max(pool.thread_num()));
    let helpers = threads.min(max_threads) - 1;
    pool.scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(async { work() }));
        work();
    });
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
