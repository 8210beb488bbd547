//! What dashboards cost the controller of the campus lab, which has a policy and 10,000 accounts.

use std::{thread, time::Duration};

use crate::{
    support::{
        Ran,
        lab::{Guest, Lab},
    },
    user::User,
};

/// The user whose dashboard is in a tmux session that no terminal is attached to.
const AWAY: &str = "games";
/// The first poll asks for everything, and is over by then.
const FIRST_POLL: Duration = Duration::from_secs(5);

pub struct Campus {
    guest: Guest,
    away: User,
    lab: Lab,
}

impl Campus {
    pub fn up() -> Self {
        // The large lab has the first ports.
        let lab = Lab::beside(1, &["campus"]);
        lab.add_10_000_accounts();
        Self {
            guest: lab.guest(),
            away: User::of(&lab, AWAY),
            lab,
        }
    }

    /// Prints the RPCs of a dashboard that is looked at and of one that is not, over `time`.
    pub fn measure(&self, time: Duration) {
        let program = self.lab.path().join("slurmfrag");
        self.tmux(&format!("new-session -d {}", program.display()))
            .exits(0);
        let watched = self.guest.open(&[]);
        watched.wait_for("Queue");
        thread::sleep(FIRST_POLL);

        let users = [("bin", "on show"), (AWAY, "in a detached tmux session")];
        let before = users.map(|(user, _)| self.lab.rpcs(user));
        thread::sleep(time);
        for ((user, place), before) in users.into_iter().zip(before) {
            assert!(before > 0, "the dashboard {place} has not started");
            let rate = f64::from(self.lab.rpcs(user) - before) * 60.0 / time.as_secs_f64();
            println!("campus lab, {place}: {rate:.1} RPCs a minute");
        }
    }

    fn tmux(&self, command: &str) -> Ran {
        let line = format!("SHELL=/bin/sh tmux -S tmux.socket {command} </dev/null >/dev/null");
        self.away.paste(&line)
    }
}

impl Drop for Campus {
    fn drop(&mut self) {
        self.tmux("kill-server");
    }
}
