//! A node's state in every spelling that Slurm has used.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Idle,
    Mixed,
    Allocated,
    Down,
    Future,
    /// `UNKNOWN`, `ERROR`, or a word that a later Slurm brought.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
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
const MARKS: [(char, Flag); 8] = [
    ('$', Flag::Maintenance),
    ('^', Flag::RebootIssued),
    ('@', Flag::RebootRequested),
    ('#', Flag::PoweringUp),
    ('%', Flag::PoweringDown),
    ('~', Flag::PoweredDown),
    ('!', Flag::PowerDown),
    ('*', Flag::NotResponding),
];

/// The state as printed, such as `MIXED+DRAIN`. Unknown flags stay in the text and mean nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Name", into = "Name")]
pub struct NodeState {
    text: Name,
    base: Base,
    flags: u16,
}

fn flag(word: &str) -> Option<Flag> {
    Some(match word {
        "BLOCKED" => Flag::Blocked,
        "COMPLETING" => Flag::Completing,
        "DRAIN" | "DRAINED" | "DRAINING" => Flag::Drain,
        "FAIL" | "FAILING" => Flag::Fail,
        "INVALID_REG" | "INVAL" => Flag::Invalid,
        "MAINTENANCE" | "MAINT" => Flag::Maintenance,
        "NOT_RESPONDING" => Flag::NotResponding,
        "PLANNED" => Flag::Planned,
        "POWER_DOWN" => Flag::PowerDown,
        "POWERED_DOWN" | "POWER" => Flag::PoweredDown,
        "POWERING_DOWN" => Flag::PoweringDown,
        "POWERING_UP" => Flag::PoweringUp,
        "REBOOT_ISSUED" => Flag::RebootIssued,
        "REBOOT_REQUESTED" | "REBOOT" => Flag::RebootRequested,
        "RESERVED" => Flag::Reserved,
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
            "IDLE" | "PERFCTRS" => Base::Idle,
            "MIXED" | "DRAINING" | "FAILING" => Base::Mixed,
            "ALLOCATED" => Base::Allocated,
            "DOWN" => Base::Down,
            "FUTURE" => Base::Future,
            _ if flag(word).is_some() => Base::Idle,
            _ => Base::Other,
        };
        let flags = (words.chain([word]).filter_map(flag))
            .chain(
                MARKS
                    .iter()
                    .filter(|(mark, _)| marks.contains(*mark))
                    .map(|&(_, flag)| flag),
            )
            .chain(marks.contains('-').then_some(Flag::Planned))
            .chain(upper.ends_with('+').then_some(Flag::Completing))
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

    pub fn base(&self) -> Base {
        self.base
    }

    pub fn has(&self, flag: Flag) -> bool {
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
        use Flag::*;
        if self.text.starts_with(|c: char| c.is_ascii_lowercase()) {
            return self.text.clone(); // It came from sinfo.
        }
        let busy = matches!(self.base, Base::Mixed | Base::Allocated);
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
            base if self.has(Maintenance) && !busy && base != Base::Down && !self.has(Drain) => {
                marked("maint", "*", "")
            }
            _ if (self.has(RebootIssued) || self.has(RebootRequested)) && !busy => {
                marked("reboot", "^*", "")
            }
            _ if self.has(Drain) => word(if working { "draining" } else { "drained" }),
            _ if self.has(Fail) => marked(if working { "failing" } else { "fail" }, "*", ""),
            Base::Down => word("down"),
            Base::Allocated => marked(
                "allocated",
                "$^@#%~!*",
                if self.has(Completing) { "+" } else { "" },
            ),
            _ if self.has(Completing) => word("completing"),
            Base::Idle if word("idle") != "idle" => word("idle"),
            Base::Idle if self.has(Blocked) => "blocked".into(),
            Base::Idle if self.has(Reserved) => "reserved".into(),
            Base::Idle if self.has(Planned) => "planned".into(),
            Base::Idle => "idle".into(),
            Base::Mixed => marked(
                "mixed",
                "$^@#%~!*",
                if self.has(Planned) { "-" } else { "" },
            ),
            Base::Future => word("future"),
            Base::Other => {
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
            has("idle*", Flag::NotResponding)
                && has("mixed-", Flag::Planned)
                && has("idle~", Flag::PoweredDown)
        );
        assert!(!has("mixed", Flag::Planned));
    }
}
