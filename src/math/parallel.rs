//! Sharing work among the compute pool.

use std::sync::{Mutex, PoisonError};

use bevy::tasks::{ComputeTaskPool, TaskPool};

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
    let helpers = pool.thread_num().min(jobs.len() - 1);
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
