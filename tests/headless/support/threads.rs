//! Playing one scene on compute pools of several sizes.

use std::{env, process::Command, thread};

use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};

/// Asserts that `digest` is the same on a pool of each size. A process has one pool, so the calling test runs itself again for each.
pub fn assert_same_on_pools(sizes: [usize; 3], digest: impl FnOnce() -> u64) {
    const VARIABLE: &str = "TUMBLE_TEST_THREADS";
    if let Ok(threads) = env::var(VARIABLE) {
        let threads = threads.parse().unwrap();
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads).build());
        let digest = digest();
        assert_eq!(ComputeTaskPool::get().thread_num(), threads);
        println!("\ndigest {digest}");
        return;
    }
    let [first, second, third] = sizes.map(|threads| {
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
            .env(VARIABLE, threads.to_string())
            .output()
            .unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().find(|line| line.starts_with("digest")).expect(&text).to_owned()
    });
    assert_eq!((&first, &first), (&second, &third));
}
