/** Reads a reply that must be JSON and pass a check. */

import { isManageable, MAX_DEPTH, parseJson } from "../../support/json-value.js";
import { extractJson } from "../extractors/json.js";
import { isRefusal } from "../extractors/reply.js";
import type { Check } from "./validator.js";

export interface JsonReader {
  prepare(reply: string): Promise<void>;
  extract(reply: string): string | null;
  faultOf(reply: string): string | undefined;
}

/** A reply that is all JSON is not searched for more, inside its strings. */
function findJson(reply: string, fits: (value: unknown) => boolean): string | null {
  const value = parseJson(reply);
  if (value === undefined) return extractJson(reply, fits);
  return fits(value) ? reply.trim() : null;
}

/** The likeliest answer first. */
function valuesIn(reply: string): unknown[] {
  const values: unknown[] = [];
  findJson(reply, (value) => {
    values.push(value);
    return false;
  });
  return values;
}

export function faultIn(value: unknown, check: Check): string | undefined {
  if (value === undefined) return "It is not valid JSON.";
  return isManageable(value) ? check.faultOf(value) : `It is nested over ${MAX_DEPTH} deep, or a number is too large.`;
}

export function jsonReader(check: Check): JsonReader {
  const fits = (value: unknown): boolean => faultIn(value, check) === undefined;
  const extract = (reply: string): string | null => findJson(reply, fits);
  return {
    async prepare(reply) {
      if (!check.prepare) return;
      for (const value of valuesIn(reply).filter((one) => isManageable(one))) {
        await check.prepare(value);
        if (fits(value)) return;
      }
    },
    extract,
    faultOf(reply) {
      const [value] = valuesIn(reply);
      // A model that declines has made no slip to repair.
      const isFaulty = value === undefined ? !isRefusal(reply) : extract(reply) === null;
      return isFaulty ? faultIn(value, check) : undefined;
    },
  };
}
