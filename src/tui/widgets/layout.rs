//! Dividing up rectangles and lines.

use ratatui::layout::Rect;

use crate::report::Line;

/// Splits off the top `rows` of `area`, or as many as it has.
pub fn take_top(area: &mut Rect, rows: usize) -> Rect {
    let height = rows.min(area.height.into()) as u16;
    let top = Rect { height, ..*area };
    area.y += height;
    area.height -= height;
    top
}

pub fn take_bottom(area: &mut Rect, rows: usize) -> Rect {
    let height = rows.min(area.height.into()) as u16;
    area.height -= height;
    Rect {
        y: area.bottom(),
        height,
        ..*area
    }
}

pub fn take_left(area: &mut Rect, columns: usize) -> Rect {
    let width = columns.min(area.width.into()) as u16;
    let left = Rect { width, ..*area };
    area.x += width;
    area.width -= width;
    left
}

/// `row` with the blank cell that a pane keeps on either side of it.
pub fn with_margins(row: Rect) -> Rect {
    Rect {
        x: row.x.saturating_sub(1),
        width: row.width + 2,
        ..row
    }
}

/// A pane's claim on the rows of a column of panes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Need {
    /// With fewer rows than this, the pane is left out.
    pub least: usize,
    /// What it should have before any pane gets more.
    pub fair: usize,
    /// What shows all its content.
    pub all: usize,
}

impl Need {
    pub fn new(least: usize, fair: usize, all: usize) -> Self {
        let least = least.min(all);
        Self {
            least,
            fair: fair.clamp(least, all),
            all,
        }
    }
}

/// Shares `height` rows among panes, of which the earlier come first. Rows that no pane needs
/// are left over.
pub fn share_rows<const N: usize>(height: usize, needs: [Need; N]) -> [usize; N] {
    let mut heights = [0; N];
    let mut left = height;
    for (height, need) in heights.iter_mut().zip(needs) {
        if need.least <= left {
            *height = need.least;
            left -= need.least;
        }
    }
    for goals in [needs.map(|need| need.fair), needs.map(|need| need.all)] {
        for (height, goal) in heights.iter_mut().zip(goals) {
            if *height > 0 {
                let more = goal.saturating_sub(*height).min(left);
                *height += more;
                left -= more;
            }
        }
    }
    heights
}

/// `left` and `right` at the two ends of `width` cells. The left gives way.
pub fn spread(left: Line, right: Line, width: usize) -> Line {
    left.left(width.saturating_sub(right.width() + 1))
        .plain(" ")
        .then(right)
}

/// The first of `forms` that fits in `width` cells, or else the last.
pub fn first_fitting(forms: impl IntoIterator<Item = Line>, width: usize) -> Line {
    let mut chosen = Line::default();
    for form in forms {
        chosen = form;
        if chosen.width() <= width {
            break;
        }
    }
    chosen
}

/// As many of the first `parts` as fit in `width` cells, and at least one.
pub fn join_fitting(parts: impl IntoIterator<Item = Line>, separator: &str, width: usize) -> Line {
    let mut parts = parts.into_iter().filter(|part| part.width() > 0);
    let mut line = parts.next().unwrap_or_default();
    for part in parts {
        let longer = line.clone().dim(separator).then(part);
        if longer.width() > width {
            break;
        }
        line = longer;
    }
    line
}

/// All of `parts` on as few lines of `width` cells as they need. No part is broken.
pub fn pack(parts: impl IntoIterator<Item = Line>, separator: &str, width: usize) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for part in parts {
        let addition = Line::default().dim(separator).then(part.clone());
        match lines.last_mut() {
            Some(last) if last.width() + addition.width() <= width => {
                *last = std::mem::take(last).then(addition);
            }
            _ => lines.push(part),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::{Need, share_rows};

    #[test]
    fn every_pane_gets_its_fair_share_before_one_gets_all() {
        let needs = [Need::new(3, 5, 100), Need::new(3, 6, 8), Need::new(4, 4, 9)];
        assert_eq!(share_rows(20, needs), [10, 6, 4]);
        assert_eq!(share_rows(9, needs), [5, 4, 0]);
        assert_eq!(share_rows(200, needs), [100, 8, 9]);
    }
}
