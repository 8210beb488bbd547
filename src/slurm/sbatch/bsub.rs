//! LSF's `#BSUB` lines, as sbatch's `_set_bsub_options` translates them.

use super::{
    directives::{Dialect, ForeignOption},
    setting::Setting,
};

pub const DIALECT: Dialect = Dialect {
    marker: "#BSUB",
    letters_with_value: "ceJmMnoqW",
    letters_without_value: "x",
    long_forms: &[
        ("-cwd", 'c'),
        ("--cwd", 'c'),
        ("--error_file", 'e'),
        ("--exclusive", 'x'),
        ("--hostname", 'm'),
        ("--job_name", 'J'),
        ("--memory_limit", 'M'),
        ("--output_file", 'o'),
        ("--queue_name", 'q'),
        ("--time", 'W'),
    ],
};

/// Adds to `settings` what `option` means for sbatch.
pub fn translate(option: &ForeignOption, settings: &mut Vec<Setting>) {
    let value = option.value.as_str();
    let (name, value) = match option.letter {
        'J' => ("job-name", value.into()),
        'm' => ("nodelist", value.replace(' ', ",")),
        // LSF counts memory in KiB unless there is a unit.
        'M' if value.ends_with(|c: char| c.is_ascii_digit()) => {
            ("mem-per-cpu", format!("{value}K"))
        }
        'M' => ("mem-per-cpu", value.into()),
        // Of `-n MIN,MAX`, sbatch takes the maximum.
        'n' => (
            "ntasks",
            value.split_once(',').map_or(value, |(_, max)| max).into(),
        ),
        'q' => ("partition", value.into()),
        // `-W 1:30` is an hour and a half in LSF, but sbatch reads it as 90 seconds.
        'W' => ("time", value.into()),
        'x' => return settings.push(Setting::flag("exclusive", &option.place)),
        _ => return,
    };
    settings.push(Setting::with_value(name, value, &option.place));
}
