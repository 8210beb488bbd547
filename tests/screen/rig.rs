//! The dashboard without a terminal, on a clock that stands still.

use std::{sync::Arc, time::Duration};

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::{buffer::Buffer, layout::Rect};
use slurmfrag::{
    analysis::{Analysis, Feed, Polling},
    config::{Config, Theme},
    model::{Snapshot, Time, Zone},
    source::{Need, Source, demo_at},
    tui::{App, Effect, Event, draw, run::effects},
};

use crate::support::{SMALL_CLUSTER, in_project};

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

pub struct Rig {
    pub app: App,
    pub feed: Feed,
    /// Those that the rig does not carry out itself.
    pub effects: Vec<Effect>,
}

impl Rig {
    pub fn empty(theme: Theme, partition: Option<&str>) -> Self {
        let mut rig = Self {
            app: App::new(theme, partition, Time::default()),
            feed: Feed::default(),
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
        self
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
        self.send(Event::Resize(width, height))
    }

    /// Arrows stand for their keys.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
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
            };
            self.send(Event::Key(KeyEvent::from(code))).buffer();
        }
        self
    }

    pub fn buffer(&mut self) -> Buffer {
        let mut buffer = Buffer::empty(Rect::new(0, 0, self.app.size.0, self.app.size.1));
        self.app.drawn = draw(&self.app, &mut buffer);
        buffer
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
