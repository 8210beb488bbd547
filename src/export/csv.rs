//! A series over time as CSV.

use std::io::{self, Write};

use crate::{
    capacity::trend::{Point, Series},
    model::{Zone, text::printable},
};

const HEADER: &str = "timestamp,partition,\
    gpu_total,gpu_used,gpu_usable,gpu_stranded,gpu_unavailable,gpu_unknown,\
    cpu_total,cpu_used,cpu_usable,cpu_stranded,cpu_unavailable,cpu_unknown,\
    memory_mib_total,memory_mib_used,memory_mib_usable,memory_mib_stranded,\
    memory_mib_unavailable,memory_mib_unknown,\
    fragmentation,running_jobs,pending_jobs,pending_gpus,pending_cpus,free_nodes";

/// Writes a header and a row for each point. An empty cell means unknown.
pub fn write(series: &Series, zone: &Zone, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{HEADER}")?;
    let partition = text_cell(series.partition.as_deref().unwrap_or_default());
    for point in &series.points {
        write!(out, "{},{partition}", zone.rfc3339(point.at))?;
        write_figures(point, out)?;
    }
    Ok(())
}

/// Writes the rest of a row, with a comma before each cell.
fn write_figures(point: &Point, out: &mut impl Write) -> io::Result<()> {
    for tally in [point.gpu, point.cpu, point.memory] {
        write!(out, ",{},{},{}", tally.total(), tally.used, tally.usable)?;
        write!(
            out,
            ",{},{},{}",
            tally.stranded, tally.unavailable, tally.unknown
        )?;
    }
    match point.fragmentation {
        Some(share) => write!(out, ",{share:.4}")?,
        None => write!(out, ",")?,
    }
    for count in [
        point.running_jobs,
        point.pending_jobs,
        point.gpus_wanted,
        point.cpus_wanted,
        point.free_nodes(),
    ] {
        match count {
            Some(count) => write!(out, ",{count}")?,
            None => write!(out, ",")?,
        }
    }
    writeln!(out)
}

/// `text` as a cell that no spreadsheet takes for a formula or for several cells.
fn text_cell(text: &str) -> String {
    let mut cell = printable(text).into_owned();
    if cell.trim_start().starts_with(['=', '+', '-', '@']) {
        cell.insert(0, '\'');
    }
    if cell.contains([',', '"', ';']) {
        cell = format!("\"{}\"", cell.replace('"', "\"\""));
    }
    cell
}
