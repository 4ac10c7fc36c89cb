//! Sharing work among the compute pool.

use std::sync::{LazyLock, Mutex, PoisonError};

use bevy::tasks::{ComputeTaskPool, TaskPool, available_parallelism};

/// More threads at work than this would only take turns, and all would wait for the one that is put aside.
static CORES: LazyLock<usize> = LazyLock::new(available_parallelism);

/// The result of `work` on each of `jobs`, in order.
///
/// The caller works too, and each thread takes the next job as it comes free. A task for every job would
/// spend longer waking threads than some jobs take. A single job wakes none.
pub(crate) fn par_map<T: Send, R: Send + 'static>(
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let jobs = Vec::from_iter(jobs);
    if jobs.len() <= 1 {
        return jobs.into_iter().map(work).collect();
    }
    let pool = ComputeTaskPool::get_or_init(TaskPool::default);
    let helpers = pool.thread_num().min(jobs.len().min(*CORES) - 1);
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || Vec::from_iter(core::iter::from_fn(next).map(|(index, job)| (index, work(job))));

    let mut done = Vec::new();
    let helped = pool.scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(async { drain() }));
        done = drain();
    });
    done.extend(helped.into_iter().flatten());
    done.sort_unstable_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// As [`par_map`] if `is_shared`, and otherwise all on this thread.
#[cfg(feature = "contacts")]
pub(crate) fn par_map_if<T: Send, R: Send + 'static>(
    is_shared: bool,
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if is_shared { par_map(jobs, work) } else { jobs.into_iter().map(work).collect() }
}
