//! Work that must not run on the event loop. A panic in it goes on from where it is awaited.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{LazyLock, mpsc},
    thread,
};

use tokio::{
    sync::oneshot,
    task::{self, JoinError},
};

/// Runs `work` on the runtime's blocking pool.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(task::spawn_blocking(work).await).await
}

/// The value of a task that has ended.
pub(super) async fn joined<T>(outcome: Result<T, JoinError>) -> T {
    match outcome.map_err(JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => panic::resume_unwind(panic),
        // The runtime is shutting down, and this task with it.
        Err(Err(_)) => std::future::pending().await,
    }
}

type Work = Box<dyn FnOnce() + Send>;

/// If the thread cannot be started, its receiver is gone and every send fails.
static PARSER_THREAD: LazyLock<mpsc::Sender<Work>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel::<Work>();
    let _ = thread::Builder::new().spawn(move || {
        for work in receiver {
            work();
        }
    });
    sender
});

/// Runs `work` on the one thread that builds snapshots. glibc gives each thread a heap of its own,
/// and on the pool every one of them would grow to hold a snapshot or two.
pub(super) async fn on_parser_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let (sender, receiver) = oneshot::channel();
    let work: Work = Box::new(move || {
        let _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)));
    });
    if let Err(mpsc::SendError(work)) = PARSER_THREAD.send(work) {
        work();
    }
    match receiver.await {
        Ok(Ok(value)) => value,
        Ok(Err(panic)) => panic::resume_unwind(panic),
        Err(_) => std::future::pending().await,
    }
}
