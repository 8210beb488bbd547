//! The real binary when its terminal, its folder or its own code fails it.

use std::{
    env,
    fs::{self, Permissions},
    io::Read,
    os::unix::fs::PermissionsExt,
    thread,
};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{BINARY, Home, eventually, terminal::Terminal};

fn send(signal: Signal, pid: u32) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

fn demo() -> (Terminal, Home) {
    let home = Home::new();
    let terminal = Terminal::open(&home, &["--demo"]);
    terminal.wait_for("Queue");
    (terminal, home)
}

#[test]
fn a_signal_ends_it_with_the_terminal_restored() {
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT] {
        let (mut terminal, _home) = demo();
        send(signal, terminal.pid());
        assert_eq!(terminal.exit_code(), 0);
        terminal.assert_restored();
    }
}

/// The program on a terminal that is read only until the first frame.
fn on_a_stalled_link(
    home: &Home,
    sends_hangup: bool,
) -> (
    Box<dyn portable_pty::Child>,
    Box<dyn portable_pty::MasterPty>,
) {
    let pair = native_pty_system()
        .openpty(PtySize {
            rows: 300,
            cols: 900,
            ..PtySize::default()
        })
        .unwrap();
    let mut command = CommandBuilder::from_argv(vec![BINARY.into(), "--demo".into()]);
    command.env_clear();
    command.cwd(home.path());
    command.set_controlling_tty(sends_hangup);
    let child = pair.slave.spawn_command(command).unwrap();
    pair.master
        .try_clone_reader()
        .unwrap()
        .read_exact(&mut [0; 2000])
        .unwrap();
    (child, pair.master)
}

#[test]
fn it_ends_when_the_terminal_goes_away_with_or_without_sighup() {
    for sends_hangup in [true, false] {
        let home = Home::new();
        let (mut child, master) = on_a_stalled_link(&home, sends_hangup);
        drop(master);
        assert!(eventually("its end", || child.try_wait().unwrap()).success());
    }
}

#[test]
fn sigterm_is_heard_while_the_link_takes_no_output() {
    let home = Home::new();
    let (mut child, _master) = on_a_stalled_link(&home, true);
    send(Signal::TERM, child.process_id().unwrap());
    assert!(eventually("its end", || child.try_wait().unwrap()).success());
}

#[test]
fn ctrl_z_gives_the_shell_its_terminal_and_fg_redraws() {
    let home = Home::new().with("PS1", "ready> ");
    let mut terminal = Terminal::running(&home, "/bin/sh", &["-i"]);
    terminal.wait_for("ready>");
    terminal
        .press(&format!("'{BINARY}' --demo\r"))
        .wait_for("Queue");
    terminal.press("\x1a").wait_for("Stopped");
    terminal.assert_restored();
    terminal.press("fg\r").wait_for("Queue");
    terminal.press("3").wait_for("sorted by GPUs stranded");
    terminal.press("q").wait_for("ready>");
    terminal.assert_restored();
}

#[test]
fn ctrl_z_is_declined_where_no_shell_could_resume_it() {
    let (mut terminal, _home) = demo();
    assert!(
        terminal
            .press("\x1a")
            .wait_for("not suspended")
            .contains("Queue")
    );
}

#[test]
fn it_goes_on_through_any_size() {
    let (mut terminal, _home) = demo();
    for (width, height, shows) in [
        (1, 1, ""),
        (40, 10, "◂gpu▸"),
        (3, 60, ""),
        (100, 30, "Partitions"),
    ] {
        terminal.resize(width, height);
        terminal.wait_for(shows);
    }
    assert_eq!(terminal.press("q").exit_code(), 0);
}

#[test]
fn an_export_that_cannot_be_written_is_a_message() {
    // Root may write anywhere, so it runs a copy as nobody.
    let as_user = if rustix::process::geteuid().is_root() {
        "/usr/bin/setpriv --reuid=65534"
    } else {
        ""
    };
    for (mode, limit, cause) in [
        (0o555, "unlimited", "Permission denied"),
        (0o777, "1", "too large"),
    ] {
        let home = Home::new();
        fs::copy(BINARY, home.path().join("slurmfrag")).unwrap();
        fs::set_permissions(home.path(), Permissions::from_mode(mode)).unwrap();
        let line = format!("ulimit -f {limit}; exec {as_user} ./slurmfrag --demo");
        let mut terminal = Terminal::running(&home, "/bin/sh", &["-c", &line]);
        terminal.wait_for("Queue");
        assert!(
            terminal
                .press("e")
                .wait_for(cause)
                .contains("cannot export")
        );
        terminal.press("3").wait_for("sorted by GPUs stranded");
        assert_eq!(fs::read_dir(home.path()).unwrap().count(), 1);
        fs::set_permissions(home.path(), Permissions::from_mode(0o755)).unwrap();
    }
}

/// No input makes the program panic, so this test runs itself in a terminal as the program, with one
/// more thread that panics when told to.
#[test]
fn a_panic_on_any_thread_restores_the_terminal_and_ends_it() {
    if let Some(trigger) = env::var_os("PANIC_WHEN_THERE") {
        thread::spawn(move || {
            eventually("the trigger", || fs::metadata(&trigger).ok());
            panic!("on purpose");
        });
        slurmfrag::cli::main(vec!["slurmfrag".into(), "--demo".into()]).unwrap();
        unreachable!("it went on after the panic");
    }
    let (home, this) = (
        Home::new().with("PANIC_WHEN_THERE", "trigger"),
        env::current_exe().unwrap(),
    );
    let mut terminal = Terminal::running(
        &home,
        this.to_str().unwrap(),
        &["--nocapture", "a_panic_on_any_thread"],
    );
    terminal.wait_for("Queue");
    home.write("trigger", "");
    assert_eq!(terminal.exit_code(), 101);
    terminal.assert_restored();
    assert!(!terminal.wait_for("on purpose").contains("went on"));
}
