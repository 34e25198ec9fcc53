/** Parquet's values as their writer meant them. hyparquet alone rounds decimals, and makes an instant of a date. */
import type { SchemaElement, SchemaTree } from "hyparquet";
import { imageUrlOf } from "../support/images.js";

type Reader = (value: unknown) => unknown;

const NANOSECONDS = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };
const SECOND = 1_000_000_000n;
const DAY = 86_400n * SECOND;
/** A double holds any decimal of this many digits. */
const MAX_EXACT_DIGITS = 15;

export class Decimal {
  constructor(readonly digits: string) {}

  toJSON(): number | string {
    const significant = this.digits.replace(/\D/g, "").replace(/^0+|0+$/g, "");
    return significant.length > MAX_EXACT_DIGITS ? this.digits : Number(this.digits);
  }
}

function decimalOf(value: unknown, scale: number): Decimal {
  const unscaled =
    value instanceof Uint8Array
      ? BigInt.asIntN(8 * value.length, BigInt(`0x0${Buffer.from(value).toString("hex")}`))
      : BigInt(value as number | bigint);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, "0");
  const point = digits.length - scale;
  return new Decimal(
    `${unscaled < 0n ? "-" : ""}${digits.slice(0, point)}${scale > 0 ? "." : ""}${digits.slice(point)}`,
  );
}

function dateOf(days: number): string {
  const date = new Date(days * 86_400_000);
  if (Number.isNaN(date.getTime())) return days < 0 ? "-infinity" : "infinity";
  return date.toISOString().replace(/T.*/, "");
}

/** `15:45:00`, with a fraction if there is one. */
function timeOf(nanoseconds: bigint): string {
  const fraction = String(nanoseconds % SECOND).padStart(9, "0");
  return (
    new Date(Number(nanoseconds / SECOND) * 1000).toISOString().slice(11, 19) + `.${fraction}`.replace(/\.?0+$/, "")
  );
}

/** pandas keeps dates as timestamps, so a column in which every time is midnight is one of dates. */
export class Timestamp {
  constructor(
    private readonly date: string,
    private readonly time: string,
    private readonly column: { hasTimes: boolean },
  ) {}

  toJSON(): string {
    return this.column.hasTimes ? `${this.date}T${this.time}` : this.date;
  }
}

/** For one column. */
function timestampReader(isUtc = false): (nanoseconds: bigint) => Timestamp {
  const column = { hasTimes: false };
  return (nanoseconds) => {
    const time = ((nanoseconds % DAY) + DAY) % DAY;
    column.hasTimes ||= time !== 0n;
    return new Timestamp(dateOf(Number((nanoseconds - time) / DAY)), `${timeOf(time)}${isUtc ? "Z" : ""}`, column);
  };
}

/** The shortest decimal that gives this 32-bit float: 0.1, not 0.10000000149011612. */
function shortestFloat(value: unknown): unknown {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number((value as number).toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

/** Older writers give only a converted type, such as TIME_MILLIS, and newer ones a logical type as well. */
function annotatedReader({
  converted_type: converted,
  logical_type: logical,
  scale,
}: SchemaElement): Reader | undefined {
  const [kind, oldUnit] = (logical?.type ?? converted ?? "").split("_");
  const clock = logical && "unit" in logical ? logical : { unit: oldUnit as "MILLIS", isAdjustedToUTC: true };
  const nanoseconds = (value: unknown): bigint => BigInt(value as number | bigint) * NANOSECONDS[clock.unit];
  if (kind === "DATE") return (days) => dateOf(days as number);
  if (kind === "TIME") return (value) => timeOf(nanoseconds(value)).replace(/:00$/, "");
  if (kind === "TIMESTAMP") {
    const read = timestampReader(clock.isAdjustedToUTC);
    return (value) => read(nanoseconds(value));
  }
  if (kind === "DECIMAL") return (value) => decimalOf(value, logical?.type === kind ? logical.scale : (scale ?? 0));
  return undefined;
}

/** An image becomes a data URL, which keeps its bytes. */
export const bytesAsText = (bytes: Uint8Array): string => imageUrlOf(bytes) ?? new TextDecoder().decode(bytes);

function leafReader(element: SchemaElement): Reader {
  const read = annotatedReader(element);
  if (read) {
    delete element.converted_type;
    delete element.logical_type;
    return read;
  }
  if (element.type === "FLOAT") return shortestFloat;
  // Spark's timestamps have no annotation.
  if (element.type === "INT96") return timestampReader() as Reader;
  return (value) => (value instanceof Uint8Array ? bytesAsText(value) : value);
}

function groupReader({ element, children }: SchemaTree): Reader {
  const [only] = children as [SchemaTree];
  if (element.logical_type?.type === "VARIANT") return (value) => value;
  if (element.converted_type === "LIST" && only.children.length <= 1) return readerOf(only.children[0] ?? only);
  const mapped = element.converted_type === "MAP" && only.children[1] ? readerOf(only.children[1]) : undefined;
  const members = new Map(mapped ? [] : children.map((child) => [child.element.name, readerOf(child)]));
  return (group) =>
    Object.fromEntries(
      Object.entries(group as object).map(([key, value]) => [key, (mapped ?? members.get(key))?.(value)]),
    );
}

/**
 * Converts what hyparquet reads under this node. It takes the annotations that it serves off the schema, so that
 * hyparquet hands those values over as they are stored.
 */
export function readerOf(node: SchemaTree): Reader {
  const read = node.children.length === 0 ? leafReader(node.element) : groupReader(node);
  const each: Reader = (value) => {
    if (value === null || value === undefined) return value;
    return Array.isArray(value) ? value.map(each) : read(value);
  };
  return each;
}
