//! The dashboard without a terminal, on a clock that stands still.

use std::{sync::Arc, time::Duration};

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::{buffer::Buffer, layout::Rect};
use slurmfrag::{
    analysis::{Analysis, Feed, Polling},
    config::{Config, Theme},
    model::{Snapshot, Time, Zone},
    source::{Need, Source, demo_at},
    tui::{App, Effect, Event, Pointer, run::effects},
};

use crate::support::{SMALL_CLUSTER, in_project, place_of};

pub fn saved(path: &std::path::Path) -> Snapshot {
    let config = Arc::new(Config {
        from: Some(path.display().to_string()),
        ..Config::default()
    });
    let poll = async {
        Source::open(config)
            .await
            .unwrap()
            .poll(Need::Everything)
            .await
            .unwrap()
    };
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(poll)
}

pub fn small_cluster() -> Snapshot {
    saved(&in_project(SMALL_CLUSTER))
}

/// A Tuesday afternoon.
pub const BUSY: i64 = 1_797_348_600;

pub fn demo(epoch: i64) -> Snapshot {
    Snapshot {
        zone: Zone::default(),
        ..demo_at(Time::from_epoch(epoch), &Config::default())
    }
}

fn key_event(key: char) -> Event {
    Event::Key(KeyEvent::from(match key {
        '←' => KeyCode::Left,
        '→' => KeyCode::Right,
        '↑' => KeyCode::Up,
        '↓' => KeyCode::Down,
        '⇟' => KeyCode::PageDown,
        '\t' => KeyCode::Tab,
        '\n' => KeyCode::Enter,
        '\x1b' => KeyCode::Esc,
        '\x08' => KeyCode::Backspace,
        letter => KeyCode::Char(letter),
    }))
}

pub struct Rig {
    pub app: App,
    pub feed: Feed,
    area: Rect,
    /// Those that the rig does not carry out itself.
    pub effects: Vec<Effect>,
}

impl Rig {
    pub fn empty(theme: Theme, partition: Option<&str>) -> Self {
        let mut rig = Self {
            app: App::new(theme, partition, Time::default()),
            feed: Feed::default(),
            area: Rect::default(),
            effects: Vec::new(),
        };
        rig.resize(120, 36);
        rig
    }

    pub fn new(snapshot: Snapshot) -> Self {
        let mut rig = Self::empty(Theme::default(), None);
        rig.poll(snapshot);
        rig
    }

    pub fn send(&mut self, event: Event) -> &mut Self {
        for effect in self.app.update(event) {
            match effect {
                Effect::Judge(question) => _ = self.send(effects::judge(question)),
                effect => self.effects.push(effect),
            }
        }
        self.answer_inquiry();
        self
    }

    /// Does the work of the worker for findings. Gives whether there was any.
    fn answer_inquiry(&mut self) -> bool {
        let Some(Effect::Inquire(inquiry)) = self.app.inquire() else {
            return false;
        };
        self.send(effects::inquire(inquiry));
        true
    }

    /// As if a poll had brought `snapshot` four seconds ago.
    pub fn poll(&mut self, snapshot: Snapshot) -> &mut Self {
        let (interval, taken, analysis) = (
            Duration::from_secs(15),
            snapshot.taken,
            Analysis::new(snapshot),
        );
        Arc::make_mut(&mut self.feed.trends).record(analysis.snapshot(), analysis.scopes(), 15.0);
        analysis
            .snapshot()
            .scheduler
            .iter()
            .for_each(|stats| Arc::make_mut(&mut self.feed.scheduler).record(stats));
        let (last_took, rpcs_per_minute) = (Duration::from_millis(40), Some(22.0));
        let polling = Polling {
            busy: false,
            interval,
            pause: interval,
            last_took,
            next_at: taken.plus(15),
            rpcs_per_minute,
        };
        self.feed = Feed {
            analysis: Some(Arc::new(analysis)),
            polling: Some(polling),
            failure: None,
            ..self.feed.clone()
        };
        self.send(Event::Tick(taken.plus(4)));
        self.send(Event::Feed(self.feed.clone()))
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.area = Rect::new(0, 0, width, height);
        self.send(Event::Resize(width, height))
    }

    /// Arrows stand for their keys.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.send(key_event(key)).buffer();
        }
        self
    }

    /// What the event loop does between a key and its frame, without the work of any worker.
    pub fn press_and_draw(&mut self, key: char) {
        self.app.update(key_event(key));
        self.first_frame();
    }

    /// Uses the mouse on the first place where the screen shows `text`.
    pub fn point_at(&mut self, text: &str, pointer: Pointer) -> &mut Self {
        let (x, y) = place_of(&self.screen(), text);
        self.send(Event::Mouse { pointer, x, y })
    }

    /// A frame that has only the findings that are known already.
    pub fn first_frame(&mut self) -> Buffer {
        let mut buffer = Buffer::empty(self.area);
        self.app.draw(&mut buffer);
        buffer
    }

    /// The frame once the worker has found all that it asks for.
    pub fn buffer(&mut self) -> Buffer {
        loop {
            let buffer = self.first_frame();
            if !self.answer_inquiry() {
                return buffer;
            }
        }
    }

    pub fn screen(&mut self) -> String {
        let buffer = self.buffer();
        let rows = buffer.content.chunks(buffer.area.width.max(1).into());
        rows.map(|row| {
            row.iter()
                .map(|cell| cell.symbol())
                .collect::<String>()
                .trim_end()
                .to_owned()
                + "\n"
        })
        .collect()
    }
}
