//! What keys, clicks and pasted text do. A view gets those that are its own business.

use crossterm::event::KeyCode;
use ratatui::layout::Position;
use tui_input::InputRequest;

use super::{
    app::App,
    details,
    event::{Effect, Pointer},
    keys::{self, Action, Key, Motion},
    place::Pane,
    session::Mode,
    view::{Response, Selected},
    widgets::canvas::Target,
};
use crate::{
    model::Query,
    report::{Line, Tone},
};

/// In bytes.
const LONGEST_INPUT: usize = 4000;

impl App {
    pub(super) fn on_key(&mut self, key: Key) -> Option<Effect> {
        let is_typing = matches!(self.session.mode, Mode::Filtering(_) | Mode::Fitting);
        if is_typing && let Some(edit) = keys::edit(key) {
            self.message = None;
            return self.type_in([edit]);
        }
        if self.session.mode == Mode::Fitting && self.recall_or_complete(key) {
            return self.judge_typed();
        }
        self.act(keys::action(key, self.replay.is_some())?)
    }

    pub(super) fn on_paste(&mut self, text: &str) -> Option<Effect> {
        if text.len() > LONGEST_INPUT {
            let refusal = format!("not pasted: the text is longer than {LONGEST_INPUT} characters");
            self.say(Line::of(refusal, Tone::Warn));
            return None;
        }
        // A pasted command may run over several lines.
        let text = text.replace("\\\r", " ").replace("\\\n", " ");
        let letters = text.trim_end().chars();
        let spaced = letters.map(|letter| if letter.is_control() { ' ' } else { letter });
        self.type_in(spaced.map(InputRequest::InsertChar))
    }

    pub(super) fn on_mouse(&mut self, pointer: Pointer, x: u16, y: u16) -> Option<Effect> {
        let mut targets = self.targets.iter().rev();
        let hit = targets.find(|(area, _)| area.contains(Position::new(x, y)));
        let target = hit.map(|(_, target)| *target);
        let has_overlay = matches!(self.session.mode, Mode::Help | Mode::Detail(_));
        match (pointer, target) {
            (Pointer::Click, Some(Target::Action(action))) => return self.act(action),
            (Pointer::Click, Some(Target::Text)) => {}
            (Pointer::Click, _) if has_overlay => self.session.enter(Mode::Browsing),
            (Pointer::Click, Some(Target::Pane(pane))) => self.move_focus_to(pane),
            (Pointer::Click, Some(Target::Row(pane, row))) => return self.click_row(pane, row),
            (Pointer::Wheel(rows), Some(Target::Pane(pane) | Target::Row(pane, _)))
                if !has_overlay =>
            {
                self.move_focus_to(pane);
                return self.move_in_pane(Motion::Rows(rows));
            }
            (Pointer::Wheel(rows), _) => self.session.scroll.move_by(Motion::Rows(rows)),
            (Pointer::Click, None) => {}
        }
        None
    }

    /// Puts the typed request to a worker, if the fit panel is open.
    pub(super) fn judge_typed(&mut self) -> Option<Effect> {
        if self.session.mode != Mode::Fitting {
            return None;
        }
        let partition = self.session.scene()?.scope.name.clone();
        let analysis = self.session.feed.analysis.as_ref()?;
        self.session.fit.judge_typed(analysis, partition)
    }

    fn type_in(&mut self, edits: impl IntoIterator<Item = InputRequest>) -> Option<Effect> {
        let input = match self.session.mode {
            Mode::Filtering(among) => self.session.filters.input_mut(among),
            Mode::Fitting => self.session.fit.edit(),
            _ => return None,
        };
        let before = input.value().to_owned();
        for edit in edits {
            if input.value().len() < LONGEST_INPUT || !matches!(edit, InputRequest::InsertChar(_)) {
                input.handle(edit);
            }
        }
        if input.value() == before {
            return None;
        }
        if self.session.mode != Mode::Fitting {
            self.views.shown_mut().rewind(self.session.focus);
            self.refresh();
        }
        self.judge_typed()
    }

    /// The fit panel's own keys. Gives whether `key` was one of them.
    fn recall_or_complete(&mut self, key: Key) -> bool {
        let session = &mut self.session;
        match key {
            Key::Control('p') => session.fit.recall_earlier(),
            Key::Control('n') => session.fit.recall_later(),
            Key::Plain(KeyCode::Up) if session.scroll.is_at_top() => session.fit.recall_earlier(),
            Key::Plain(KeyCode::Down) if session.fit.is_recalling() => session.fit.recall_later(),
            Key::Plain(KeyCode::Tab) => {
                let Some(analysis) = session.feed.analysis.clone() else {
                    return false;
                };
                let choices = session.fit.complete(&analysis);
                if choices.len() > 1 {
                    self.say(choices.join("  "));
                }
            }
            _ => return false,
        }
        true
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        self.message = None;
        self.notifications.dismiss_seen(self.session.now);
        if action != Action::Copy {
            self.copies = 0;
        }
        match action {
            Action::Quit => return Some(Effect::Quit),
            Action::Suspend => return Some(Effect::Suspend),
            Action::Repaint => return Some(Effect::Repaint),
            Action::Refresh => return Some(self.ask_for_refresh()),
            Action::Step(by) => return self.replay.as_mut()?.step(by),
            Action::Jump(seconds) => return self.replay.as_mut()?.jump(seconds),
            Action::Play => return self.replay.as_mut()?.toggle(),
            Action::Export => return self.export(),
            Action::Copy => return self.copy(),
            Action::Mouse => return Some(self.toggle_mouse()),
            Action::Open => return self.open(),
            Action::Move(motion) => return self.move_cursor(motion),
            Action::Partition(by) => return self.cycle_partition(by),
            Action::Fit => {
                self.session.enter(Mode::Fitting);
                self.session.fit.open();
                return self.judge_typed();
            }
            Action::Unpin => self.session.fit.unpin(),
            Action::Show(tab) => {
                if self.session.mode != Mode::Fitting {
                    self.session.enter(Mode::Browsing);
                }
                self.show(tab);
            }
            Action::Focus(by) => self.cycle_focus(by),
            Action::Zoom => self.session.is_zoomed ^= true,
            Action::Theme => self.next_theme(),
            Action::Help if self.session.mode == Mode::Help => self.session.enter(Mode::Browsing),
            Action::Help => self.session.enter(Mode::Help),
            Action::Back => self.back(),
            Action::Filter => self.begin_filter(),
            Action::OnlyMine => self.toggle_only_mine(),
            Action::Sideways(_) | Action::Span(_) if self.session.mode != Mode::Browsing => {}
            Action::Sideways(_) | Action::Span(_) => {
                if self.tell_view(action) == Response::Done {
                    self.focus_on(Pane::Main);
                }
            }
            Action::Sort | Action::Reverse | Action::Group | Action::OtherTrends => {
                if self.tell_view(action) == Response::Done {
                    self.session.enter(Mode::Browsing);
                }
            }
        }
        None
    }

    fn tell_view(&mut self, action: Action) -> Response {
        let Some(scene) = self.session.scene() else {
            return Response::Ignored;
        };
        let response = self.views.shown_mut().on_action(action, scene);
        if let Response::Declined(reason) = response {
            self.say(reason);
        }
        response
    }

    fn selected(&self) -> Option<Selected> {
        self.views.shown().selected(self.session.scene()?)
    }

    fn open(&mut self) -> Option<Effect> {
        match self.session.mode {
            Mode::Fitting if self.replay.is_none() => {
                if self.session.fit.pin() {
                    self.close_fit_panel();
                    let analysis = self.session.feed.analysis.as_ref()?;
                    return self.session.fit.judge_pinned(analysis);
                }
            }
            Mode::Fitting => self.close_fit_panel(),
            Mode::Browsing => {
                if self.tell_view(Action::Open) == Response::Ignored {
                    let subject = details::subject(self.session.scene()?, self.selected()?);
                    self.session.enter(Mode::Detail(subject));
                }
            }
            _ => self.session.enter(Mode::Browsing),
        }
        None
    }

    fn close_fit_panel(&mut self) {
        self.session.fit.remember();
        self.session.enter(Mode::Browsing);
    }

    /// Undoes one thing: what lies over the view, the filter, what the view has opened, or the zoom.
    fn back(&mut self) {
        match self.session.mode {
            Mode::Fitting => return self.close_fit_panel(),
            Mode::Help | Mode::Detail(_) => return self.session.enter(Mode::Browsing),
            Mode::Filtering(_) | Mode::Browsing => {}
        }
        let was_typing = self.session.mode != Mode::Browsing;
        self.session.enter(Mode::Browsing);
        if let Some(among) = self.views.shown().filters(self.session.focus)
            && (was_typing || !self.session.filters.input(among).value().is_empty())
        {
            self.session.filters.input_mut(among).reset();
            self.refresh();
        } else if self.tell_view(Action::Back) == Response::Ignored {
            self.session.is_zoomed = false;
            self.notifications.dismiss();
        }
    }

    fn begin_filter(&mut self) {
        if let Some(among) = self.views.shown().filters(self.session.focus) {
            if self.session.focus == Pane::Partitions {
                self.focus_on(Pane::Main);
            }
            self.session.enter(Mode::Filtering(among));
        }
    }

    fn toggle_only_mine(&mut self) {
        if self.views.shown().filters(self.session.focus).is_some() {
            self.session.enter(Mode::Browsing);
            self.session.filters.only_mine ^= true;
            self.views.rewind_job_lists();
            self.refresh();
        }
    }

    fn cycle_focus(&mut self, by: isize) {
        let panes = self.panes();
        let at = panes.iter().position(|pane| *pane == self.session.focus);
        let to = (at.unwrap_or(0) as isize + by).rem_euclid(panes.len() as isize);
        self.move_focus_to(panes[to as usize]);
    }

    fn move_focus_to(&mut self, pane: Pane) {
        if pane == self.session.focus {
            return;
        }
        if matches!(self.session.mode, Mode::Filtering(_)) {
            self.session.enter(Mode::Browsing);
        }
        self.focus_on(pane);
        if self.session.focus != Pane::Partitions {
            // From now on the pane's cursor follows its row through each refresh.
            self.tell_view(Action::Move(Motion::Rows(0)));
        }
    }

    /// A click selects a row, and a click on the selected row opens it.
    fn click_row(&mut self, pane: Pane, row: usize) -> Option<Effect> {
        let had_focus = self.session.focus == pane;
        self.move_focus_to(pane);
        if pane == Pane::Partitions {
            return self.show_partition(row);
        }
        let before = self.selected();
        self.views.shown_mut().select(row, self.session.scene()?);
        let is_again = had_focus && before.is_some() && before == self.selected();
        if is_again && self.session.mode == Mode::Browsing {
            return self.act(Action::Open);
        }
        None
    }

    fn move_cursor(&mut self, motion: Motion) -> Option<Effect> {
        if self.session.scene().is_none_or(|scene| scene.is_covered) {
            self.session.scroll.move_by(motion);
            return None;
        }
        self.move_in_pane(motion)
    }

    fn move_in_pane(&mut self, motion: Motion) -> Option<Effect> {
        if self.session.focus != Pane::Partitions {
            self.tell_view(Action::Move(motion));
            return None;
        }
        let (at, count) = self.partition_position()?;
        let page = usize::from(self.session.size.height / 3);
        self.show_partition(motion.apply(at, count, page))
    }

    /// The number of the partition on show in the partition list, and the list's length.
    fn partition_position(&self) -> Option<(usize, usize)> {
        let scene = self.session.scene()?;
        let mut scopes = scene.analysis.scopes();
        let at = scopes.position(|scope| scope.name == scene.scope.name)?;
        Some((at, scene.analysis.scopes().count()))
    }

    fn cycle_partition(&mut self, by: isize) -> Option<Effect> {
        if !self.views.shown().has_partition() {
            return None;
        }
        let (at, count) = self.partition_position()?;
        self.show_partition((at as isize + by).rem_euclid(count as isize) as usize)
    }

    fn show_partition(&mut self, position: usize) -> Option<Effect> {
        let analysis = self.session.feed.analysis.as_ref()?;
        self.session.partition = analysis.scopes().nth(position)?.name.clone();
        if matches!(self.session.mode, Mode::Detail(_)) {
            self.session.enter(Mode::Browsing);
        }
        self.views.rewind_partition_lists();
        self.refresh();
        self.judge_typed()
    }

    fn export(&mut self) -> Option<Effect> {
        let Some(scene) = self.session.scene() else {
            self.say(Line::of("nothing to export yet", Tone::Warn));
            return None;
        };
        let analysis = self.session.feed.analysis.clone()?;
        if analysis.snapshot().missing(Query::Nodes).is_some() {
            self.say(Line::of("nothing to export without the nodes", Tone::Warn));
            return None;
        }
        Some(Effect::Export(analysis, scene.scope.name.clone()))
    }

    /// What `y` may copy here, in the order that repeated presses take.
    fn copyable(&self) -> Vec<String> {
        let Some(scene) = self.session.scene() else {
            return Vec::new();
        };
        let selected = match &self.session.mode {
            Mode::Fitting => return self.session.fit.copyable(),
            Mode::Help => None,
            Mode::Detail(subject) => details::find(scene, subject),
            Mode::Browsing | Mode::Filtering(_) => self.selected(),
        };
        selected.map_or(Vec::new(), |selected| details::copyable(scene, selected))
    }

    fn copy(&mut self) -> Option<Effect> {
        let choices = self.copyable();
        if choices.is_empty() {
            self.say("there is nothing to copy here");
            return None;
        }
        let chosen = self.copies % choices.len();
        self.copies += 1;
        // What is copied is what is shown: it has no newline that a shell would act on.
        let text = Line::from(&choices[chosen]);
        let mut message = Line::of("copied ", Tone::Good).then(text.clone());
        if choices.len() > 1 {
            let count = choices.len();
            message = message.dim(format!(" ({} of {count}; again for the next)", chosen + 1));
        }
        self.say(message);
        Some(Effect::Copy(text.text()))
    }

    fn ask_for_refresh(&mut self) -> Effect {
        let message = match self.session.feed.polling {
            Some(_) => "refresh asked for",
            None => "reading the saved data again",
        };
        self.say(Line::of(message, Tone::Dim));
        Effect::Refresh
    }

    fn toggle_mouse(&mut self) -> Effect {
        self.captures_mouse ^= true;
        self.say(if self.captures_mouse {
            "the mouse picks tabs, partitions and rows; M releases it"
        } else {
            "the mouse is released, so the terminal selects text; M takes it again"
        });
        Effect::CaptureMouse(self.captures_mouse)
    }

    fn next_theme(&mut self) {
        let name = self.session.theme.name.next();
        self.session.theme.name = name;
        self.say(format!(
            "`theme: {name}` in the config file keeps these colours"
        ));
    }
}
