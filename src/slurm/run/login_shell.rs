//! The scripts that a login node's shell is given over ssh, and how to read its replies.
//!
//! The remote side is only ever asked to run `sh`, and gets its script on standard input, so the
//! quoting is the same whatever the user's login shell is.

use std::collections::BTreeMap;

use super::identity::{Identity, short_host_name};
use crate::{
    model::{Name, Viewer, Zone},
    slurm::command::{ENVIRONMENT, distorts_output},
};

/// Starts the lines that divide a reply. What precedes the first is a banner or a start-up file's chatter.
const MARK: &str = "@slurmfrag@";

/// Prints the environments of a plain shell and a login shell, then who and where the user is.
pub const PROBE: &str = r#"echo; echo @slurmfrag@env; env
printf 'echo\necho @slurmfrag@login\nenv\necho @slurmfrag@other\nsh -c "command -v scontrol"\n' | "${SHELL:-sh}" -l 2>/dev/null
echo; command -v scontrol
echo @slurmfrag@host; uname -n
echo @slurmfrag@who; id -un; id -Gn 2>/dev/null; date +%z; echo "${TZ:-$(readlink /etc/localtime)}"
echo @slurmfrag@end
"#;

/// The last line of the reply to [`PROBE`].
pub const PROBE_END: &str = "@slurmfrag@end\n";

/// What [`PROBE`] found out.
pub struct LoginShell {
    pub identity: Identity,
    pub finds_slurm: bool,
    /// Shell commands that give a plain shell the login shell's view of Slurm.
    prelude: String,
}

impl LoginShell {
    /// `None` when the reply names no user.
    pub fn from_probe(reply: &str) -> Option<Self> {
        let mut variables = BTreeMap::new();
        for line in section(reply, "env")
            .lines()
            .chain(section(reply, "login").lines())
        {
            if let Some((name, value)) = line.split_once('=')
                && is_variable_name(name)
            {
                variables.insert(name, value);
            }
        }
        variables.extend(ENVIRONMENT);
        let mut identity = identity(section(reply, "who"), variables.get("TZ").copied())?;
        identity.viewer.host = short_host_name(section(reply, "host"));
        Some(Self {
            identity,
            finds_slurm: section(reply, "other").contains("scontrol"),
            prelude: prelude(&variables),
        })
    }

    /// A script that runs `program`. When this end gives up, the script's input closes and a
    /// watcher kills the program.
    pub fn script(&self, program: &str, arguments: &[String]) -> String {
        let mut words = vec![quote(program)];
        words.extend(arguments.iter().map(|argument| quote(argument)));
        format!(
            "{} echo; echo {MARK}; exec 3<&0; {} </dev/null & c=$!; {{ read x <&3; kill -9 $c; }} >/dev/null 2>&1 & w=$!; wait $c; s=$?; kill $w; exit $s\n",
            self.prelude,
            words.join(" "),
        )
    }
}

/// Where the program's own output starts in the reply to a script. `None` if the script never ran.
pub fn output_start(reply: &[u8]) -> Option<usize> {
    let line = format!("\n{MARK}\n");
    Some(memchr::memmem::find(reply, line.as_bytes())? + line.len())
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn section<'a>(reply: &'a str, name: &str) -> &'a str {
    reply
        .split(MARK)
        .find_map(|section| section.strip_prefix(name)?.strip_prefix('\n'))
        .unwrap_or_default()
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

fn prelude(variables: &BTreeMap<&str, &str>) -> String {
    let mut prelude = String::new();
    for (&name, value) in variables {
        if distorts_output(name) {
            prelude.push_str(&format!("unset {name};"));
        } else if name.starts_with("SLURM_") || matches!(name, "PATH" | "LD_LIBRARY_PATH") {
            prelude.push_str(&format!("export {name}={};", quote(value)));
        }
    }
    prelude
}

/// Reads four lines: the user, their groups, the offset from UTC and the zone's file.
fn identity(who: &str, tz_variable: Option<&str>) -> Option<Identity> {
    let mut lines = who.lines();
    let user = lines.next().filter(|user| !user.is_empty())?;
    let groups = lines.next();
    let hhmm: i32 = lines.next().unwrap_or_default().parse().unwrap_or(0);
    let zone_file = tz_variable.or(lines.next());

    let offset_seconds = (hhmm / 100)
        .saturating_mul(3600)
        .saturating_add(hhmm % 100 * 60);
    Some(Identity {
        viewer: Viewer {
            user: user.into(),
            groups: groups.map(|line| line.split_whitespace().map(Name::from).collect()),
            ..Viewer::default()
        },
        zone: Zone::new(zone_file.map(zone_name), offset_seconds),
    })
}

/// `Europe/Oslo` of `/usr/share/zoneinfo/Europe/Oslo` or `:Europe/Oslo`.
fn zone_name(file: &str) -> &str {
    let name = file.rsplit("zoneinfo/").next().unwrap_or(file);
    name.trim_start_matches(':')
}
