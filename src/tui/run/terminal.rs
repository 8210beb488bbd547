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
    clipboard::CopyToClipboard,
    cursor,
    event::{
        self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, MouseButton,
        MouseEventKind,
    },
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
    layout::{Position, Rect},
};
use rustix::process::{self, Signal};
use tokio::sync::mpsc;

use crate::tui::{
    app::App,
    event::{Event, Pointer},
};

/// A terminal may claim any size, and each cell costs memory.
const LARGEST: u16 = 1000;

/// Asks for presses and the wheel, in SGR's encoding. crossterm's own command would also ask for
/// every movement of the mouse, which a slow link cannot afford.
const CAPTURE_MOUSE: &[u8] = b"\x1b[?1000h\x1b[?1006h";

/// Whether the screen is ours. Nothing is written to it once this is false.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Gives the terminal back, waiting only briefly for one that takes no output.
fn restore() {
    if !IS_TAKEN.swap(false, Ordering::SeqCst) {
        return;
    }
    let _ = terminal::disable_raw_mode();
    let leave = || {
        execute!(
            io::stdout().lock(),
            SetAttribute(Attribute::Reset),
            DisableMouseCapture,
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
            event::Event::Mouse(mouse) => {
                let pointer = match mouse.kind {
                    MouseEventKind::Down(MouseButton::Left) => Pointer::Click,
                    MouseEventKind::ScrollUp => Pointer::Wheel(-1),
                    MouseEventKind::ScrollDown => Pointer::Wheel(1),
                    _ => continue,
                };
                Event::Mouse {
                    pointer,
                    x: mouse.column,
                    y: mouse.row,
                }
            }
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
    cursor: Option<Position>,
    captures_mouse: bool,
    /// To go out ahead of the next frame.
    pending: Vec<u8>,
}

impl Terminal {
    /// Also gives its keys and resizes. They end when it can no longer be read.
    pub fn open(captures_mouse: bool) -> io::Result<(Self, mpsc::Receiver<Event>)> {
        let report = std::panic::take_hook();
        // A panic on any thread ends the program, since its figures would no longer be renewed.
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            std::process::exit(101);
        }));
        // NO_COLOR has been honoured already, and crossterm's own way with it would reset bold too.
        crossterm::style::force_color_output(true);
        let (frames, mut to_write) = mpsc::channel(1);
        let (events, input) = mpsc::channel(256);
        let mut terminal = Self {
            frames,
            shown: Buffer::default(),
            cursor: None,
            captures_mouse,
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
        self.invalidate();
        if self.captures_mouse {
            self.pending.extend(CAPTURE_MOUSE);
        }
        queue!(self.pending, EnableBracketedPaste, DisableLineWrap)
    }

    /// Stops the whole shell job, as ctrl-z would, and returns when it is continued.
    pub fn suspend_job(&mut self) -> io::Result<()> {
        restore();
        process::kill_current_process_group(Signal::STOP)?;
        self.enter()
    }

    /// Stops only this process, and returns when it is continued.
    pub fn suspend_process(&mut self) -> io::Result<()> {
        restore();
        process::kill_process(process::getpid(), Signal::STOP)?;
        self.enter()
    }

    /// Makes the next frame a whole one.
    pub fn invalidate(&mut self) {
        self.shown = Buffer::default();
    }

    pub fn capture_mouse(&mut self, captures: bool) -> io::Result<()> {
        self.captures_mouse = captures;
        if captures {
            self.pending.write_all(CAPTURE_MOUSE)
        } else {
            queue!(self.pending, DisableMouseCapture)
        }
    }

    /// Asks the terminal to put `text` on its clipboard, by OSC 52. That also works over ssh.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        queue!(self.pending, CopyToClipboard::to_clipboard_from(text))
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
        let area = screen_area();
        let mut frame = std::mem::take(&mut self.pending);
        if damage == Damage::TopLine && self.shown.area == area {
            self.paint_top_line(app, &mut frame)?;
        } else {
            self.paint_all(app, area, &mut frame)?;
        }
        if !frame.is_empty() {
            self.frames
                .try_send(frame)
                .map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        Ok(())
    }

    fn paint_all(&mut self, app: &mut App, area: Rect, frame: &mut Vec<u8>) -> io::Result<()> {
        let mut next = Buffer::empty(area);
        let cursor = app.draw(&mut next);
        if self.shown.area != area {
            self.shown = Buffer::empty(area);
            self.cursor = None;
            queue!(frame, cursor::Hide, Clear(ClearType::All))?;
        }
        write_changes(&self.shown, &next, frame)?;
        self.shown = next;
        self.place_cursor(cursor, frame)
    }

    fn paint_top_line(&mut self, app: &App, frame: &mut Vec<u8>) -> io::Result<()> {
        let area = Rect {
            height: 1,
            ..self.shown.area
        };
        let mut next = Buffer::empty(area);
        app.draw_top_line(&mut next);
        let cells = &mut self.shown.content[..next.content.len()];
        let shown = Buffer {
            area,
            content: cells.to_vec(),
        };
        write_changes(&shown, &next, frame)?;
        cells.swap_with_slice(&mut next.content);
        self.place_cursor(self.cursor, frame)
    }

    /// Writing cells has moved the terminal's cursor, so it is put back after them.
    fn place_cursor(&mut self, cursor: Option<Position>, frame: &mut Vec<u8>) -> io::Result<()> {
        let before = std::mem::replace(&mut self.cursor, cursor);
        match cursor {
            None if before.is_some() => queue!(frame, cursor::Hide),
            Some(at) if !frame.is_empty() || before != cursor => {
                queue!(frame, cursor::MoveTo(at.x, at.y), cursor::Show)
            }
            _ => Ok(()),
        }
    }
}

/// A terminal that does not tell its size is taken to have the usual one.
fn screen_area() -> Rect {
    match terminal::size() {
        Ok((width @ 1.., height @ 1..)) => Rect::new(0, 0, width.min(LARGEST), height.min(LARGEST)),
        _ => Rect::new(0, 0, 80, 24),
    }
}

fn write_changes(shown: &Buffer, next: &Buffer, frame: &mut Vec<u8>) -> io::Result<()> {
    let changes = shown.diff(next);
    if changes.is_empty() {
        return Ok(());
    }
    CrosstermBackend::new(frame).draw(changes.into_iter())
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}
