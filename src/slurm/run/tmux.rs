//! Asks tmux whether anybody can see this program.

use std::{env, time::Duration};

use tokio::process::Command;

use super::child::{self, Bounds};

/// The clients of this pane's session, of the sessions grouped with it, and of any other session
/// that shows its window. Older releases print nothing for the last two.
const CLIENT_COUNTS: &str =
    "#{session_attached} #{session_group_attached} #{window_active_clients}";

const BOUNDS: Bounds = Bounds {
    program: "tmux",
    max_bytes: 1 << 10,
    timeout: Duration::from_secs(2),
};

/// Whether tmux says that this program runs in a session that no terminal is attached to.
pub async fn is_detached() -> bool {
    let (Some(_), Some(pane)) = (env::var_os("TMUX"), env::var_os("TMUX_PANE")) else {
        return false;
    };
    let mut tmux = Command::new("tmux");
    tmux.args(["display-message", "-p", "-t"])
        .arg(pane)
        .arg(CLIENT_COUNTS);
    let Ok(finished) = child::run(tmux, None, BOUNDS, &mut |_| {}).await else {
        return false;
    };
    let counts = String::from_utf8_lossy(&finished.stdout);
    counts.starts_with('0') && counts.split_whitespace().all(|count| count == "0")
}
