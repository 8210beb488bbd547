//! The real terminal: its modes, its keys, and frames sent as differences.
//!
//! Reading and writing each have a thread, so a stalled link never stops polls, logs or signals.

use std::{
    io::{self, IsTerminal, Write},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use crossterm::{
    cursor,
    event::{self, DisableBracketedPaste, EnableBracketedPaste},
    execute, queue,
    style::{Attribute, SetAttribute},
    terminal::{
        self, Clear, ClearType, DisableLineWrap, EnableLineWrap, EnterAlternateScreen,
        LeaveAlternateScreen,
    },
};
use ratatui::{
    backend::{Backend, CrosstermBackend},
    buffer::Buffer,
    layout::Rect,
};
use rustix::process::{self, Signal};
use tokio::sync::mpsc;

use crate::tui::{App, Event, draw};

/// A terminal may claim any size, and each cell costs memory.
const LARGEST: u16 = 1000;

/// Whether the screen is ours. Nothing is written to it once this is false.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Gives the terminal back, waiting only briefly for one that takes no output.
fn restore() {
    if !IS_TAKEN.swap(false, Ordering::SeqCst) {
        return;
    }
    let _ = terminal::disable_raw_mode();
    let leave = || {
        let (out, plain) = (&mut io::stdout().lock(), SetAttribute(Attribute::Reset));
        execute!(
            out,
            plain,
            DisableBracketedPaste,
            EnableLineWrap,
            LeaveAlternateScreen,
            cursor::Show
        )
    };
    let (done, wait) = std::sync::mpsc::channel();
    match thread::Builder::new().spawn(move || done.send(leave())) {
        Ok(_) => drop(wait.recv_timeout(Duration::from_millis(700))),
        Err(_) => drop(leave()),
    }
}

pub fn is_gone() -> bool {
    !io::stdout().is_terminal()
}

/// Under `ssh -t HOST slurmfrag` there is no shell that could bring a stopped process back.
pub fn has_job_control() -> bool {
    process::getsid(None).is_ok_and(|session| session != process::getpgrp())
}

fn read_keys(events: &mpsc::Sender<Event>) -> Option<()> {
    loop {
        let event = match event::read().ok()? {
            event::Event::Key(key) => Event::Key(key),
            event::Event::Paste(text) => Event::Paste(text),
            event::Event::Resize(width, height) => {
                Event::Resize(width.min(LARGEST), height.min(LARGEST))
            }
            _ => continue,
        };
        events.blocking_send(event).ok()?;
    }
}

fn write_frames(frames: &mut mpsc::Receiver<Vec<u8>>) {
    while let Some(frame) = frames.blocking_recv() {
        let mut out = io::stdout().lock();
        if IS_TAKEN.load(Ordering::SeqCst) {
            // A terminal that has gone is noticed on the clock.
            let _ = out.write_all(&frame).and_then(|()| out.flush());
        }
    }
}

/// How much of the screen may have changed. Most seconds only the age does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    None,
    TopLine,
    All,
}

pub struct Terminal {
    frames: mpsc::Sender<Vec<u8>>,
    /// What the terminal shows; empty when that is not known.
    shown: Buffer,
    cursor: Option<(u16, u16)>,
    /// To go out ahead of the next frame.
    pending: Vec<u8>,
}

impl Terminal {
    /// Also gives its keys and resizes. They end when it can no longer be read.
    pub fn open() -> io::Result<(Self, mpsc::Receiver<Event>)> {
        let report = std::panic::take_hook();
        // A panic on any thread ends the program, since its figures would no longer be renewed.
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            std::process::exit(101);
        }));
        // NO_COLOR has been honoured already, and crossterm's own way with it would reset bold too.
        crossterm::style::force_color_output(true);
        let ((frames, mut to_write), (events, input)) = (mpsc::channel(1), mpsc::channel(256));
        let mut terminal = Self {
            frames,
            shown: Buffer::default(),
            cursor: None,
            pending: Vec::new(),
        };
        terminal.enter()?;
        thread::Builder::new().spawn(move || write_frames(&mut to_write))?;
        thread::Builder::new().spawn(move || read_keys(&events))?;
        Ok((terminal, input))
    }

    /// Takes the screen, or takes it again after a stop.
    pub fn enter(&mut self) -> io::Result<()> {
        // Whoever had the terminal meanwhile has set its modes, which crossterm does not know.
        terminal::disable_raw_mode()?;
        terminal::enable_raw_mode()?;
        if !IS_TAKEN.swap(true, Ordering::SeqCst) {
            queue!(self.pending, EnterAlternateScreen)?;
        }
        self.forget();
        queue!(self.pending, EnableBracketedPaste, DisableLineWrap)
    }

    /// Stops the process, or its whole job, and returns when it is continued.
    pub fn suspend(&mut self, whole_job: bool) -> io::Result<()> {
        restore();
        match whole_job {
            true => process::kill_current_process_group(Signal::STOP)?,
            false => process::kill_process(process::getpid(), Signal::STOP)?,
        }
        self.enter()
    }

    /// Makes the next frame a whole one.
    pub fn forget(&mut self) {
        self.shown = Buffer::default();
    }

    pub fn ring(&mut self) {
        self.pending.push(0x07);
    }

    /// Waits until the link has taken all but the last frame.
    pub async fn is_ready(&self) {
        drop(self.frames.reserve().await);
    }

    /// Draws `app` and sends the cells that changed. An unchanged screen sends nothing.
    pub fn paint(&mut self, app: &mut App, damage: Damage) -> io::Result<()> {
        let size = terminal::size()
            .ok()
            .filter(|size| size.0 > 0 && size.1 > 0)
            .unwrap_or((80, 24));
        app.size = (size.0.min(LARGEST), size.1.min(LARGEST));
        let area = Rect::new(0, 0, app.size.0, app.size.1);
        let is_whole = damage == Damage::All || self.shown.area != area;
        let mut next = Buffer::empty(if is_whole {
            area
        } else {
            Rect { height: 1, ..area }
        });
        let (drawn, mut frame) = (draw(app, &mut next), std::mem::take(&mut self.pending));
        if is_whole {
            app.drawn = drawn;
        }
        if self.shown.area != area {
            (self.shown, self.cursor) = (Buffer::empty(area), None);
            queue!(frame, cursor::Hide, Clear(ClearType::All))?;
        }
        let cells = ..next.content.len();
        let top_line = (!is_whole).then(|| Buffer {
            area: next.area,
            content: self.shown.content[cells].to_vec(),
        });
        let changes = top_line.as_ref().unwrap_or(&self.shown).diff(&next);
        if !changes.is_empty() {
            CrosstermBackend::new(&mut frame).draw(changes.into_iter())?;
        }
        match (app.drawn.cursor, self.cursor) {
            (None, Some(_)) => queue!(frame, cursor::Hide)?,
            (Some((x, y)), before) if !frame.is_empty() || before != Some((x, y)) => {
                queue!(frame, cursor::MoveTo(x, y), cursor::Show)?;
            }
            _ => {}
        }
        self.shown.content[cells].swap_with_slice(&mut next.content);
        self.cursor = app.drawn.cursor;
        if !frame.is_empty() {
            self.frames
                .try_send(frame)
                .map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}
