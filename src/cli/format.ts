export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function bar(share: number, width: number): string {
  const filled = Math.round(Math.min(1, Math.max(0, share)) * width);
  return "█".repeat(filled) + "░".repeat(width - filled);
}

export function shorten(text: string, width: number): string {
  const characters = [...text.slice(0, 4 * width)];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : text;
}

/** Rows of a label and a value, with the values lined up. A value may have several lines. */
export function labelled(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([label]) => label.length)) + 2;
  return rows
    .map(([label, value]) => label.padEnd(width) + value.replaceAll("\n", `\n${" ".repeat(width)}`))
    .join("\n");
}

/** A table whose first row is its header. A column of numbers is aligned to the right, unless it is among `asText`. */
export function columns(rows: readonly (readonly string[])[], asText: readonly number[] = []): string {
  const layouts = (rows[0] ?? []).map((_, column) => {
    const cells = rows.map((row) => row[column] ?? "");
    const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), 0);
    return { width, right: !asText.includes(column) && cells.slice(1).every((cell) => /^[~+-]?[\d.,]*%?$/.test(cell)) };
  });
  const line = (row: readonly string[]): string =>
    layouts.map(({ width, right }, column) => (row[column] ?? "")[right ? "padStart" : "padEnd"](width)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}
