//! The top line: the cluster, the views, and the age of the data.

use ratatui::layout::Rect;

use crate::{
    model::Origin,
    report::{Line, Tone, headline, words},
    tui::{
        app::App,
        keys::Action,
        place::Tab,
        widgets::{
            canvas::{Canvas, Target},
            layout::take_left,
        },
    },
};

/// The room kept for the age does not follow its text, so the tabs stay put as it counts.
const AGE_ROOM: usize = 17;
/// The same, where the age goes without the word "updated".
const BRIEF_AGE_ROOM: usize = 15;

/// How much of the tabs is spelled out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tabs {
    Padded,
    Short,
    /// Without their numbers.
    Names,
    Numbers,
    OnlyShown,
    None,
}

fn age(app: &App, is_brief: bool) -> Line {
    let feed = &app.session.feed;
    let Some(analysis) = &feed.analysis else {
        return match feed.failure {
            Some(_) => Line::of("no data", Tone::Bad),
            None => "loading…".into(),
        };
    };
    let seconds = app.session.now.since(analysis.snapshot().taken);
    let ago = format!("{} ago", words::duration(seconds));
    if app.replay.is_some() {
        return Line::of(format!("REPLAY, {ago}"), Tone::Warn);
    }
    if feed.failure.is_some() {
        return Line::of(format!("stale, {ago}"), Tone::Bad);
    }
    let Some(polling) = feed.polling else {
        return Line::of(format!("saved {ago}"), Tone::Warn);
    };
    let is_overdue = seconds as f64 > polling.interval.as_secs_f64() * 2.0 + 5.0;
    let tone = if is_overdue { Tone::Warn } else { Tone::Dim };
    let verb = if is_brief { "" } else { "updated " };
    Line::of(format!("{verb}{ago}"), tone)
}

/// The program and the cluster in full, and in brief.
fn names(app: &App) -> [Line; 2] {
    let program = Line::of(" slurmfrag", Tone::Strong);
    let snapshot = app.session.feed.analysis.as_ref().map(|it| it.snapshot());
    let Some(cluster) = snapshot.and_then(headline::cluster) else {
        return [program.clone(), program];
    };
    let brief = if snapshot.is_some_and(|snapshot| snapshot.origin == Origin::Demo) {
        Line::of("demo", Tone::Warn)
    } else {
        cluster.clone().cut(12)
    };
    [
        program.dim(" · ").then(cluster.cut(24)).plain(" "),
        Line::from(" ").then(brief),
    ]
}

fn label(tab: Tab, number: usize, is_shown: bool, form: Tabs) -> Line {
    let digit = Line::of(format!(" {number}"), Tone::Dim);
    match form {
        Tabs::None => Line::default(),
        Tabs::Names if is_shown => Line::of(format!(" {}", tab.shortest_name()), Tone::Strong),
        Tabs::Names => format!(" {}", tab.shortest_name()).into(),
        Tabs::Padded if is_shown => Line::of(format!(" {number} {} ", tab.name()), Tone::Strong),
        _ if is_shown => Line::of(format!(" {number} {}", tab.short_name()), Tone::Strong),
        Tabs::Padded => digit.plain(format!(" {} ", tab.name())),
        Tabs::Short => digit.plain(format!(" {}", tab.short_name())),
        Tabs::Numbers => digit,
        Tabs::OnlyShown => Line::default(),
    }
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, app: &App) {
    let width = usize::from(area.width);

    let labels = |form: Tabs| {
        let numbered = Tab::ALL.into_iter().zip(1..);
        numbered.map(move |(tab, number)| (tab, label(tab, number, tab == app.views.tab, form)))
    };
    let [full, brief] = names(app);
    let choices = [
        (&full, Tabs::Padded),
        (&brief, Tabs::Padded),
        (&brief, Tabs::Short),
        (&brief, Tabs::Names),
        (&full, Tabs::Numbers),
        (&brief, Tabs::Numbers),
        (&brief, Tabs::OnlyShown),
        (&brief, Tabs::None),
    ];
    let fits = |(name, form): &(&Line, Tabs)| {
        let tabs: usize = labels(*form).map(|(_, label)| label.width()).sum();
        let age_room = if *form == Tabs::Names {
            BRIEF_AGE_ROOM
        } else {
            AGE_ROOM
        };
        name.width() + tabs + age_room < width
    };
    let choice = choices.into_iter().find(fits);
    let is_brief = matches!(choice, Some((_, Tabs::Names)));
    canvas.line(area, age(app, is_brief).plain(" ").right(width));
    let Some((name, form)) = choice else {
        return;
    };
    canvas.line(take_left(&mut area, name.width()), name.clone());
    for (tab, label) in labels(form) {
        let mut place = take_left(&mut area, label.width());
        canvas.line(place, label);
        canvas.on_click(place, Target::Action(Action::Show(tab)));
        if tab == app.views.tab {
            take_left(&mut place, usize::from(form != Tabs::Padded));
            canvas.highlight(place);
        }
    }
}
