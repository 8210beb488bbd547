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

/// Wraps `text` so that roff prints its lines as they are.
fn verbatim(text: &str) -> String {
    let mut roff = String::from(".nf\n");
    for line in text.trim_matches('\n').lines() {
        let escaped = line.trim_end().replace('\\', "\\e").replace('-', "\\-");
        roff.push_str(&format!("\\&{escaped}\n"));
    }
    roff + ".fi\n"
}

/// The SYNOPSIS section's text. clap_mangen's own leaves out the options' values.
fn synopsis(command: &clap::Command) -> String {
    let mut roff = String::from("\\fBslurmfrag\\fR\n");
    for argument in command.get_arguments() {
        let flag = match (argument.get_long(), argument.get_short()) {
            (Some(long), _) => format!("--{long}"),
            (None, Some(short)) => format!("-{short}"),
            (None, None) => continue,
        };
        roff.push_str(&format!("[\\fB{}\\fR", flag.replace('-', "\\-")));
        if argument.get_action().takes_values()
            && let Some([value, ..]) = argument.get_value_names()
        {
            roff.push_str(&format!("\\ \\fI{value}\\fR"));
        }
        roff.push_str("]\n");
    }
    roff + "[\\fICOMMAND\\fR]\n"
}

/// Prints one page with every command in it, rather than references to pages that are not installed.
pub fn man() -> Outcome {
    let command = Args::command();
    let mut page = Vec::new();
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
