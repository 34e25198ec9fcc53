/** A validator's complaints as one line, for the model that must repair its reply and for the user. */
import type { OutputUnit } from "@cfworker/json-schema";
import { type PathStep, pathTo } from "./paths.js";

export interface Issue {
  steps: readonly PathStep[];
  message: string;
}

const MAX_ISSUES = 5;
const MAX_CHARACTERS = 300;

const WRAPPERS = /^(?:\$ref|allOf|anyOf|if|(?:pattern|additional|unevaluated)?(?:properties|items)|prefixItems)$/i;

/** The name of a format does not say what is missing, which is mostly the offset. */
const EXAMPLES: Record<string, string> = {
  "date-time": "2024-03-05T15:45:00Z or 2024-03-05T15:45:00+01:00, with its offset",
  date: "2024-03-05",
  time: "15:45:00Z or 15:45:00+01:00, with its offset",
  duration: "P1DT2H30M",
};

export function faultFrom(issues: readonly Issue[]): string {
  const lines = issues.map(({ steps, message }) => {
    const path = steps.reduce(pathTo, "");
    const line = `${path && `${path}: `}${message}`.slice(0, MAX_CHARACTERS).replace(/\s+/g, " ");
    return line.endsWith(".") ? line : `${line}.`;
  });
  return [...new Set(lines)].slice(0, MAX_ISSUES).join(" ");
}

/** The validator's errors, without those that only report an error in a nested value. */
export function issuesOf(errors: readonly OutputUnit[]): Issue[] {
  const isWithin = (inner: OutputUnit, outer: OutputUnit): boolean =>
    `${inner.instanceLocation}/`.startsWith(`${outer.instanceLocation}/`);
  const causes = errors.filter((error, index) =>
    error.keyword === "false"
      ? // The validator also reports a declared property that failed as an undeclared one.
        !errors.some((other) => other.keyword !== "false" && isWithin(other, error))
      : !(WRAPPERS.test(error.keyword) && index + 1 < errors.length),
  );
  return causes.map(({ instanceLocation, keyword, error }) => {
    const steps = instanceLocation.split("/").slice(1).map(stepOf);
    const example = keyword === "format" ? EXAMPLES[/"(.*)"/.exec(error)?.[1] ?? ""] : undefined;
    const message = keyword === "false" ? "It is not allowed." : error;
    return { steps, message: example ? `${error} Write it like ${example}.` : message };
  });
}

function stepOf(pointer: string): PathStep {
  return /^\d+$/.test(pointer) ? Number(pointer) : decodeURI(pointer).replaceAll("~1", "/").replaceAll("~0", "~");
}
