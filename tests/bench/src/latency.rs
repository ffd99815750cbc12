//! Latency on one connection, and against load.

use std::fmt::Write;

use anyhow::Result;

use crate::{
    Setup,
    baseline::{Baseline, stock_log_files},
    game::{Game, Stores},
    load::{Load, Measured, create_players},
    report::{Report, Target, median, thousands},
    throughput::{CONNECTIONS, PLAYERS},
    traffic::Traffic,
};

const ALONE: &str = "latency on one connection";
const LOADED: &str = "latency at half the peak rate";

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if !setup.wants(ALONE) && !setup.wants(LOADED) {
        return Ok(());
    }
    stock_log_files(setup)?;
    let mut game = Game::start(setup, Stores::Postgres, false)?;
    create_players(&mut game, PLAYERS).await?;
    let spends = |connections| Load::flat_out(Traffic::Spend, connections, setup.duration());

    if setup.wants(ALONE) {
        let baseline = Baseline::create(setup)?;
        let ours = async || Ok(spends(1).run(&game).await?.p50_ms);
        let rounds = setup.in_turns(ours, async || baseline.p50_ms(PLAYERS)).await?;
        let ours = median(rounds.iter().map(|(ours, _)| *ours));
        let other = median(rounds.iter().map(|(_, other)| *other));
        let ratio = median(rounds.iter().map(|(ours, other)| ours / other));
        report.add(
            ALONE,
            &format!("p50 {ours:.2} ms against {other:.2} ms"),
            ratio,
            Target::AtMost(2.5, "×"),
        );
    }
    if setup.wants(LOADED) {
        let repeated = async |load: Load| -> Result<Vec<Measured>> {
            let mut rounds = Vec::new();
            for _ in 0..setup.rounds {
                rounds.push(load.run(&game).await?);
            }
            Ok(rounds)
        };
        let peak = median(repeated(spends(CONNECTIONS)).await?.iter().map(|round| round.rate));
        let mut curve = Vec::new();
        for share in [0.1, 0.3, 0.5, 0.7, 0.8, 0.9] {
            let load = Load { arrival_rate: Some(share * peak), ..spends(CONNECTIONS) };
            let rounds = repeated(load).await?;
            let of = |figure: fn(&Measured) -> f64| median(rounds.iter().map(figure));
            curve.push(Measured {
                rate: share * peak,
                p50_ms: of(|m| m.p50_ms),
                p99_ms: of(|m| m.p99_ms),
            });
        }
        let Measured { rate, p50_ms, p99_ms } = curve[2];
        let measured = format!("{}/s arriving; p50 {p50_ms:.1} ms", thousands(rate));
        report.add(LOADED, &measured, p99_ms, Target::AtMost(20.0, "ms p99"));
        std::fs::write(setup.out.join("latency.svg"), plot(&curve, peak)?)?;
    }
    game.verify().await
}

/// Latency on a logarithmic scale from 1 ms to 1 s.
fn plot(curve: &[Measured], peak: f64) -> Result<String> {
    let x = |rate: f64| 70.0 + 520.0 * rate / peak;
    let y = |ms: f64| 290.0 - 80.0 * ms.clamp(0.5, 1000.0).log10();
    let mut svg = String::from(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 370" font-family="sans-serif" font-size="13" fill="#333">
<rect width="640" height="370" fill="#fff"/>
<text x="70" y="26" font-size="15" font-weight="bold">Latency of a spend at fixed arrival rates</text>
<text x="330" y="358" text-anchor="middle">spends per second</text>
"##,
    );
    for ms in [1.0, 10.0, 100.0, 1000.0] {
        let y = y(ms);
        writeln!(svg, r##"<path d="M70 {y:.0}H590" stroke="#ddd"/>"##)?;
        writeln!(svg, r#"<text x="62" y="{:.0}" text-anchor="end">{ms} ms</text>"#, y + 4.0)?;
    }
    for Measured { rate, .. } in curve {
        let label = format!("{:.1}k", rate / 1000.0);
        writeln!(svg, r#"<text x="{:.0}" y="336" text-anchor="middle">{label}</text>"#, x(*rate))?;
    }
    let p50: fn(&Measured) -> f64 = |point| point.p50_ms;
    for (name, colour, of) in [("p50", "#1f6fb5", p50), ("p99", "#c4500e", |point| point.p99_ms)] {
        let points: Vec<_> = curve.iter().map(|point| (x(point.rate), y(of(point)))).collect();
        let line: Vec<_> = points.iter().map(|(x, y)| format!("{x:.0},{y:.0}")).collect();
        let line = line.join(" ");
        writeln!(
            svg,
            r#"<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>"#
        )?;
        for (x, y) in &points {
            writeln!(svg, r#"<circle cx="{x:.0}" cy="{y:.0}" r="3.5" fill="{colour}"/>"#)?;
        }
        let (x, y) = points[points.len() - 1];
        writeln!(
            svg,
            r#"<text x="{:.0}" y="{:.0}" fill="{colour}">{name}</text>"#,
            x + 10.0,
            y + 4.0
        )?;
    }
    Ok(svg + "</svg>\n")
}
