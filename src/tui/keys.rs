//! The one table of keys. Dispatch, the hints, the help and the manual all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Show(View),
    Partition(isize),
    Rows(isize),
    Pages(isize),
    /// To the first row or the last.
    End(isize),
    Sideways(isize),
    Focus(isize),
    Open,
    Back,
    Filter,
    Sort,
    Reverse,
    Mine,
    Fit,
    Unpin,
    OtherTrends,
    Export,
    Refresh,
    Step(isize),
    /// By so many seconds.
    Jump(i64),
    Play,
    Help,
    Repaint,
    Suspend,
    Quit,
}

/// Where a key works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Always,
    Live,
    Replay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Plain(KeyCode),
    Control(char),
}

/// Keys that belong together.
pub struct Binding {
    pub label: &'static str,
    /// For the hints at the foot of the screen.
    pub hint: &'static str,
    pub help: &'static str,
    pub when: When,
    pub keys: &'static [(Key, Action)],
}

const fn letter(letter: char) -> Key {
    Key::Plain(KeyCode::Char(letter))
}

const fn bind(
    when: When,
    label: &'static str,
    hint: &'static str,
    help: &'static str,
    keys: &'static [(Key, Action)],
) -> Binding {
    Binding {
        label,
        hint,
        help,
        when,
        keys,
    }
}

const HOUR: i64 = 3600;

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use {Action::*, Key::*, KeyCode as K, When::*};
    &[
        bind(Always, "1-5", "view", "Nodes, Map, Jobs, Scheduler or Trends", &[
            (letter('1'), Show(View::Nodes)), (letter('2'), Show(View::Map)), (letter('3'), Show(View::Jobs)),
            (letter('4'), Show(View::Scheduler)), (letter('5'), Show(View::Trends)),
        ]),
        bind(Always, "←→", "partition", "switch partition", &[(Plain(K::Left), Partition(-1)), (Plain(K::Right), Partition(1))]),
        bind(Always, "↑↓", "move", "move in the focused pane; also k and j", &[
            (Plain(K::Up), Rows(-1)), (Plain(K::Down), Rows(1)), (letter('k'), Rows(-1)), (letter('j'), Rows(1)),
        ]),
        bind(Always, "pgup pgdn", "page", "move by a page", &[(Plain(K::PageUp), Pages(-1)), (Plain(K::PageDown), Pages(1))]),
        bind(Always, "home end", "ends", "go to the first or last row; also g and G", &[
            (Plain(K::Home), End(-1)), (Plain(K::End), End(1)), (letter('g'), End(-1)), (letter('G'), End(1)),
        ]),
        bind(Always, "h l", "sideways", "move sideways on the map", &[(letter('h'), Sideways(-1)), (letter('l'), Sideways(1))]),
        bind(Always, "tab", "focus", "focus the next pane", &[(Plain(K::Tab), Focus(1)), (Plain(K::BackTab), Focus(-1))]),
        bind(Always, "enter", "detail", "open the node or job: its jobs, or why it waits", &[(Plain(K::Enter), Open)]),
        bind(Always, "esc", "back", "close it, or clear the filter", &[(Plain(K::Esc), Back)]),
        bind(Always, "/", "filter", "filter by name, model, state, user or reason", &[(letter('/'), Filter)]),
        bind(Always, "s", "sort", "sort another way; S reverses", &[(letter('s'), Sort), (letter('S'), Reverse)]),
        bind(Always, "m", "mine", "show only your own jobs", &[(letter('m'), Mine)]),
        bind(Always, "f", "fit", "would a job start? Type sbatch's options; enter pins it", &[(letter('f'), Fit)]),
        bind(Live, "p", "unpin", "unpin the request", &[(letter('p'), Unpin)]),
        bind(Live, "t", "log/live", "trends from the log, or since the dashboard opened", &[(letter('t'), OtherTrends)]),
        bind(Always, "e", "export", "write this partition's JSON document into the current folder", &[(letter('e'), Export)]),
        bind(Live, "r", "refresh", "refresh now", &[(letter('r'), Refresh)]),
        bind(Replay, ", .", "step", "one snapshot back or on", &[(letter(','), Step(-1)), (letter('.'), Step(1))]),
        bind(Replay, "< >", "hour", "an hour back or on", &[(letter('<'), Jump(-HOUR)), (letter('>'), Jump(HOUR))]),
        bind(Replay, "[ ]", "day", "a day back or on", &[(letter('['), Jump(-24 * HOUR)), (letter(']'), Jump(24 * HOUR))]),
        bind(Replay, "{ }", "first/last", "the first or last snapshot", &[(letter('{'), Step(isize::MIN)), (letter('}'), Step(isize::MAX))]),
        bind(Replay, "space", "play", "play or pause", &[(letter(' '), Play)]),
        bind(Always, "?", "help", "help, warnings and this client's RPC rate", &[(letter('?'), Help), (Plain(K::F(1)), Help)]),
        bind(Always, "ctrl-l", "repaint", "repaint the screen", &[(Control('l'), Repaint)]),
        bind(Always, "ctrl-z", "suspend", "suspend", &[(Control('z'), Suspend)]),
        bind(Always, "q", "quit", "quit; also ctrl-c", &[(letter('q'), Quit), (Control('c'), Quit)]),
    ]
};

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        match event.code {
            KeyCode::Char(letter) if event.modifiers.contains(KeyModifiers::CONTROL) => {
                Self::Control(letter)
            }
            code => Self::Plain(code),
        }
    }
}

/// The bindings of a replay, or of the live dashboard.
pub fn active(in_replay: bool) -> impl Iterator<Item = &'static Binding> {
    BINDINGS
        .iter()
        .filter(move |binding| binding.when != if in_replay { When::Live } else { When::Replay })
}

pub fn action(key: Key, in_replay: bool) -> Option<Action> {
    active(in_replay)
        .flat_map(|binding| binding.keys)
        .find(|bound| bound.0 == key)
        .map(|bound| bound.1)
}

/// What `key` does to a line of input.
pub fn edit(key: Key) -> Option<tui_input::InputRequest> {
    use {Key::*, KeyCode as K, tui_input::InputRequest::*};
    Some(match key {
        Plain(K::Char(letter)) if !letter.is_control() => InsertChar(letter),
        Plain(K::Backspace) | Control('h') => DeletePrevChar,
        Plain(K::Delete) | Control('d') => DeleteNextChar,
        Plain(K::Left) | Control('b') => GoToPrevChar,
        Plain(K::Right) | Control('f') => GoToNextChar,
        Plain(K::Home) | Control('a') => GoToStart,
        Plain(K::End) | Control('e') => GoToEnd,
        Control('w') => DeletePrevWord,
        Control('u') => DeleteLine,
        Control('k') => DeleteTillEnd,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_key_is_bound_twice() {
        let keys: Vec<_> = super::BINDINGS
            .iter()
            .flat_map(|binding| binding.keys)
            .map(|bound| bound.0)
            .collect();
        for (index, key) in keys.iter().enumerate() {
            assert!(!keys[..index].contains(key), "{key:?}");
        }
    }
}
