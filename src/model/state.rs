//! A node's state in every spelling that Slurm has used.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseState {
    Idle,
    Mixed,
    Allocated,
    Down,
    Future,
    /// `UNKNOWN`, `ERROR`, or a word that a later Slurm brought.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeFlag {
    Blocked,
    Completing,
    Drain,
    Fail,
    Invalid,
    Maintenance,
    NotResponding,
    Planned,
    PowerDown,
    PoweredDown,
    PoweringDown,
    PoweringUp,
    RebootIssued,
    RebootRequested,
    Reserved,
}

/// The marks that follow the state in sinfo, and in scontrol before 21.08, strongest first.
const MARKS: [(char, NodeFlag); 8] = [
    ('$', NodeFlag::Maintenance),
    ('^', NodeFlag::RebootIssued),
    ('@', NodeFlag::RebootRequested),
    ('#', NodeFlag::PoweringUp),
    ('%', NodeFlag::PoweringDown),
    ('~', NodeFlag::PoweredDown),
    ('!', NodeFlag::PowerDown),
    ('*', NodeFlag::NotResponding),
];

/// The state as printed, such as `MIXED+DRAIN`. Unknown flags stay in the text and mean nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Name", into = "Name")]
pub struct NodeState {
    text: Name,
    base: BaseState,
    flags: u16,
}

fn flag(word: &str) -> Option<NodeFlag> {
    Some(match word {
        "BLOCKED" => NodeFlag::Blocked,
        "COMPLETING" => NodeFlag::Completing,
        "DRAIN" | "DRAINED" | "DRAINING" => NodeFlag::Drain,
        "FAIL" | "FAILING" => NodeFlag::Fail,
        "INVALID_REG" | "INVAL" => NodeFlag::Invalid,
        "MAINTENANCE" | "MAINT" => NodeFlag::Maintenance,
        "NOT_RESPONDING" => NodeFlag::NotResponding,
        "PLANNED" => NodeFlag::Planned,
        "POWER_DOWN" => NodeFlag::PowerDown,
        "POWERED_DOWN" | "POWER" => NodeFlag::PoweredDown,
        "POWERING_DOWN" => NodeFlag::PoweringDown,
        "POWERING_UP" => NodeFlag::PoweringUp,
        "REBOOT_ISSUED" => NodeFlag::RebootIssued,
        "REBOOT_REQUESTED" | "REBOOT" => NodeFlag::RebootRequested,
        "RESERVED" => NodeFlag::Reserved,
        _ => return None,
    })
}

impl From<Name> for NodeState {
    fn from(text: Name) -> Self {
        let upper = smol_str::StrExt::to_ascii_uppercase_smolstr(text.as_str());
        let mut words = upper.split('+');
        let first = words.next().unwrap_or_default();
        let word = first.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
        let marks = &first[word.len()..];
        let base = match word {
            "IDLE" | "PERFCTRS" => BaseState::Idle,
            "MIXED" | "DRAINING" | "FAILING" => BaseState::Mixed,
            "ALLOCATED" => BaseState::Allocated,
            "DOWN" => BaseState::Down,
            "FUTURE" => BaseState::Future,
            _ if flag(word).is_some() => BaseState::Idle,
            _ => BaseState::Other,
        };
        let flags = (words.chain([word]).filter_map(flag))
            .chain(
                MARKS
                    .iter()
                    .filter(|(mark, _)| marks.contains(*mark))
                    .map(|&(_, flag)| flag),
            )
            .chain(marks.contains('-').then_some(NodeFlag::Planned))
            .chain(upper.ends_with('+').then_some(NodeFlag::Completing))
            .fold(0, |bits, flag| bits | 1 << flag as u16);
        Self { text, base, flags }
    }
}

impl From<NodeState> for Name {
    fn from(state: NodeState) -> Self {
        state.text
    }
}

impl NodeState {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn base(&self) -> BaseState {
        self.base
    }

    pub fn has(&self, flag: NodeFlag) -> bool {
        self.flags & 1 << flag as u16 != 0
    }

    /// The first flag that no release known to us prints.
    pub fn unknown_flag(&self) -> Option<&str> {
        const HARMLESS: [&str; 8] = [
            "CLOUD",
            "DYNAMIC",
            "DYNAMIC_FUTURE",
            "DYNAMIC_NORM",
            "EXTERNAL",
            "PERFCTRS",
            "POWER_UP",
            "RESUME",
        ];
        self.text
            .split('+')
            .skip(1)
            .find(|word| !word.is_empty() && flag(word).is_none() && !HARMLESS.contains(word))
    }

    /// The word that `sinfo -O StateLong` prints for this state, with its mark.
    pub fn long_word(&self) -> Name {
        use NodeFlag::*;
        if self.text.starts_with(|c: char| c.is_ascii_lowercase()) {
            return self.text.clone(); // It came from sinfo.
        }
        let busy = matches!(self.base, BaseState::Mixed | BaseState::Allocated);
        let marked = |word: &str, marks: &str, otherwise: &str| match MARKS
            .iter()
            .find(|(mark, flag)| marks.contains(*mark) && self.has(*flag))
        {
            Some((mark, _)) => smol_str::format_smolstr!("{word}{mark}"),
            None => smol_str::format_smolstr!("{word}{otherwise}"),
        };
        let word = |word: &str| marked(word, "$^@#%~!*", "");
        let working = busy || self.has(Completing);
        match self.base {
            _ if self.has(Invalid) => "inval".into(),
            base if self.has(Maintenance)
                && !busy
                && base != BaseState::Down
                && !self.has(Drain) =>
            {
                marked("maint", "*", "")
            }
            _ if (self.has(RebootIssued) || self.has(RebootRequested)) && !busy => {
                marked("reboot", "^*", "")
            }
            _ if self.has(Drain) => word(if working { "draining" } else { "drained" }),
            _ if self.has(Fail) => marked(if working { "failing" } else { "fail" }, "*", ""),
            BaseState::Down => word("down"),
            BaseState::Allocated => marked(
                "allocated",
                "$^@#%~!*",
                if self.has(Completing) { "+" } else { "" },
            ),
            _ if self.has(Completing) => word("completing"),
            BaseState::Idle if word("idle") != "idle" => word("idle"),
            BaseState::Idle if self.has(Blocked) => "blocked".into(),
            BaseState::Idle if self.has(Reserved) => "reserved".into(),
            BaseState::Idle if self.has(Planned) => "planned".into(),
            BaseState::Idle => "idle".into(),
            BaseState::Mixed => marked(
                "mixed",
                "$^@#%~!*",
                if self.has(Planned) { "-" } else { "" },
            ),
            BaseState::Future => word("future"),
            BaseState::Other => {
                let base = self
                    .text
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next();
                word(&base.unwrap_or_default().to_lowercase())
            }
        }
    }

    /// `idle`, `mixed`, `allocated`, `drain` or `down`, else the long word itself.
    pub fn normalized(&self) -> Name {
        let word = self.long_word();
        ["idle", "mixed", "allocated", "drain", "down"]
            .into_iter()
            .find(|class| word.starts_with(class))
            .map_or(word, Name::new_static)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_sinfos_word_for_every_spelling() {
        for (text, word, class) in [
            ("MIXED+DRAIN+RESERVED", "draining", "drain"),
            ("IDLE+DRAIN", "drained", "drain"),
            ("DOWN+DRAIN+NOT_RESPONDING", "drained*", "drain"),
            ("IDLE*", "idle*", "idle"),
            ("IDLE+CLOUD+POWER", "idle~", "idle"),
            ("DOWN+CLOUD+POWERING_DOWN", "down%", "down"),
            ("MIXED+PLANNED", "mixed-", "mixed"),
            ("IDLE+PLANNED", "planned", "planned"),
            ("IDLE+MAINTENANCE+RESERVED", "maint", "maint"),
            ("RESERVED", "reserved", "reserved"),
            ("ALLOCATED+COMPLETING", "allocated+", "allocated"),
            ("IDLE+SOME_NEW_FLAG", "idle", "idle"),
            ("UNKNOWN+NOT_RESPONDING", "unknown*", "unknown*"),
            ("drained", "drained", "drain"),
        ] {
            let state = NodeState::from(Name::from(text));
            assert_eq!(
                (&*state.long_word(), &*state.normalized()),
                (word, class),
                "{text}"
            );
        }
    }

    #[test]
    fn reads_sinfos_marks() {
        let has = |text: &str, flag| NodeState::from(Name::from(text)).has(flag);
        assert!(
            has("idle*", NodeFlag::NotResponding)
                && has("mixed-", NodeFlag::Planned)
                && has("idle~", NodeFlag::PoweredDown)
        );
        assert!(!has("mixed", NodeFlag::Planned));
    }
}
