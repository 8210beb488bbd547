//! The limit on commands at once, which comes down where a host cannot start so many.

use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::{Semaphore, SemaphorePermit};

/// Login nodes limit each user's processes, and sshd the sessions on one connection.
const MOST_AT_ONCE: usize = 6;

pub struct Slots {
    free: Semaphore,
    limit: AtomicUsize,
}

/// One command's turn. Dropping it lets the next command run.
pub struct Slot<'a> {
    slots: &'a Slots,
    permit: Option<SemaphorePermit<'a>>,
}

impl Slots {
    pub fn new() -> Self {
        Self {
            free: Semaphore::new(MOST_AT_ONCE),
            limit: AtomicUsize::new(MOST_AT_ONCE),
        }
    }

    /// Waits for a turn.
    pub async fn take(&self) -> Slot<'_> {
        Slot {
            slots: self,
            // The semaphore is never closed.
            permit: self.free.acquire().await.ok(),
        }
    }

    /// Brings back the slots that were given up.
    pub fn restore(&self) {
        let limit = self.limit.swap(MOST_AT_ONCE, Ordering::Relaxed);
        self.free.add_permits(MOST_AT_ONCE - limit);
    }
}

impl Slot<'_> {
    /// Lowers the limit by this slot, unless it is the last. Returns whether it did.
    pub fn give_up(self) -> bool {
        let limit = &self.slots.limit;
        if limit.load(Ordering::Relaxed) == 1 {
            return false;
        }
        limit.fetch_sub(1, Ordering::Relaxed);
        if let Some(permit) = self.permit {
            permit.forget();
        }
        true
    }
}
