/** Reads a reply that must be JSON and pass a check. */
import { extractJson } from "../extractors/json.js";
import { isManageable, MOST_DEPTH } from "../json-value.js";
import type { Check } from "./validator.js";

export interface JsonReader {
  prepare(reply: string): Promise<void>;
  extract(reply: string): string | null;
  faultOf(reply: string): string | undefined;
}

/** In the order in which `extractJson` prefers them. */
function valuesIn(reply: string): unknown[] {
  const values: unknown[] = [];
  extractJson(reply, (value) => {
    values.push(value);
    return false;
  });
  return values;
}

export function faultIn(value: unknown, check: Check): string | undefined {
  if (value === undefined) return "It is not valid JSON.";
  return isManageable(value) ? check.faultOf(value) : `It is nested over ${MOST_DEPTH} deep, or a number is too large.`;
}

export function jsonReader(check: Check): JsonReader {
  const fits = (value: unknown): boolean => faultIn(value, check) === undefined;
  const extract = (reply: string): string | null => extractJson(reply, fits);
  return {
    async prepare(reply) {
      if (!check.prepare) return;
      for (const value of valuesIn(reply).filter((one) => isManageable(one))) {
        await check.prepare(value);
        if (fits(value)) return;
      }
    },
    extract,
    faultOf: (reply) => (extract(reply) === null ? faultIn(valuesIn(reply)[0], check) : undefined),
  };
}
