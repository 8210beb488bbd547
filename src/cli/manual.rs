//! `slurmfrag completions` and `slurmfrag man`, both built from the arguments themselves.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::{
    Args, Outcome,
    args::{EXAMPLES, EXIT_CODES},
};

/// The sections that follow those made from the arguments, in roff.
const LAST_SECTIONS: &str = r".SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B SLURMFRAG_DEMO_TIME
Starts the clock of \fB\-\-demo\fR at this time, such as 2026\-12\-15T15:30Z.
.TP
\fBXDG_CONFIG_HOME\fR, \fBXDG_CACHE_HOME\fR
Stand in for \fI~/.config\fR and \fI~/.cache\fR.
.SH FILES
.TP
.I /etc/slurmfrag/config.yaml
The site's config.
.TP
.I ~/.config/slurmfrag/config.yaml
Your config. Its keys win over the site's, and options win over both.
.TP
.I ./slurmfrag.yaml
A config for the current folder. If this file is yours, it is read instead of the one above.
.TP
.I ~/.cache/slurmfrag
What has been read from the log and from sacct. It may be deleted at any time.
.SH SEE ALSO
\fBsinfo\fR(1), \fBsqueue\fR(1), \fBsbatch\fR(1), \fBsdiag\fR(1)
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
    write!(page, ".SH EXAMPLES\n{}", verbatim(EXAMPLES))?;
    write!(page, ".SH EXIT STATUS\n{}", verbatim(EXIT_CODES))?;
    write!(page, "{LAST_SECTIONS}")?;
    print(&page)
}
