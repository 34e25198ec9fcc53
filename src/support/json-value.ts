import { randomUUID } from "node:crypto";

export type JsonObject = Record<string, unknown>;

/** Code that walks a value, or a schema, may recurse this far. */
export const MAX_DEPTH = 64;

/** A number with more digits than a double holds, such as a long id. */
class LongNumber {
  constructor(readonly digits: string) {}

  toJSON(): string {
    return this.digits;
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LongNumber);
}

/** Never an inherited member, such as `constructor`. */
export function memberOf(object: JsonObject, name: string): unknown {
  return Object.hasOwn(object, name) ? object[name] : undefined;
}

/** False for a value that is nested too deeply, or that holds a number too large for a double. */
export function isManageable(value: unknown, depth = 0): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null) return true;
  return depth < MAX_DEPTH && Object.values(value).every((member) => isManageable(member, depth + 1));
}

/** Whether more than this many objects and arrays lie one within another. */
export function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((member) => isDeeperThan(depth - 1, member));
}

/** JSON with sorted keys and no white space. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (value instanceof LongNumber) return value.digits;
  if (!isObject(value)) return JSON.stringify(value) ?? "";
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${canonical(member)}`);
  return `{${members.sort().join(",")}}`;
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** As `parseJson`, but a number that parsing would round is a `LongNumber`. The value must be manageable. */
export function parseKeepingDigits(text: string): unknown {
  if (!/[\d.]{16}/.test(text)) return parseJson(text);
  // Node 20 does not show a reviver the source, so such a number is parsed as a marked string.
  const mark = randomUUID();
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token.startsWith('"') || !isRounded(token) ? token : `"${mark}${token}"`,
  );
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? new LongNumber(value.slice(mark.length)) : value,
  );
}

function isRounded(number: string): boolean {
  const significant = (text: string): string => /[1-9](?:\d*[1-9])?/.exec(text.replace(/[eE].*|\./g, ""))?.[0] ?? "";
  return significant(number) !== significant(String(Number(number)));
}
