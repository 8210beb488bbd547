//! The fit question being typed, and the one that is pinned.

use std::sync::Arc;

use tui_input::Input;

use super::{Effect, Question, Reply};
use crate::{analysis::Analysis, model::Name, scheduling::Verdict};

/// A request, with the reply to the last time that it was put.
#[derive(Debug, Default)]
pub struct Asked {
    pub options: Input,
    pub partition: Option<Name>,
    pub reply: Option<Result<Reply, String>>,
    ticket: u64,
    /// The reply is to an earlier question.
    is_awaited: bool,
}

impl Asked {
    pub fn verdict(&self) -> Option<Verdict> {
        Some(self.reply.as_ref()?.as_ref().ok()?.verdict)
    }

    fn put(&mut self, ticket: u64, pinned: bool, analysis: &Arc<Analysis>) -> Effect {
        (self.ticket, self.is_awaited) = (ticket, true);
        let (options, partition) = (self.options.value().into(), self.partition.clone());
        Effect::Judge(Question {
            ticket,
            pinned,
            analysis: analysis.clone(),
            options,
            partition,
        })
    }
}

#[derive(Debug, Default)]
pub struct Questions {
    pub typed: Asked,
    pub pinned: Option<Asked>,
    tickets: u64,
}

impl Questions {
    pub fn put_typed(
        &mut self,
        analysis: &Arc<Analysis>,
        partition: Option<Name>,
    ) -> Option<Effect> {
        self.tickets += 1;
        self.typed.partition = partition;
        let effect = self.typed.put(self.tickets, false, analysis);
        if self.typed.options.value().trim().is_empty() {
            self.typed.reply = None;
            return None;
        }
        Some(effect)
    }

    pub fn put_pinned(&mut self, analysis: &Arc<Analysis>) -> Option<Effect> {
        self.tickets += 1;
        Some(self.pinned.as_mut()?.put(self.tickets, true, analysis))
    }

    /// Pins what is typed, unless that is nothing or is known to be malformed.
    pub fn pin(&mut self) -> bool {
        let Asked {
            options,
            partition,
            reply,
            is_awaited,
            ..
        } = &self.typed;
        let sound =
            !options.value().trim().is_empty() && (*is_awaited || !matches!(reply, Some(Err(_))));
        if sound {
            self.pinned = Some(Asked {
                options: options.clone(),
                partition: partition.clone(),
                ..Asked::default()
            });
        }
        sound
    }

    /// Takes a reply, unless its question is outdated. The bell rings when the pinned job comes to fit.
    pub fn receive(&mut self, ticket: u64, reply: Result<Reply, String>) -> Option<Effect> {
        if self.typed.ticket == ticket {
            (self.typed.reply, self.typed.is_awaited) = (Some(reply), false);
            return None;
        }
        let pinned = self
            .pinned
            .as_mut()
            .filter(|pinned| pinned.ticket == ticket)?;
        let before = pinned.verdict();
        pinned.reply = Some(reply);
        (pinned.verdict() == Some(Verdict::Now) && before != Some(Verdict::Now))
            .then_some(Effect::Bell)
    }
}
