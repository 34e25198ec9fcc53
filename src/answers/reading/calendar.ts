/** Reads dates and times of day. Nothing is filled in: no year, no zone, and no order of day and month. */
import type { Day, TimeOfDay, Value } from "../math/value.js";
import { LOCALES, lazily, partOf, tableOf } from "./locales.js";

/** The names of `count` days or months, numbered from 1. January 2024 began on a Monday. */
function namesIn(locales: readonly string[], part: "month" | "weekday", styles: Intl.DateTimeFormatOptions[]) {
  const isMonth = part === "month";
  return tableOf(
    locales.flatMap((locale) =>
      styles.flatMap((style) => {
        const format = new Intl.DateTimeFormat(locale, { ...style, timeZone: "UTC", calendar: "gregory" });
        return Array.from({ length: isMonth ? 12 : 7 }, (_, index) => {
          const date = isMonth ? Date.UTC(2024, index) : Date.UTC(2024, 0, index + 1);
          return [partOf(format.formatToParts(date), part), index + 1] as const;
        });
      }),
    ),
  );
}

const englishMonths = lazily(() => namesIn(["en"], "month", [{ month: "long" }, { month: "short" }]).set("sept", 9));
// Their short forms are left out: "out", "set" and "ago" are English words. Some change their ending after a day.
const otherMonths = lazily(() => namesIn(LOCALES, "month", [{ month: "long" }, { month: "long", day: "numeric" }]));
const englishWeekdays = lazily(() => namesIn(["en"], "weekday", [{ weekday: "long" }, { weekday: "short" }]));
const otherWeekdays = lazily(() => namesIn(LOCALES, "weekday", [{ weekday: "long" }]));

export function monthOf(name: string): number | undefined {
  return englishMonths().get(name.toLowerCase()) ?? otherMonths().get(name.toLowerCase());
}

const DAY = String.raw`(?:the |le |el |am |den )?(?<day>\d\d?)(?:st|nd|rd|th|er|o|\.)?`;
const MONTH = String.raw`(?<name>[\p{L}\p{M}]{3,12})\.?`;
const YEAR = String.raw`(?:, ?| del? | of |[ /-])(?<year>\d{4})(?: г| года)?`;
const DATES = [
  String.raw`(?<year>\d{4})([-/.])(?<month>\d\d?)\2(?<day>\d\d?)`,
  String.raw`(?:(?<year>\d{4}) ?[年년] ?)?(?<month>\d\d?) ?[月월](?: ?(?<day>\d\d?) ?[日号일])?`,
  `${DAY}(?: of | de |[ /-])${MONTH}(?:${YEAR})?`,
  `${MONTH}[ -]${DAY}(?:${YEAR})?`,
  `${MONTH}${YEAR}`,
  String.raw`(?<year>\d{4})[ -]${MONTH}[ -]${DAY}`,
].map((layout) => new RegExp(`^${layout}$`, "iu"));

const TIME =
  /^(?<hour>\d\d?)(?:(?::|\.(?=\d\d ?[ap]))(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?)?(?<clock> o['’]clock| uhr)?(?: ?(?<half>[ap])\.? ?m\.?)?(?: ?(?<zone>z|utc|[a-z]{1,3}t|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?))?$/i;

/** A date, a time of day, or a date and then a time. */
export function readMoment(typed: string): Value | undefined {
  const text = typed.replace(/^(?:on|at) /i, "");
  const single = readClock(text, false) ?? readDay(text);
  if (single) return single;
  const [, date = "", time = ""] =
    /^(.{4,40}?)(?:(?<=\d)T|,? at |,? )(\d\d?(?::\d| ?[ap]\.?m).{0,24})$/i.exec(text) ?? [];
  const clock = readClock(time, true);
  const day = clock && readDay(date);
  return clock && day ? { kind: "tuple", brackets: "@", items: [day, clock] } : undefined;
}

function readClock(text: string, followsDate: boolean): TimeOfDay | undefined {
  const written = text.replace(/^(?:12 )?(?:noon|midday)$/i, "12 pm").replace(/^(?:12 )?midnight$/i, "12 am");
  const { hour, minute, second, clock, half, zone } = TIME.exec(written)?.groups ?? {};
  if ((minute ?? half ?? clock) === undefined || Number(hour) > (half ? 12 : 24)) return undefined;
  // "9:00-17:00" is a range, and "3:15 left" has no zone.
  if (
    zone &&
    ((/^[-+]/.test(zone) && !followsDate && !second) || /^[a-z]+t$/.test(zone.replace(/^(?:gm|[ecmp][sde]?)t$/, "")))
  )
    return undefined;
  return {
    kind: "clock",
    hour: Number(hour),
    minute: Number(minute ?? 0),
    meridiem: half ? (half.toLowerCase() === "a" ? "a" : "p") : undefined,
    second: Number(second ?? 0),
    zone: zone?.toUpperCase().replace(/^(?:Z|GMT|\+00:?00)$/, "UTC"),
  };
}

function readDay(text: string): Day | undefined {
  if (!/\d/.test(text)) return undefined;
  const date = readDate(text);
  if (date) return date;
  const [, name = "", rest = ""] = /^([\p{L}-]{3,14})\.?,? (.{4,40})$/u.exec(text) ?? [];
  const day = readDate(rest);
  const weekday = day && (englishWeekdays().get(name.toLowerCase()) ?? otherWeekdays().get(name.toLowerCase()));
  if (!day || !weekday) return undefined;
  // The day of the week adds nothing only where the date confirms it.
  const actual = new Date(Date.UTC(day.year ?? Number.NaN, day.month - 1, day.day ?? Number.NaN)).getUTCDay();
  return actual === weekday % 7 && !day.separator ? day : { ...day, weekday };
}

function readDate(text: string): Day | undefined {
  const [, left, separator, right, fullYear] = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})$/.exec(text) ?? [];
  if (separator) {
    const [first, second, year] = [Number(left), Number(right), Number(fullYear)];
    const date = checked({ kind: "day", year, month: Math.min(first, second), day: Math.max(first, second) });
    const isAmbiguous = first !== second && first <= 12 && second <= 12;
    return date && isAmbiguous ? { ...date, month: first, day: second, separator } : date;
  }
  for (const layout of DATES) {
    const { year, month, name, day } = layout.exec(text)?.groups ?? {};
    const number = name ? monthOf(name) : Number(month);
    if (!number) continue;
    return checked({
      kind: "day",
      month: number,
      ...(year && { year: Number(year) }),
      ...(day && { day: Number(day) }),
    });
  }
  return undefined;
}

function checked(date: Day): Day | undefined {
  const { month, day = 1 } = date;
  return month >= 1 && month <= 12 && day >= 1 && day <= 31 ? date : undefined;
}
