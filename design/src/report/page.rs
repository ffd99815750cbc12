//! The report as one page, which has no script and loads nothing.

use super::{Band, Comparison, Flow, Report, Series, SeriesKind, chart::chart, tables};
use crate::words::{Table, number};

const STYLE: &str = include_str!("../../assets/page.css");
/// How many sources, and how many sinks, a stat's card lists. The rest are summed up.
const MAX_FLOWS: usize = 4;

pub fn html(comparison: &Comparison) -> String {
    let (file, setting) = (escape(&comparison.file), escape(&comparison.setting()));
    let cards: String =
        comparison.report.stats.iter().map(|series| card(comparison, series)).collect();
    let old_key =
        if comparison.old.is_some() { r#"<span class="key old">Before</span>"# } else { "" };
    let waiting = |report: &Report| -> Vec<_> {
        report.waiting.iter().map(|share| Band::of(vec![share * 100.0])).collect()
    };
    let old_waiting = comparison.old_report().map(waiting).unwrap_or_default();
    let title = "Time with nothing to do, by day";
    let waiting_chart = chart(title, &waiting(&comparison.report), &old_waiting, "%");
    let (actions, kinds) = (table(&tables::actions(comparison)), table(&tables::kinds(comparison)));
    let (waiting, days) = (comparison.waiting(), comparison.report.days);
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Simulation of {file}</title>
<style>{STYLE}</style>
<main>
<h1>Simulation of {file}</h1>
<p>{setting}</p>
<h2>What players have</h2>
<p><span class="key median">Median</span><span class="key band">8 in 10 players</span>{old_key}
At the end of each day. Sources and sinks are the average player's, over the whole run.</p>
<div class="cards">{cards}</div>
<h2>Actions</h2>
<p>"First affordable" is the median time from a player's first session. A player is stuck on an
action that they could not perform on any of their last three days of play.</p>
{actions}
<h2>Time with nothing to do</h2>
<p>{waiting}</p>
<div class="cards"><section>{waiting_chart}</section></div>
<h2>Kinds of player</h2>
<p>The median of each kind at the end of day {days}.</p>
{kinds}
</main>
</html>
"#
    )
}

fn card(comparison: &Comparison, series: &Series) -> String {
    let (name, old) = (escape(&series.name), comparison.old_series(series));
    let kind = match series.kind {
        SeriesKind::Stat => "",
        SeriesKind::Family => " <small>all members</small>",
        SeriesKind::Value => " <small>value</small>",
    };
    let before = old.map(|old| format!("<small>before {}</small> ", number(old.last().median)));
    let (before, last) = (before.unwrap_or_default(), number(series.last().median));
    let title = format!("{name} by day. At the end 8 in 10 have {}", tables::band(series));
    let chart = chart(&title, &series.days, old.map_or(&[], |old| &old.days), "");
    let (sources, sinks) = (listed(&series.sources), listed(&series.sinks));
    let most = sources.iter().chain(&sinks).map(|(_, amount)| *amount).fold(0.0, f64::max);
    let mut bars = String::new();
    for (class, sign, flows) in [("source", '+', sources), ("sink", '−', sinks)] {
        for (label, amount) in flows {
            let (label, width, amount) = (escape(&label), amount / most * 100.0, number(amount));
            bars += &format!(
                r#"<li class="{class}"><span>{label}</span><span><i style="width:{width:.1}%"></i></span><span>{sign}{amount}</span></li>"#
            );
        }
    }
    format!(
        "<section><header><h3>{name}{kind}</h3><b>{before}{last}</b></header>{chart}<ul>{bars}</ul></section>\n"
    )
}

fn listed(flows: &[Flow]) -> Vec<(String, f64)> {
    let (main, rest) =
        flows.split_at(if flows.len() > MAX_FLOWS { MAX_FLOWS - 1 } else { flows.len() });
    let mut listed: Vec<_> = main.iter().map(|flow| (flow.label(), flow.per_player)).collect();
    if !rest.is_empty() {
        listed.push((format!("{} others", rest.len()), rest.iter().map(|of| of.per_player).sum()));
    }
    listed
}

fn table(table: &Table) -> String {
    let row = |tag: &str, cells: Vec<&str>| {
        let cell = |(text, (_, is_right)): (&&str, (&str, bool))| {
            let class = if is_right { r#" class="number""# } else { "" };
            format!("<{tag}{class}>{}</{tag}>", escape(text))
        };
        format!("<tr>{}</tr>\n", cells.iter().zip(table.columns()).map(cell).collect::<String>())
    };
    let head = row("th", table.columns().map(|(heading, _)| heading).collect());
    let rows = table.rows.iter().map(|cells| row("td", cells.iter().map(String::as_str).collect()));
    let body: String = rows.collect();
    format!(r#"<div class="table" tabindex="0"><table>{head}{body}</table></div>"#)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
