//! A real program in an emulated terminal.

use std::{
    io::{Read, Write},
    sync::{Arc, Condvar, Mutex},
    thread,
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{BINARY, Home, PATIENCE, eventually, wait_until};

// What a terminal sends for the arrow keys.
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const RIGHT: &str = "\x1b[C";
pub const LEFT: &str = "\x1b[D";

/// What the program has sent to the terminal, and the screen that results.
struct Received {
    parser: vt100::Parser,
    bytes: Vec<u8>,
}

impl Received {
    fn screen(&self) -> String {
        let screen = self.parser.screen();
        let (_, columns) = screen.size();
        let rows: Vec<String> = screen.rows(0, columns.get()).collect();
        rows.join("\n")
    }
}

/// A terminal with a program in it. Dropping it kills the program.
pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    received: Arc<Mutex<Received>>,
    changed: Arc<Condvar>,
    modes_at_start: String,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        cols,
        rows,
        ..PtySize::default()
    }
}

/// A width or height for the emulator, which needs at least two cells.
fn cells(count: u16) -> std::num::NonZeroU16 {
    count.max(2).try_into().unwrap()
}

/// Feeds the program's output to the emulator until the program closes the terminal.
fn receive(mut output: impl Read, received: &Mutex<Received>, changed: &Condvar) {
    let mut chunk = [0; 16 * 1024];
    while let Ok(length @ 1..) = output.read(&mut chunk) {
        let mut received = received.lock().unwrap();
        received.parser.process(&chunk[..length]);
        received.bytes.extend(&chunk[..length]);
        changed.notify_all();
    }
}

impl Terminal {
    /// Starts slurmfrag in a terminal of 120 columns and 40 rows.
    pub fn open(home: &Home, arguments: &[&str]) -> Self {
        Self::running(home, BINARY, arguments)
    }

    /// Starts any program in a terminal of 120 columns and 40 rows.
    pub fn running(home: &Home, program: &str, arguments: &[&str]) -> Self {
        let pair = native_pty_system().openpty(size(120, 40)).unwrap();
        let modes_at_start = format!("{:?}", pair.master.get_termios());
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        for (name, value) in &home.variables {
            command.env(name, value);
        }
        command.cwd(home.path());
        let child = pair.slave.spawn_command(command).unwrap();
        let received = Arc::new(Mutex::new(Received {
            parser: vt100::Parser::new(cells(40), cells(120), 0),
            bytes: Vec::new(),
        }));
        let changed = Arc::new(Condvar::new());
        let output = pair.master.try_clone_reader().unwrap();
        thread::spawn({
            let received = Arc::clone(&received);
            let changed = Arc::clone(&changed);
            move || receive(output, &received, &changed)
        });
        Self {
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            child,
            received,
            changed,
            modes_at_start,
        }
    }

    /// Whether the program has asked for the mouse's clicks.
    pub fn reports_mouse(&self) -> bool {
        let received = self.received.lock().unwrap();
        received.parser.screen().mouse_protocol_mode() != vt100::MouseProtocolMode::None
    }

    /// Clicks on the first place where the screen shows `text`.
    #[track_caller]
    pub fn click(&mut self, text: &str) -> &mut Self {
        let (x, y) = super::text::place_of(&self.wait_for(text), text);
        wait_until("the mouse to be asked for", || self.reports_mouse());
        self.press(&format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", x + 1, y + 1))
    }

    /// How often the bell has rung.
    pub fn bells(&self) -> usize {
        self.bytes().iter().filter(|&&byte| byte == 0x07).count()
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Types `keys`, without waiting for the program to react.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        let mut received = self.received.lock().unwrap();
        let screen = received.parser.screen_mut();
        screen.set_size(cells(rows), cells(cols));
        drop(received);
        self.master.resize(size(cols, rows)).unwrap();
    }

    /// The text on the screen now.
    pub fn screen(&self) -> String {
        self.received.lock().unwrap().screen()
    }

    /// All that the program has sent, escapes included.
    pub fn bytes(&self) -> Vec<u8> {
        self.received.lock().unwrap().bytes.clone()
    }

    /// Waits until the screen passes `test`, and returns the screen.
    #[track_caller]
    pub fn wait_until(&self, what: &str, test: impl Fn(&str) -> bool) -> String {
        let received = self.received.lock().unwrap();
        let waited = self
            .changed
            .wait_timeout_while(received, PATIENCE, |received| !test(&received.screen()));
        let (received, _) = waited.unwrap();
        let screen = received.screen();
        drop(received);
        assert!(test(&screen), "gave up waiting for {what}:\n{screen}");
        screen
    }

    /// Waits until the screen shows `text`, and returns the screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(&format!("`{text}`"), |screen| screen.contains(text))
    }

    /// Waits for the program's end. A death by signal counts as 1.
    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        eventually("the program to end", || self.child.try_wait().unwrap()).exit_code()
    }

    /// Waits until the normal screen and the cursor are back, and the line's modes are as they were.
    #[track_caller]
    pub fn assert_restored(&self) {
        wait_until("the terminal to be restored", || {
            let received = self.received.lock().unwrap();
            let screen = received.parser.screen();
            let modes = format!("{:?}", self.master.get_termios());
            let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && !has_mouse
                && modes == self.modes_at_start
        });
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
