//! How events change the state, and the effects that they call for.

use std::sync::Arc;

use crossterm::event::KeyEventKind;
use tui_input::InputRequest;

use super::{
    App, Effect, Event, View,
    app::{Overlay, Pane, Typing},
    keys::{self, Action, Key},
    lists::hardware,
};
use crate::{
    analysis::{Analysis, Feed},
    cluster::NodeIndex,
    report::{Line, Tone},
};

const MESSAGE_SECONDS: i64 = 12;
/// How long the log's trends are kept before it is read again.
const LOG_SECONDS: i64 = 300;
const LONGEST_INPUT: usize = 1000;

impl App {
    pub fn update(&mut self, event: Event) -> Vec<Effect> {
        let mut effects = Vec::new();
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            Event::Key(key) => effects.extend(self.press(key.into())),
            Event::Paste(text) => {
                // A pasted command may run over several lines.
                let text = text.replace("\\\r", " ").replace("\\\n", " ");
                let spaced = text
                    .trim_end()
                    .chars()
                    .map(|c| if c.is_control() { ' ' } else { c });
                effects
                    .extend(self.type_in(spaced.take(LONGEST_INPUT).map(InputRequest::InsertChar)));
            }
            Event::Resize(width, height) => self.size = (width, height),
            Event::Tick(now) => {
                self.now = now;
                self.message
                    .take_if(|(_, posted)| now.since(*posted).abs() >= MESSAGE_SECONDS);
                effects.extend(self.replay.as_mut().and_then(|replay| replay.advance()));
            }
            Event::Feed(feed) => effects = self.take_in(feed),
            Event::Message(message) => self.say(message),
            Event::Judged(ticket, reply) => effects.extend(self.questions.receive(ticket, reply)),
            Event::Sought(at, found) => effects = self.arrive(at, found),
            Event::Logged(logged) => {
                (self.logged, self.log_asked) = (logged, Some((self.now, false)))
            }
        }
        let is_old = self
            .log_asked
            .is_none_or(|(at, awaited)| !awaited && self.now.since(at) >= LOG_SECONDS);
        if self.view == View::Trends
            && self.replay.is_none()
            && is_old
            && let Some((analysis, _)) = self.shown()
        {
            effects.push(Effect::ReadLog(
                analysis.snapshot().cluster_name().map(Into::into),
            ));
            self.log_asked = Some((self.now, true));
        }
        effects
    }

    fn take_in(&mut self, feed: Feed) -> Vec<Effect> {
        let before = std::mem::replace(&mut self.feed, feed).analysis;
        let is_new = |analysis: &Arc<Analysis>| {
            before
                .as_ref()
                .is_none_or(|before| !Arc::ptr_eq(before, analysis))
        };
        let Some(analysis) = self.feed.analysis.clone().filter(is_new) else {
            return Vec::new();
        };
        match (analysis.scope(self.partition.as_deref()), &before) {
            (Err(error), None) => return vec![Effect::Refuse(error)],
            (Ok(scope), None) if self.partition.is_some() => self.partition = scope.name.clone(),
            (_, None) => {
                self.partition = analysis
                    .snapshot()
                    .default_partition()
                    .map(|default| default.name.clone())
            }
            (_, Some(_)) => {}
        }
        self.derive();
        let pinned = self.questions.put_pinned(&analysis);
        pinned.into_iter().chain(self.put_typed()).collect()
    }

    fn arrive(&mut self, at: usize, found: Result<Arc<Analysis>, String>) -> Vec<Effect> {
        let Some(replay) = self.replay.as_mut().filter(|replay| replay.at == at) else {
            return Vec::new();
        };
        let follows = replay
            .reached
            .replace(at)
            .is_some_and(|before| before + 1 == at);
        match found {
            Ok(analysis) => {
                let mut scheduler = if follows {
                    self.feed.scheduler.clone()
                } else {
                    Arc::default()
                };
                if let Some(stats) = &analysis.snapshot().scheduler {
                    Arc::make_mut(&mut scheduler).record(stats);
                }
                self.take_in(Feed {
                    analysis: Some(analysis),
                    scheduler,
                    ..Feed::default()
                })
            }
            Err(cause) => {
                self.say(Line::of(cause, Tone::Bad));
                Vec::new()
            }
        }
    }

    fn put_typed(&mut self) -> Option<Effect> {
        let partition = self.shown()?.1.name.clone();
        let analysis = self
            .feed
            .analysis
            .as_ref()
            .filter(|_| self.typing == Some(Typing::Fit))?;
        self.questions.put_typed(analysis, partition)
    }

    fn type_in(&mut self, edits: impl Iterator<Item = InputRequest>) -> Option<Effect> {
        let typing = self.typing?;
        let input = match typing {
            Typing::Filter => &mut self.arrangement_mut().filter,
            Typing::Fit => &mut self.questions.typed.options,
        };
        let before = input.value().to_owned();
        for edit in edits {
            if input.value().len() < LONGEST_INPUT || !matches!(edit, InputRequest::InsertChar(_)) {
                input.handle(edit);
            }
        }
        match typing {
            _ if input.value() == before => {}
            Typing::Filter => self.rearrange(),
            Typing::Fit => return self.put_typed(),
        }
        None
    }

    fn press(&mut self, key: Key) -> Option<Effect> {
        if let Some(edit) = keys::edit(key).filter(|_| self.typing.is_some()) {
            return self.type_in([edit].into_iter());
        }
        let action = keys::action(key, self.replay.is_some())?;
        self.message = None;
        match (action, self.typing) {
            (Action::Open, Some(Typing::Fit)) if self.replay.is_none() => {
                self.typing.take_if(|_| self.questions.pin())?;
                self.questions.put_pinned(self.feed.analysis.as_ref()?)
            }
            (Action::Back, Some(Typing::Fit)) | (Action::Open, Some(_)) => {
                self.typing = None;
                None
            }
            _ => self.act(action),
        }
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Quit => return Some(Effect::Quit),
            Action::Suspend => return Some(Effect::Suspend),
            Action::Repaint => return Some(Effect::Repaint),
            Action::Refresh => return Some(Effect::Refresh),
            Action::Step(by) => return self.replay.as_mut()?.step(by),
            Action::Jump(seconds) => return self.replay.as_mut()?.jump(seconds),
            Action::Play => return self.replay.as_mut()?.toggle(),
            Action::Export => match self.feed.analysis.clone().zip(self.shown()) {
                Some((analysis, (_, scope))) => {
                    return Some(Effect::Export(analysis, scope.name.clone()));
                }
                None => self.say(Line::of("nothing to export yet", Tone::Warn)),
            },
            Action::Fit => {
                (self.typing, self.overlay, self.scroll) = (Some(Typing::Fit), None, 0);
                self.questions.typed.reply = None;
                return self.put_typed();
            }
            Action::Unpin => self.questions.pinned = None,
            Action::Show(view) => self.show(view),
            Action::Partition(_) if self.view == View::Scheduler => {}
            Action::Partition(by) => self.switch_partition(by, true),
            Action::Rows(by) => self.go(by),
            Action::Pages(by) => self.go(by * self.drawn.page.max(1) as isize),
            Action::End(by) => self.go(by * (isize::MAX / 2)),
            Action::Sideways(by) if self.view == View::Map && self.overlay.is_none() => {
                self.focus = Pane::Main;
                self.place_cursor(|at| at.saturating_add_signed(by));
            }
            Action::Focus(by) => {
                let panes = self.panes();
                let at = panes
                    .iter()
                    .position(|pane| *pane == self.focused())
                    .unwrap_or(0);
                self.focus = panes[(at as isize + by).rem_euclid(panes.len() as isize) as usize];
                self.place_cursor(|at| at);
            }
            Action::Help => {
                self.cover(Some(Overlay::Help).filter(|help| self.overlay.as_ref() != Some(help)))
            }
            Action::Open | Action::Back if self.overlay.is_some() => self.cover(None),
            Action::Open => self.cover(self.under_cursor()),
            Action::OtherTrends if self.view != View::Trends => {}
            Action::OtherTrends if self.logged.is_none() => {
                self.say("there is no log; `slurmfrag --log` keeps one".into())
            }
            Action::OtherTrends => self.prefers_live_trends ^= true,
            Action::Back | Action::Filter | Action::Sort | Action::Reverse | Action::Mine => {
                self.arrange(action)
            }
            Action::Sideways(_) => {}
        }
        None
    }

    fn show(&mut self, view: View) {
        self.focus = if view == View::Nodes {
            Pane::Partitions
        } else {
            Pane::Main
        };
        (self.view, self.overlay, self.scroll) = (view, None, 0);
        self.derive();
    }

    fn cover(&mut self, overlay: Option<Overlay>) {
        (self.overlay, self.scroll, self.typing) = (overlay, 0, None);
        self.derive_detail();
    }

    fn under_cursor(&self) -> Option<Overlay> {
        let (analysis, _) = self.shown()?;
        let node = |node: NodeIndex| Overlay::Node(analysis.node(node).name.clone());
        let job = |job| Overlay::Job(analysis.job(job).id);
        match (self.view, self.focused()) {
            (View::Nodes, Pane::Queue) => self.queue.selected().map(job),
            (View::Nodes, _) => self.nodes.selected().map(node),
            (View::Map, _) => self.map.selected().map(node),
            (View::Jobs, _) => self.jobs.selected().map(job),
            (View::Scheduler | View::Trends, _) => None,
        }
    }

    fn arrange(&mut self, action: Action) {
        if matches!(self.view, View::Scheduler | View::Trends) {
            return;
        }
        self.overlay = None;
        match action {
            Action::Filter if self.focused() == Pane::Queue => {
                return self.typing = Some(Typing::Filter);
            }
            Action::Filter => {
                return (self.typing, self.focus) = (Some(Typing::Filter), Pane::Main);
            }
            Action::Mine => {
                self.only_mine ^= true;
                self.queue.rewind();
                self.jobs.rewind();
                return self.derive();
            }
            Action::Back => {
                self.typing = None;
                self.arrangement_mut().filter.reset();
                return self.derive();
            }
            _ if self.view == View::Map => return self.say("the map is always by hardware".into()),
            _ if self.focused() == Pane::Queue => {
                return self.say("the queue is always in the scheduler's order".into());
            }
            Action::Reverse => self.arrangement_mut().reversed ^= true,
            _ => {
                (self.arrangement_mut().sort, self.arrangement_mut().reversed) =
                    (self.arrangement().sort + 1, false)
            }
        }
        self.rearrange();
    }

    fn rearrange(&mut self) {
        match self.view {
            View::Jobs => self.jobs.rewind(),
            View::Map => self.map.rewind(),
            _ if self.focused() == Pane::Queue => self.queue.rewind(),
            _ => self.nodes.rewind(),
        }
        self.derive();
    }

    fn switch_partition(&mut self, by: isize, wraps: bool) {
        let Some((analysis, scope)) = self.shown() else {
            return;
        };
        let names: Vec<_> = analysis.scopes().map(|scope| &scope.name).collect();
        let Some(at) = names.iter().position(|name| **name == scope.name) else {
            return;
        };
        let (to, count) = (at as isize + by, names.len() as isize);
        self.partition = names[if wraps {
            to.rem_euclid(count)
        } else {
            to.clamp(0, count - 1)
        } as usize]
            .clone();
        self.overlay.take_if(|overlay| *overlay != Overlay::Help);
        self.nodes.rewind();
        self.map.rewind();
        self.queue.rewind();
        self.jobs.rewind();
        self.derive();
    }

    /// Moves by `rows` in whatever is on top or has the focus.
    fn go(&mut self, rows: isize) {
        let is_covered = self.overlay.is_some() || self.typing == Some(Typing::Fit);
        match (self.view, self.focused()) {
            (_, Pane::Partitions) if !is_covered => self.switch_partition(rows, false),
            (View::Map, _) if !is_covered => {
                let to = hardware::below(&self.groups, self.drawn.map_columns, self.map.at, rows);
                self.place_cursor(|_| to);
            }
            (View::Nodes | View::Jobs, _) if !is_covered => {
                self.place_cursor(|at| at.saturating_add_signed(rows))
            }
            _ => {
                self.scroll = self
                    .scroll
                    .saturating_add_signed(rows)
                    .min(self.drawn.most_scroll)
            }
        }
    }

    fn place_cursor(&mut self, to: impl Fn(usize) -> usize) {
        let Some(analysis) = &self.feed.analysis else {
            return;
        };
        let (name, id) = (
            |node: NodeIndex| analysis.node(node).name.clone(),
            |job| analysis.job(job).id,
        );
        match (self.view, self.focused()) {
            (View::Nodes, Pane::Main) => self.nodes.go_to(to(self.nodes.at), name),
            (View::Nodes, Pane::Queue) => self.queue.go_to(to(self.queue.at), id),
            (View::Map, Pane::Main) => self.map.go_to(to(self.map.at), name),
            (View::Jobs, Pane::Main) => self.jobs.go_to(to(self.jobs.at), id),
            _ => {}
        }
    }
}
