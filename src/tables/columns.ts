/** Column names: how they are compared, and how a missing one is reported. */
import { nearest, quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";

/** How to tell a table's header from a title above it, or its rows from an object around them. */
export interface HeaderHints {
  /** Names that the header may have. The line with the most of them is the best candidate. */
  likely: readonly string[];
  /** Whether these names are enough to be the header. */
  isHeader(names: readonly string[]): boolean;
}

const MAX_NAMES_LISTED = 12;

/** Letter case, padding and the choice of space, `_` or `-` do not matter in a name. */
export function normalName(name: string): string {
  return name
    .replace(/\p{Cf}/gu, "")
    .normalize("NFKC")
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, " ");
}

export function hasColumn(names: readonly string[], name: string): boolean {
  const wanted = normalName(name);
  return names.some((candidate) => normalName(candidate) === wanted);
}

export function countPresent(wanted: readonly string[], names: readonly string[]): number {
  const present = new Set(names.map(normalName));
  return wanted.filter((name) => present.has(normalName(name))).length;
}

/** Suggests the closest name among `unclaimed`, or else lists all that were `found`. */
export function noSuchColumn(
  { name, flag }: { name: string; flag?: string },
  found: readonly string[],
  unclaimed: readonly string[],
  line?: number,
): FileFault {
  const near = nearest(name, unclaimed);
  const hint = near === undefined ? `Found: ${listNames(found)}.` : `Did you mean ${quote(near)}?`;
  const fix = flag === undefined ? "Rename the column." : `Rename the column, or name it with ${flag}.`;
  return new FileFault(`There is no column ${quote(name)}. ${hint} ${fix}`, line);
}

export function listNames(names: readonly string[]): string {
  const listed = names.slice(0, MAX_NAMES_LISTED).map(quote).join(", ");
  const more = names.length - MAX_NAMES_LISTED;
  return more > 0 ? `${listed} and ${more} more` : listed || "none";
}
