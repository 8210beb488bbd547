//! The fit panel's state: the request being typed, the earlier ones, and the one that is pinned.

use std::sync::Arc;

use tui_input::Input;

use super::{
    completion,
    event::{Effect, Landing, NoReply, Question, Reply},
};
use crate::{
    analysis::{Analysis, Feed},
    model::{Name, Time},
    scheduling::Verdict,
};

const HISTORY_KEPT: usize = 50;

/// A request, with the reply to the last time that it was put.
#[derive(Debug, Default)]
pub struct Asked {
    pub options: Input,
    pub partition: Option<Name>,
    pub reply: Option<Result<Reply, NoReply>>,
    ticket: u64,
    /// The reply is to an earlier question.
    is_awaited: bool,
    /// Sound data has said that it would start now, and no verdict since has said otherwise.
    is_confirmed: bool,
}

impl Asked {
    pub fn answer(&self) -> Option<&Reply> {
        self.reply.as_ref()?.as_ref().ok()
    }

    /// The reply, if it says beyond doubt that the job would start now.
    pub fn good_news(&self) -> Option<&Reply> {
        if self.is_confirmed {
            self.answer()
        } else {
            None
        }
    }

    /// Weighs a new reply to a pinned request. One without a verdict leaves `is_confirmed` as it is,
    /// so that a query that fails once does not ring the bell again.
    fn confirm(&mut self, feed: &Feed, now: Time) -> Option<Effect> {
        let reply = self.answer()?;
        if reply.verdict != Verdict::Now {
            self.is_confirmed = false;
            return None;
        }
        if self.is_confirmed || feed.doubt(now).is_some() {
            return None;
        }
        let is_live = feed.polling.is_some();
        if reply.needs_refresh && is_live {
            return Some(Effect::Refresh);
        }
        self.is_confirmed = true;
        is_live.then_some(Effect::Bell)
    }

    pub fn text(&self) -> &str {
        self.options.value().trim()
    }

    fn put(&mut self, ticket: u64, pinned: bool, analysis: &Arc<Analysis>) -> Effect {
        self.ticket = ticket;
        self.is_awaited = true;
        Effect::Judge(Question {
            ticket,
            pinned,
            analysis: analysis.clone(),
            options: self.options.value().into(),
            partition: self.partition.clone(),
        })
    }
}

#[derive(Debug, Default)]
pub struct FitPanel {
    pub typed: Asked,
    pub pinned: Option<Asked>,
    last_ticket: u64,
    /// Oldest first.
    history: Vec<String>,
    /// The entry of the history that is on show, while the user goes through it.
    recalled: Option<usize>,
    /// What was typed before that.
    draft: String,
}

impl FitPanel {
    pub fn open(&mut self) {
        self.typed.reply = None;
        self.recalled = None;
    }

    /// The typed text, to be changed.
    pub fn edit(&mut self) -> &mut Input {
        self.recalled = None;
        &mut self.typed.options
    }

    /// Where the typed request would run while the panel `is_open`, and else the pinned one.
    pub fn landing(&self, is_open: bool) -> Option<&Landing> {
        let asked = if is_open {
            &self.typed
        } else {
            self.pinned.as_ref()?
        };
        asked.answer()?.landing.as_ref()
    }

    pub fn judge_typed(
        &mut self,
        analysis: &Arc<Analysis>,
        partition: Option<Name>,
    ) -> Option<Effect> {
        self.last_ticket += 1;
        self.typed.partition = partition;
        let effect = self.typed.put(self.last_ticket, false, analysis);
        if self.typed.text().is_empty() {
            self.typed.reply = None;
            return None;
        }
        Some(effect)
    }

    pub fn judge_pinned(&mut self, analysis: &Arc<Analysis>) -> Option<Effect> {
        self.last_ticket += 1;
        Some(self.pinned.as_mut()?.put(self.last_ticket, true, analysis))
    }

    /// Takes a reply about the analysis of `feed`, unless its question is outdated. When the pinned job
    /// comes to fit, it asks for a refresh if that is needed, and then for the bell.
    pub fn receive(
        &mut self,
        ticket: u64,
        reply: Result<Reply, NoReply>,
        feed: &Feed,
        now: Time,
    ) -> Option<Effect> {
        if self.typed.ticket == ticket {
            self.typed.reply = Some(reply);
            self.typed.is_awaited = false;
            return None;
        }
        match &mut self.pinned {
            Some(pinned) if pinned.ticket == ticket => {
                pinned.reply = Some(reply);
                pinned.confirm(feed, now)
            }
            _ => None,
        }
    }

    /// Pins what is typed, unless that is nothing or is known to be malformed. Gives whether it did.
    pub fn pin(&mut self) -> bool {
        let is_malformed =
            !self.typed.is_awaited && matches!(self.typed.reply, Some(Err(NoReply::Malformed(_))));
        if is_malformed || self.typed.text().is_empty() {
            return false;
        }
        self.pinned = Some(Asked {
            options: self.typed.options.clone(),
            partition: self.typed.partition.clone(),
            ..Asked::default()
        });
        true
    }

    pub fn unpin(&mut self) {
        self.pinned = None;
    }

    /// The suggestions, and then the request itself.
    pub fn copyable(&self) -> Vec<String> {
        let Some(reply) = self.typed.answer() else {
            return Vec::new();
        };
        let mut choices = reply.suggestions.clone();
        choices.push(self.typed.text().into());
        choices
    }

    /// Adds what is typed to the history.
    pub fn remember(&mut self) {
        let text = self.typed.text().to_owned();
        if !text.is_empty() {
            self.history.retain(|earlier| *earlier != text);
            self.history.push(text);
            let excess = self.history.len().saturating_sub(HISTORY_KEPT);
            self.history.drain(..excess);
        }
    }

    pub fn is_recalling(&self) -> bool {
        self.recalled.is_some()
    }

    pub fn recall_earlier(&mut self) {
        let before = &self.history[..self.recalled.unwrap_or(self.history.len())];
        let Some(at) = before.iter().rposition(|entry| entry != self.typed.text()) else {
            return;
        };
        if self.recalled.is_none() {
            self.draft = self.typed.options.value().into();
        }
        self.recalled = Some(at);
        self.typed.options = Input::new(self.history[at].clone());
    }

    pub fn recall_later(&mut self) {
        let Some(at) = self.recalled else {
            return;
        };
        match self.history.get(at + 1) {
            Some(entry) if entry != self.draft.trim() => {
                self.recalled = Some(at + 1);
                self.typed.options = Input::new(entry.clone());
            }
            _ => {
                self.recalled = None;
                self.typed.options = Input::new(std::mem::take(&mut self.draft));
            }
        }
    }

    /// Completes the name before the cursor as far as it is certain, and gives the names that match.
    pub fn complete(&mut self, analysis: &Analysis) -> Vec<Name> {
        let input = self.edit();
        let before: String = input.value().chars().take(input.cursor()).collect();
        let completion = completion::complete(analysis, &before);
        for letter in completion.addition.chars() {
            input.handle(tui_input::InputRequest::InsertChar(letter));
        }
        completion.matches
    }
}
