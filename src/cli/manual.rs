//! `slurmfrag completions` and `slurmfrag man`, both built from the arguments themselves.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Args, Outcome};

const FILES: &str = "\
.SH FILES
The first of \\fI./slurmfrag.yaml\\fR and \\fI~/.config/slurmfrag/config.yaml\\fR is laid over the site's
\\fI/etc/slurmfrag/config.yaml\\fR.
.SH SEE ALSO
\\fBsinfo\\fR(1), \\fBsqueue\\fR(1), \\fBsbatch\\fR(1), \\fBsdiag\\fR(1)
";

fn print(text: &[u8]) -> Outcome {
    let mut out = io::stdout();
    out.write_all(text).and_then(|()| out.flush())?;
    Ok(0)
}

pub fn completions(shell: Shell) -> Outcome {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "slurmfrag", &mut script);
    print(&script)
}

/// `text` as lines that roff leaves as they are.
fn verbatim(text: &str) -> String {
    let line = |line: &str| {
        format!(
            "\\&{}\n",
            line.trim_end().replace('\\', "\\e").replace('-', "\\-")
        )
    };
    format!(
        ".nf\n{}.fi\n",
        text.trim_matches('\n')
            .lines()
            .map(line)
            .collect::<String>()
    )
}

/// clap_mangen's own leaves out the options' values.
fn synopsis(command: &clap::Command) -> String {
    let option = |argument: &clap::Arg| {
        let flag = argument.get_long().map(|long| format!("--{long}"));
        let flag = flag
            .or(argument.get_short().map(|short| format!("-{short}")))?
            .replace('-', "\\-");
        let value = argument
            .get_value_names()
            .filter(|_| argument.get_action().takes_values());
        let value = value
            .map(|names| format!("\\ \\fI{}\\fR", names[0]))
            .unwrap_or_default();
        Some(format!("[\\fB{flag}\\fR{value}]\n"))
    };
    let options: String = command.get_arguments().filter_map(option).collect();
    format!("\\fBslurmfrag\\fR\n{options}[\\fICOMMAND\\fR]\n")
}

/// One page with every command in it, rather than references to pages that are not installed.
pub fn man() -> Outcome {
    let (command, mut page) = (Args::command(), Vec::new());
    let man = Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    write!(page, ".SH SYNOPSIS\n{}", synopsis(&command))?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    for sub in command.get_subcommands() {
        let name = format!("slurmfrag {}", sub.get_name());
        let help = sub
            .clone()
            .bin_name(&name)
            .term_width(72)
            .disable_help_flag(true)
            .render_help();
        write!(page, ".SS \"{name}\"\n{}", verbatim(&help.to_string()))?;
    }
    let examples = command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    write!(
        page,
        ".SH EXAMPLES\n{}{FILES}",
        verbatim(examples.trim_start_matches("Examples:"))
    )?;
    print(&page)
}
