// Players, retention, revenue, and sources and sinks by game day.

import type { VNode } from "preact";
import { get } from "../api.js";
import { counted, money, number, sum, unitsIn } from "../format.js";
import type { Amounts, Day, Days as Answer } from "../types.js";
import { Bars, Legend } from "../ui/Bars.js";
import { useChoice } from "../ui/fields.js";
import { Loaded, useLive } from "../ui/load.js";
import { Card } from "../ui/Page.js";
import { causeName } from "../words.js";
import { largestFirst, sourceName } from "./sums.js";

const AGES = ["1", "7", "30"];
const SOURCES_NAMED = 4;
const dayText = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  month: "short",
  day: "numeric",
});

export function Days({ count }: { count: string }): VNode {
  const load = useLive(() => get<Answer>("/admin/days", { days: count }), [count]);
  return (
    <Loaded load={load}>
      {({ days }) => (
        <div class="pair by-day">
          <ByDay
            title="Players by day"
            series={["Active", "New"]}
            days={days}
            read={(day) => [
              [day.active, day.new],
              `${number(day.active)} active, ${number(day.new)} new`,
            ]}
          />
          <ByDay
            title="Retention, in percent"
            series={AGES.map((age) => `Day ${age}`)}
            days={days}
            read={retention}
          />
          <Revenue days={days} />
          <SourcesAndSinks days={days} />
        </div>
      )}
    </Loaded>
  );
}

type Reading = [values: number[], text: string];

interface Props {
  title: string;
  series: string[];
  days: Day[];
  read: (day: Day) => Reading;
  choice?: VNode | false;
}

function ByDay({ title, series, days, read, choice }: Props): VNode {
  const bars = days.map((day) => {
    // A game day is drawn as this device's day of the same date, so that the axis names it rightly.
    const start = new Date(`${day.date}T00:00`);
    const [fromMs, [values, text]] = [start.getTime(), read(day)];
    return {
      fromMs,
      values,
      text: `${dayText.format(start)}: ${text}`,
      toMs: start.setDate(start.getDate() + 1) - 1,
    };
  });
  const caption = bars
    .slice(-2)
    .map(({ text }) => `${text}.`)
    .join(" ");
  return (
    <Card
      title={title}
      tools={
        <>
          {choice}
          <Legend series={series} />
        </>
      }
    >
      <Bars each="day" {...{ bars, caption }} />
    </Card>
  );
}

function retention({ new: joined, retained }: Day): Reading {
  const shares = AGES.map((age) => Math.round((100 * (retained[age] ?? 0)) / (joined || 1)));
  const known = AGES.flatMap((age, place) =>
    retained[age] == null ? [] : `${shares[place]}% on day ${age}`,
  );
  return [shares, [counted(joined, "new player"), ...(joined > 0 ? known : [])].join(", ")];
}

const distinct = (names: string[]): string[] => [...new Set(names)].sort();

/** A stat or a currency may be called `constructor`. */
function own<T>(table: Record<string, T>, name: string | undefined): T | undefined {
  return name !== undefined && Object.hasOwn(table, name) ? table[name] : undefined;
}

function Revenue({ days }: Answer): VNode {
  const currencies = days.flatMap((day) => Object.keys(day.revenue));
  const [currency, choice] = useChoice("Currency", distinct(currencies));
  function read({ revenue, payers }: Day): Reading {
    const all = Object.entries(revenue).map(([code, amount]) => money(amount, code));
    const text =
      all.length > 0 ? `${all.join(" and ")} from ${counted(payers, "payer")}` : "no orders";
    return [[(own(revenue, currency) ?? 0) / unitsIn(currency ?? "")], text];
  }
  const series = currency ? [currency.toUpperCase()] : [];
  return <ByDay title="Revenue by day" {...{ series, days, read, choice }} />;
}

function SourcesAndSinks({ days }: Answer): VNode {
  const stats = days.flatMap((day) => Object.keys({ ...day.created, ...day.drained }));
  const [stat, choice] = useChoice("Of", distinct(stats));
  function read(day: Day): Reading {
    const both = [day.created, day.drained].map((sums) => own(sums, stat) ?? {});
    const totals = both.map((sources) => sum(Object.values(sources)));
    return [
      totals,
      `${number(totals[0])} ${stat ?? ""} created${largest(both[0])}, ${number(totals[1])} drained${largest(both[1])}`,
    ];
  }
  return (
    <ByDay
      title="Sources and sinks by day"
      series={["Created", "Drained"]}
      {...{ days, read, choice }}
    />
  );
}

function largest(sources: Amounts): string {
  const named = largestFirst(sources)
    .slice(0, SOURCES_NAMED)
    .map(([source, amount]) => `${sourceName(source, causeName)} ${number(amount)}`);
  return named.length > 0 ? ` (${named.join(", ")})` : "";
}
