//! The one table of keys. Dispatch, the hints, the help and the manual all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_input::InputRequest;

use super::place::Tab;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Show(Tab),
    Partition(isize),
    Move(Motion),
    Sideways(isize),
    Focus(isize),
    Open,
    Back,
    Zoom,
    Filter,
    Sort,
    Reverse,
    Group,
    OnlyMine,
    /// Shows a longer stretch of time, or for a negative number a shorter one.
    Span(isize),
    Copy,
    Fit,
    Unpin,
    OtherTrends,
    Export,
    Refresh,
    /// Moves a replay by so many snapshots.
    Step(isize),
    /// Moves a replay by so many seconds.
    Jump(i64),
    Play,
    Mouse,
    Theme,
    Help,
    Repaint,
    Suspend,
    Quit,
}

/// A movement of a cursor. A negative number is upwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Rows(isize),
    Pages(isize),
    ToFirst,
    ToLast,
}

impl Motion {
    /// Where it leads from row `from`, in a list of `length` rows that shows `page` at a time.
    pub fn apply(self, from: usize, length: usize, page: usize) -> usize {
        let last = length.saturating_sub(1);
        let to = match self {
            Self::Rows(rows) => from.saturating_add_signed(rows),
            Self::Pages(pages) => from.saturating_add_signed(pages * page.max(1) as isize),
            Self::ToFirst => 0,
            Self::ToLast => last,
        };
        to.min(last)
    }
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
    pub when: When,
    pub label: &'static str,
    pub help: &'static str,
    pub keys: &'static [(Key, Action)],
}

/// An action to name at the foot of the screen, and the word for what it does there.
#[derive(Clone, Copy, Debug)]
pub struct Hint(pub Action, pub &'static str);

impl Hint {
    pub const PARTITION: Self = Self(Action::Partition(1), "partition");
    pub const MOVE: Self = Self(Action::Move(Motion::Rows(1)), "move");
    pub const SCROLL: Self = Self(Action::Move(Motion::Rows(1)), "scroll");
    pub const FOCUS: Self = Self(Action::Focus(1), "next pane");
    pub const DETAIL: Self = Self(Action::Open, "detail");
    pub const FILTER: Self = Self(Action::Filter, "filter");
    pub const SORT: Self = Self(Action::Sort, "sort");
    pub const FIT: Self = Self(Action::Fit, "would it start?");
    pub const ZOOM: Self = Self(Action::Zoom, "zoom");
    pub const COPY: Self = Self(Action::Copy, "copy");
}

const fn letter(letter: char) -> Key {
    Key::Plain(KeyCode::Char(letter))
}

const fn bind(
    when: When,
    label: &'static str,
    help: &'static str,
    keys: &'static [(Key, Action)],
) -> Binding {
    Binding {
        when,
        label,
        help,
        keys,
    }
}

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use {Action::*, Key::*, KeyCode as K, Motion::*, When::*};
    &[
        bind(Always, "1-7", "Nodes, Map, Jobs, Scheduler, Trends, Timeline or Mine", &[
            (letter('1'), Show(Tab::Nodes)),
            (letter('2'), Show(Tab::Map)),
            (letter('3'), Show(Tab::Jobs)),
            (letter('4'), Show(Tab::Scheduler)),
            (letter('5'), Show(Tab::Trends)),
            (letter('6'), Show(Tab::Timeline)),
            (letter('7'), Show(Tab::Mine)),
        ]),
        bind(Always, "←→", "switch partition", &[
            (Plain(K::Left), Partition(-1)), (Plain(K::Right), Partition(1)),
        ]),
        bind(Always, "↑↓", "move in the focused pane; also k and j", &[
            (Plain(K::Up), Move(Rows(-1))), (Plain(K::Down), Move(Rows(1))),
            (letter('k'), Move(Rows(-1))), (letter('j'), Move(Rows(1))),
        ]),
        bind(Always, "pgup pgdn", "move by a page", &[
            (Plain(K::PageUp), Move(Pages(-1))), (Plain(K::PageDown), Move(Pages(1))),
        ]),
        bind(Always, "home end", "go to the first or last row; also g and G", &[
            (Plain(K::Home), Move(ToFirst)), (Plain(K::End), Move(ToLast)),
            (letter('g'), Move(ToFirst)), (letter('G'), Move(ToLast)),
        ]),
        bind(Always, "h l", "move sideways on the map, or through time", &[
            (letter('h'), Sideways(-1)), (letter('l'), Sideways(1)),
        ]),
        bind(Always, "+ -", "show a shorter or a longer stretch of time", &[
            (letter('+'), Span(-1)), (letter('='), Span(-1)), (letter('-'), Span(1)),
        ]),
        bind(Always, "tab", "focus the next pane", &[
            (Plain(K::Tab), Focus(1)), (Plain(K::BackTab), Focus(-1)),
        ]),
        bind(Always, "enter", "open the node or job: its jobs, or why it waits", &[(Plain(K::Enter), Open)]),
        bind(Always, "esc", "close the detail, or clear the filter", &[(Plain(K::Esc), Back)]),
        bind(Always, "/", "filter by name, model, state, user, account or QOS", &[(letter('/'), Filter)]),
        bind(Always, "s", "sort another way; S reverses", &[(letter('s'), Sort), (letter('S'), Reverse)]),
        bind(Always, "b", "group jobs by user or account, or nodes by hardware", &[(letter('b'), Group)]),
        bind(Always, "m", "show only your own jobs", &[(letter('m'), OnlyMine)]),
        bind(Always, "f", "would a job start? Type sbatch's options; enter pins it", &[(letter('f'), Fit)]),
        bind(Live, "p", "unpin the request", &[(letter('p'), Unpin)]),
        bind(Always, "y", "copy the fix, job id or node; press again for the next", &[
            (letter('y'), Copy), (Control('y'), Copy),
        ]),
        bind(Always, "z", "zoom the focused pane", &[(letter('z'), Zoom)]),
        bind(Live, "t", "switch Trends between the log and the live figures", &[(letter('t'), OtherTrends)]),
        bind(Always, "e", "write this partition's JSON document into the current folder", &[(letter('e'), Export)]),
        bind(Live, "r", "refresh now", &[(letter('r'), Refresh)]),
        bind(Replay, ", .", "one snapshot back or forward", &[(letter(','), Step(-1)), (letter('.'), Step(1))]),
        bind(Replay, "< >", "an hour back or forward", &[(letter('<'), Jump(-HOUR)), (letter('>'), Jump(HOUR))]),
        bind(Replay, "[ ]", "a day back or forward", &[(letter('['), Jump(-DAY)), (letter(']'), Jump(DAY))]),
        bind(Replay, "{ }", "the first or last snapshot", &[
            (letter('{'), Step(isize::MIN)), (letter('}'), Step(isize::MAX)),
        ]),
        bind(Replay, "space", "play or pause", &[(letter(' '), Play)]),
        bind(Always, "M", "release the mouse, to select text, or take it again", &[(letter('M'), Mouse)]),
        bind(Always, "T", "try the next theme: dark, light or colour-blind", &[(letter('T'), Theme)]),
        bind(Always, "?", "help, warnings and the load on Slurm", &[
            (letter('?'), Help), (Plain(K::F(1)), Help),
        ]),
        bind(Always, "ctrl-l", "repaint the screen", &[(Control('l'), Repaint)]),
        bind(Always, "ctrl-z", "suspend", &[(Control('z'), Suspend)]),
        bind(Always, "q", "quit; also ctrl-c", &[(letter('q'), Quit), (Control('c'), Quit)]),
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

impl Binding {
    pub fn has(&self, action: Action) -> bool {
        self.keys.iter().any(|(_, bound)| *bound == action)
    }
}

/// The bindings of a replay, or of the live dashboard.
pub fn active(in_replay: bool) -> impl Iterator<Item = &'static Binding> {
    let left_out = if in_replay { When::Live } else { When::Replay };
    BINDINGS
        .iter()
        .filter(move |binding| binding.when != left_out)
}

pub fn action(key: Key, in_replay: bool) -> Option<Action> {
    let mut keys = active(in_replay).flat_map(|binding| binding.keys);
    let (_, action) = keys.find(|(bound, _)| *bound == key)?;
    Some(*action)
}

/// What `key` does to a line of input.
pub fn edit(key: Key) -> Option<InputRequest> {
    use {InputRequest::*, Key::*, KeyCode as K};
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
        let mut seen = Vec::new();
        for (key, _) in super::BINDINGS.iter().flat_map(|binding| binding.keys) {
            assert!(!seen.contains(key), "{key:?}");
            seen.push(*key);
        }
    }
}
