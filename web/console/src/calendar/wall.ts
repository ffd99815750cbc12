// Dates and times as the economy's clocks show them. They come without a zone and are formatted as
// UTC, so that neither this device's zone nor its list of zones moves them.

import type { Edge } from "../types.js";

const format = (options: Intl.DateTimeFormatOptions): ((local: string) => string) => {
  const formatter = new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
  return (local) => formatter.format(new Date(`${local}Z`));
};

export const midnight = (date: string): string => `${date}T00:00:00`;

export const wallDate = format({ weekday: "short", month: "short", day: "numeric" });
export const wallTime = format({ timeStyle: "short" });
export const wallDateTime = format({ dateStyle: "medium", timeStyle: "short" });

/** Counts from Monday. */
export const weekday = (date: string): number => (new Date(date).getUTCDay() + 6) % 7;

function offset({ at_ms, local }: Edge): string {
  const minutes = Math.round((Date.parse(`${local}Z`) - at_ms) / 60_000);
  const [hours, rest] = [Math.floor(Math.abs(minutes) / 60), Math.abs(minutes) % 60];
  return `UTC${minutes < 0 ? "−" : "+"}${hours}${rest ? `:${rest}` : ""}`;
}

/** Where the clocks change on its one date, the times alone may seem to run backwards or stand still. */
export function stretch(from: Edge, until: Edge, write: (local: string) => string): string {
  const isOneDate = from.local.split("T")[0] === until.local.split("T")[0];
  const hasChange = isOneDate && offset(from) !== offset(until);
  const text = (edge: Edge): string => write(edge.local) + (hasChange ? ` (${offset(edge)})` : "");
  return `${text(from)} to ${text(until)}`;
}
