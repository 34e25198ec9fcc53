const twoDigits = (value: number): string => String(value).padStart(2, "0");

/** The part of Python's `strftime` that chat templates use. Names are English whatever the machine's locale is. */
export function strftime(date: Date, format: string): string {
  const named = (options: Intl.DateTimeFormatOptions): string => date.toLocaleDateString("en-US", options);
  const fields: Record<string, () => string> = {
    Y: () => String(date.getFullYear()),
    m: () => twoDigits(date.getMonth() + 1),
    d: () => twoDigits(date.getDate()),
    B: () => named({ month: "long" }),
    b: () => named({ month: "short" }),
    A: () => named({ weekday: "long" }),
    H: () => twoDigits(date.getHours()),
    M: () => twoDigits(date.getMinutes()),
    "%": () => "%",
  };
  return format.replace(/%(.)/g, (whole, letter: string) => fields[letter]?.() ?? whole);
}
