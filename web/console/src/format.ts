// Numbers and times as text, and back.

import type { Amounts } from "./types.js";

const plain = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rough = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});
const full = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 15,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const number = (value: number): string => plain.format(value);
export const compact = (value: number): string => short.format(value);
export const dateTime = (ms: number): string => exact.format(ms);

/** A formula's value, which may have a fraction or hundreds of digits. */
export function decimal(value: number): string {
  const size = Math.abs(value);
  const isExtreme = size > Number.MAX_SAFE_INTEGER || (size > 0 && size < 1e-6);
  return isExtreme ? value.toExponential() : full.format(value);
}

export function signed(value: number, format = number): string {
  return value === 0 ? "0" : `${value < 0 ? "−" : "+"}${format(Math.abs(value))}`;
}

/** In the shortest unit of time that makes it 1 or more, as in "+3 a minute". */
export function rate(perSecond: number): string {
  const units = [
    [1, "a second"],
    [60, "a minute"],
    [3600, "an hour"],
    [86_400, "a day"],
  ] as const;
  const [seconds, unit] = units.find(([seconds]) => Math.abs(perSecond) * seconds >= 1) ?? units[3];
  return `${signed(perSecond * seconds, (size) => rough.format(size))} ${unit}`;
}

/** As in "5 gems, 10 gold". */
export function amounts(all: Amounts, format: (amount: number) => string = number): string {
  return Object.entries(all)
    .map(([name, amount]) => `${format(amount)} ${name}`)
    .join(", ");
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** In its two largest units, as in "4m 05s". */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit));
  const sixtieths = (value: number): string => String(value % 60).padStart(2, "0");
  if (days) return `${days}d ${hours % 24}h`;
  if (hours) return `${hours}h ${sixtieths(minutes)}m`;
  return minutes ? `${minutes}m ${sixtieths(seconds)}s` : `${seconds}s`;
}

/** Null for anything but digits: "1,000" and "1.000" mean different things to different people. */
export function parseAmount(text: string): number | null {
  return /^\s*\d+\s*$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : null;
}

export function requireAmount(text: string, least: number): number {
  const amount = parseAmount(text);
  if (amount !== null && amount >= least) return amount;
  const range = `from ${least} to ${Number.MAX_SAFE_INTEGER}`;
  throw new Error(`The amount must be a whole number ${range}, in digits only.`);
}

/** As in "1 use" and "2,000 uses". */
export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** An amount in a currency's smallest unit. One that is no ISO code, such as a platform's, stays whole. */
export function money(amount: number, currency: string): string {
  if (!/^[a-z]{3}$/.test(currency)) return `${number(amount)} ${currency}`;
  const digits = Math.log10(unitsIn(currency));
  const options = { currency, minimumFractionDigits: digits, maximumFractionDigits: digits };
  return (amount / unitsIn(currency)).toLocaleString("en", { style: "currency", ...options });
}

/**
 * How many of the smallest unit make one of a currency, under ISO 4217. `Intl` knows only the digits that
 * people write, and those are too few for the rupiah, the forint and others.
 */
export function unitsIn(currency: string): number {
  const whole = "bif clp djf gnf isk jpy kmf krw pyg rwf ugx vnd vuv xaf xof xpf";
  if (!/^[a-z]{3}$/.test(currency) || whole.includes(currency)) return 1;
  return "bhd iqd jod kwd lyd omr tnd".includes(currency) ? 1000 : 100;
}
