//! A line over the days, with its band, as SVG.

use super::Band;
use crate::words::number;

const WIDTH: f64 = 320.0;
const HEIGHT: f64 = 150.0;
const LEFT: f64 = 44.0;
const RIGHT: f64 = 308.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 128.0;

/// `old` is drawn as a dashed line. `title` must be escaped already.
pub fn chart(title: &str, days: &[Band<f64>], old: &[Band<f64>], unit: &str) -> String {
    let amounts = days.iter().flat_map(|day| [day.p10, day.p90]);
    let amounts = amounts.chain(old.iter().map(|day| day.median));
    let (low, high) = amounts.fold((0.0, 0.0), |(low, high), n| (n.min(low), n.max(high)));
    let (low, high) = (-round_up(-low), round_up(if high > 0.0 || low < 0.0 { high } else { 1.0 }));
    let step = (RIGHT - LEFT) / (days.len().max(2) - 1) as f64;
    let x = |place: usize| LEFT + step * place as f64;
    // Halved first, since a value may be as large as a double can be.
    let y = |n: f64| BOTTOM - (n / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0) * (BOTTOM - TOP);
    let points = |days: &[Band<f64>], of: fn(&Band<f64>) -> f64| -> Vec<String> {
        // A single day is drawn across the whole width.
        let days = if let [only] = days { &[*only; 2][..] } else { days };
        days.iter().enumerate().map(|(at, day)| format!("{:.1},{:.1}", x(at), y(of(day)))).collect()
    };

    let mut svg =
        format!(r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">"#);
    for mark in [low, low / 2.0 + high / 2.0, high] {
        let (y, label) = (y(mark), short(mark));
        svg += &format!(r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#);
        svg += &format!(r#"<text x="38" y="{y:.1}" dy="4" text-anchor="end">{label}{unit}</text>"#);
    }
    svg += &format!(r#"<text x="{LEFT}" y="145">day 1</text>"#);
    svg += &format!(r#"<text x="{RIGHT}" y="145" text-anchor="end">day {}</text>"#, days.len());
    let mut band = points(days, |day| day.p90);
    band.extend(points(days, |day| day.p10).into_iter().rev());
    svg += &format!(r#"<polygon class="band" points="{}"/>"#, band.join(" "));
    for (class, days) in [("old", old), ("median", days)].into_iter().filter(|of| !of.1.is_empty())
    {
        let line = points(days, |day| day.median).join(" ");
        svg += &format!(r#"<polyline class="{class}" points="{line}"/>"#);
    }
    // Pointing at a day tells its figures, without a script. A long run has too many days for that.
    for (place, Band { p10, median, p90 }) in days.iter().enumerate().filter(|_| days.len() <= 120)
    {
        let [p10, median, p90] = [*p10, *median, *p90].map(number);
        let band = if p10 == p90 { String::new() } else { format!(" ({p10} to {p90})") };
        svg += &format!(
            r#"<rect x="{:.1}" width="{step:.1}" height="{BOTTOM}"><title>Day {}: {median}{unit}{band}</title></rect>"#,
            x(place) - step / 2.0,
            place + 1
        );
    }
    svg + "</svg>"
}

/// The next of 1, 2, 3, 4, 6, 8, 10, 20 and so on, whose halves are short too.
fn round_up(amount: f64) -> f64 {
    if amount <= 0.0 {
        return 0.0;
    }
    let power = 10_f64.powf(amount.log10().floor());
    let rounded = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0].map(|digit| digit * power);
    rounded.into_iter().find(|mark| *mark >= amount && mark.is_finite()).unwrap_or(amount)
}

/// As in `1.5k`.
fn short(amount: f64) -> String {
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    match units.into_iter().find(|(size, _)| amount.abs() >= *size) {
        _ if amount.abs() >= 1e15 => format!("{amount:.0e}"),
        Some((size, letter)) => format!("{}{letter}", number(amount / size)),
        None => number(amount),
    }
}
