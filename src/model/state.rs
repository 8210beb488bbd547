//! A node's state in every spelling that Slurm has used.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::{StrExt, format_smolstr};

use super::Name;

/// The first word of a node's state: `MIXED` in `MIXED+DRAIN`.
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

/// A word that follows the base state: `DRAIN` in `MIXED+DRAIN`.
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

/// Flags that Slurm prints and that do not affect whether a node takes jobs.
const HARMLESS_FLAGS: [&str; 8] = [
    "CLOUD",
    "DYNAMIC",
    "DYNAMIC_FUTURE",
    "DYNAMIC_NORM",
    "EXTERNAL",
    "PERFCTRS",
    "POWER_UP",
    "RESUME",
];

/// The state as printed, such as `MIXED+DRAIN`. Unknown flags stay in the text and mean nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Name", into = "Name")]
pub struct NodeState {
    text: Name,
    base: BaseState,
    flags: u16,
}

impl NodeFlag {
    fn bit(self) -> u16 {
        1 << self as u16
    }
}

fn parse_flag(word: &str) -> Option<NodeFlag> {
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

fn parse_base(word: &str) -> BaseState {
    match word {
        "IDLE" | "PERFCTRS" => BaseState::Idle,
        "MIXED" | "DRAINING" | "FAILING" => BaseState::Mixed,
        "ALLOCATED" => BaseState::Allocated,
        "DOWN" => BaseState::Down,
        "FUTURE" => BaseState::Future,
        // For an idle node that has a flag, sinfo prints the flag alone.
        _ if parse_flag(word).is_some() => BaseState::Idle,
        _ => BaseState::Other,
    }
}

impl From<Name> for NodeState {
    fn from(text: Name) -> Self {
        let upper = text.to_ascii_uppercase_smolstr();
        let mut words = upper.split('+');
        let marked_word = words.next().unwrap_or_default();
        let base_word = marked_word.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
        let marks = &marked_word[base_word.len()..];

        let mut flags = 0;
        for flag in words.chain([base_word]).filter_map(parse_flag) {
            flags |= flag.bit();
        }
        for (mark, flag) in MARKS {
            if marks.contains(mark) {
                flags |= flag.bit();
            }
        }
        if marks.contains('-') {
            flags |= NodeFlag::Planned.bit();
        }
        if upper.ends_with('+') {
            flags |= NodeFlag::Completing.bit();
        }
        Self {
            base: parse_base(base_word),
            text,
            flags,
        }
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
        self.flags & flag.bit() != 0
    }

    /// The first flag that no known release of Slurm prints.
    pub fn unknown_flag(&self) -> Option<&str> {
        let mut flags = self.text.split('+').skip(1);
        flags.find(|word| {
            !word.is_empty() && parse_flag(word).is_none() && !HARMLESS_FLAGS.contains(word)
        })
    }

    /// The word that `sinfo -O StateLong` prints for this state, with its mark. The order of the
    /// tests follows Slurm's `node_state_string`.
    pub fn long_word(&self) -> Name {
        let came_from_sinfo = self.text.starts_with(|c: char| c.is_ascii_lowercase());
        if came_from_sinfo {
            return self.text.clone();
        }
        self.out_of_service_word()
            .unwrap_or_else(|| self.base_word())
    }

    /// sinfo's word for a node with a flag that takes it out of service and so hides its base state.
    fn out_of_service_word(&self) -> Option<Name> {
        let has_jobs = matches!(self.base, BaseState::Mixed | BaseState::Allocated);
        let is_working = has_jobs || self.has(NodeFlag::Completing);
        let is_down_or_drained = self.base == BaseState::Down || self.has(NodeFlag::Drain);
        let reboots = self.has(NodeFlag::RebootIssued) || self.has(NodeFlag::RebootRequested);

        if self.has(NodeFlag::Invalid) {
            return Some("inval".into());
        }
        if self.has(NodeFlag::Maintenance) && !has_jobs && !is_down_or_drained {
            return Some(self.with_mark_among("maint", "*"));
        }
        if reboots && !has_jobs {
            return Some(self.with_mark_among("reboot", "^*"));
        }
        if self.has(NodeFlag::Drain) {
            let word = if is_working { "draining" } else { "drained" };
            return Some(self.with_mark(word));
        }
        if self.has(NodeFlag::Fail) {
            let word = if is_working { "failing" } else { "fail" };
            return Some(self.with_mark_among(word, "*"));
        }
        None
    }

    /// sinfo's word for a node that no flag takes out of service.
    fn base_word(&self) -> Name {
        let is_completing = self.has(NodeFlag::Completing);
        let is_planned = self.has(NodeFlag::Planned);
        let has_no_mark = self.marks().next().is_none();
        match self.base {
            BaseState::Down => self.with_mark("down"),
            BaseState::Allocated if has_no_mark && is_completing => "allocated+".into(),
            BaseState::Allocated => self.with_mark("allocated"),
            _ if is_completing => self.with_mark("completing"),
            BaseState::Idle if has_no_mark && self.has(NodeFlag::Blocked) => "blocked".into(),
            BaseState::Idle if has_no_mark && self.has(NodeFlag::Reserved) => "reserved".into(),
            BaseState::Idle if has_no_mark && is_planned => "planned".into(),
            BaseState::Idle => self.with_mark("idle"),
            BaseState::Mixed if has_no_mark && is_planned => "mixed-".into(),
            BaseState::Mixed => self.with_mark("mixed"),
            BaseState::Future => self.with_mark("future"),
            BaseState::Other => {
                let mut words = self.text.split(|c: char| !c.is_alphanumeric() && c != '_');
                self.with_mark(&words.next().unwrap_or_default().to_lowercase())
            }
        }
    }

    /// The marks of the flags that are set, strongest first.
    fn marks(&self) -> impl Iterator<Item = char> {
        MARKS
            .into_iter()
            .filter(|(_, flag)| self.has(*flag))
            .map(|(mark, _)| mark)
    }

    /// `word`, followed by the strongest mark if there is one.
    fn with_mark(&self, word: &str) -> Name {
        append_mark(word, self.marks().next())
    }

    /// As [`Self::with_mark`], for a word after which sinfo prints only the `allowed` marks.
    fn with_mark_among(&self, word: &str, allowed: &str) -> Name {
        append_mark(word, self.marks().find(|mark| allowed.contains(*mark)))
    }

    /// `idle`, `mixed`, `allocated`, `drain` or `down`, else the long word itself.
    pub fn normalized(&self) -> Name {
        let word = self.long_word();
        for class in ["idle", "mixed", "allocated", "drain", "down"] {
            if word.starts_with(class) {
                return Name::new_static(class);
            }
        }
        word
    }
}

fn append_mark(word: &str, mark: Option<char>) -> Name {
    match mark {
        Some(mark) => format_smolstr!("{word}{mark}"),
        None => word.into(),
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
        assert!(has("idle*", NodeFlag::NotResponding));
        assert!(has("mixed-", NodeFlag::Planned));
        assert!(has("idle~", NodeFlag::PoweredDown));
        assert!(!has("mixed", NodeFlag::Planned));
    }
}
