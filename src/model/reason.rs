//! Why a job waits. squeue prints a code, or a sentence that the controller has put in its place.

/// The code for the sentence that stands for `Resources` when the job's nodes are down, drained or
/// held for a partition with a higher priority.
pub const NODES_NOT_AVAILABLE: &str = "NodesNotAvailable";

/// The code for a sentence that is not known here.
const OTHER: &str = "Other";

/// A sentence, by how it starts and ends, with the code that Slurm has behind it.
struct Sentence {
    start: &'static str,
    end: &'static str,
    code: &'static str,
    /// The sentence names accounts, QOS, groups, a user or a reservation.
    has_names: bool,
}

const fn fixed(start: &'static str, code: &'static str) -> Sentence {
    Sentence {
        start,
        end: "",
        code,
        has_names: false,
    }
}

const fn with_names(start: &'static str, end: &'static str, code: &'static str) -> Sentence {
    Sentence {
        start,
        end,
        code,
        has_names: true,
    }
}

/// The values that slurmctld gives a waiting job's `state_desc`, from 22.05 to 26.05.
const SENTENCES: [Sentence; 13] = [
    fixed("Nodes required for job are", NODES_NOT_AVAILABLE),
    fixed("job requeued in held state", "JobHeldUser"),
    fixed("job requeued in special exit state", "JobHeldUser"),
    fixed("launch failed requeued held", "JobHeldUser"),
    fixed("user env retrieval failed requeued held", "JobHeldUser"),
    fixed("launch failure limit exceeded", "JobHoldMaxRequeue"),
    fixed("RaisedSignal:", "RaisedSignal"),
    with_names("Job's account not", "", "AccountNotAllowed"),
    with_names("Job's QOS not", "", "QOSNotAllowed"),
    with_names("uid ", "", "AccountNotAllowed"),
    with_names("Reservation ", " was deleted", "ReservationDeleted"),
    with_names("Reservation ", " is invalid", "ReservationInvalid"),
    with_names("burst_buffer/", "", "BurstBufferOperation"),
];

fn known_sentence(reason: &str) -> Option<&'static Sentence> {
    SENTENCES
        .iter()
        .find(|sentence| reason.starts_with(sentence.start) && reason.ends_with(sentence.end))
}

/// What comes before the first comma. Details follow there, or the reasons of other array tasks.
fn first_item(reason: &str) -> &str {
    reason.split(',').next().unwrap_or_default()
}

/// Whether `reason` is a sentence, and not a code with or without details.
pub fn is_sentence(reason: &str) -> bool {
    first_item(reason).contains(' ')
}

/// One word for `reason` that holds no name, so that jobs can be counted by it.
pub fn code(reason: &str) -> &str {
    match known_sentence(reason) {
        Some(sentence) => sentence.code,
        None if is_sentence(reason) => OTHER,
        None => first_item(reason),
    }
}

/// `reason`, or only its code if it is a sentence that may name someone.
pub fn without_names(reason: &str) -> &str {
    let is_fixed_text = known_sentence(reason).is_some_and(|sentence| !sentence.has_names);
    if is_sentence(reason) && !is_fixed_text {
        code(reason)
    } else {
        reason
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_gets_the_code_behind_it_and_never_its_first_word() {
        for (reason, expected) in [
            ("Priority", "Priority"),
            ("Resources,Priority", "Resources"),
            (
                "ReqNodeNotAvail, Reserved for maintenance",
                "ReqNodeNotAvail",
            ),
            (
                "Nodes required for job are DOWN, DRAINED or reserved",
                "NodesNotAvailable",
            ),
            ("job requeued in held state", "JobHeldUser"),
            (
                "Job's QOS not permitted to use this partition (a allows b,c not d)",
                "QOSNotAllowed",
            ),
            ("Reservation", "Reservation"),
            ("Reservation ada_7 was deleted", "ReservationDeleted"),
            ("Something that a later release says", "Other"),
        ] {
            assert_eq!(code(reason), expected, "{reason}");
        }
    }

    #[test]
    fn only_sentences_that_may_hold_names_are_shortened() {
        for (reason, expected) in [
            ("Reservation ada_7 was deleted", "ReservationDeleted"),
            ("ada is over her quota", "Other"),
            ("launch failed requeued held", "launch failed requeued held"),
            (
                "ReqNodeNotAvail, UnavailableNodes:n1",
                "ReqNodeNotAvail, UnavailableNodes:n1",
            ),
        ] {
            assert_eq!(without_names(reason), expected);
        }
    }
}
