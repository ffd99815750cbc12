// Dates and times as the economy's clocks show them. They come without a zone and are formatted as
// UTC, so that neither this device's zone nor its list of zones moves them.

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
