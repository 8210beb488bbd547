//! Work that must not run on the event loop. A panic in it goes on from where it is awaited.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{LazyLock, mpsc},
    thread,
};

use tokio::{sync::oneshot, task};

/// Runs `work` on the runtime's blocking pool.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match task::spawn_blocking(work)
        .await
        .map_err(task::JoinError::try_into_panic)
    {
        Ok(value) => value,
        Err(Ok(panic)) => panic::resume_unwind(panic),
        // The runtime is shutting down, and this task with it.
        Err(Err(_)) => std::future::pending().await,
    }
}

type Job = Box<dyn FnOnce() + Send>;

/// If the thread cannot be started, its receiver is gone and every send fails.
static BUILDER: LazyLock<mpsc::Sender<Job>> = LazyLock::new(|| {
    let (jobs, queue) = mpsc::channel::<Job>();
    let _ = thread::Builder::new().spawn(move || queue.into_iter().for_each(|job| job()));
    jobs
});

/// Runs `work` on the one thread that builds snapshots. glibc gives each thread a heap of its own,
/// and on the pool every one of them would grow to hold a snapshot or two.
pub(super) async fn building<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (done, outcome) = oneshot::channel();
    let job: Job = Box::new(move || drop(done.send(panic::catch_unwind(AssertUnwindSafe(work)))));
    if let Err(mpsc::SendError(job)) = BUILDER.send(job) {
        job();
    }
    match outcome.await {
        Ok(outcome) => outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)),
        Err(_) => std::future::pending().await,
    }
}
