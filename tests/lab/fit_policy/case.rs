//! One claim by slurmfrag, and what Slurm then did.

use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// `fit`'s verdict on a request.
    Verdict,
    /// That one of `fit`'s suggestions starts now.
    Suggestion,
    /// That one of `why`'s fixes starts a queued job now.
    Fix,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Starts,
    Waits,
    Never,
}

#[derive(Serialize)]
pub struct Case {
    /// The name of its folder: seed, policy, request and claim.
    pub name: String,
    pub claim: Claim,
    pub user: &'static str,
    /// slurmfrag's arguments.
    pub question: String,
    /// The options that were submitted, or the fix's command.
    pub tried: String,
    pub outcome: Outcome,
    /// Slurm's reason, if the job was left in the queue.
    pub reason: Option<String>,
    /// The message, if Slurm refused it.
    pub refusal: Option<String>,
    /// Whether any job waited for nodes when the claim was made.
    pub was_busy: bool,
    pub answer: Value,
}

impl Case {
    /// `None` if slurmfrag gave no verdict.
    pub fn predicted(&self) -> Option<Outcome> {
        if self.claim != Claim::Verdict {
            return Some(Outcome::Starts);
        }
        match self.answer["verdict"].as_str()? {
            "now" => Some(Outcome::Starts),
            "behind_queue" | "later" => Some(Outcome::Waits),
            "never" => Some(Outcome::Never),
            _ => None,
        }
    }

    pub fn is_right(&self) -> bool {
        self.predicted() == Some(self.outcome)
    }

    /// Whether it is a submission that Slurm keeps waiting for a limit or a license.
    pub fn waits_on_a_limit(&self) -> bool {
        let reason = self.reason.as_deref().unwrap_or_default();
        let is_limit = ["Assoc", "QOS", "Max", "Licenses"]
            .iter()
            .any(|word| reason.starts_with(word));
        self.claim == Claim::Verdict && (is_limit || reason.ends_with("Limit"))
    }

    pub fn has_slurms_reason(&self) -> bool {
        self.answer["reason"].as_str() == self.reason.as_deref()
    }

    pub fn is_a_miss(&self) -> bool {
        !self.is_right() || (self.waits_on_a_limit() && !self.has_slurms_reason())
    }
}
