import { pass } from "../../strategies/baselines/bounds.js";
import { budgetOf, type ChosenStrategy, parseStrategy } from "../../strategies/spec.js";
import { InputError } from "../../support/errors.js";
import type { Row } from "./summary.js";

/** Undefined for a row that no spec names, such as the draft or a user's own function. */
function specOf({ strategy }: Row): ChosenStrategy | undefined {
  try {
    return parseStrategy(strategy);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** `pass` picks with the gold answer in hand, so it bounds the other strategies and never competes with them. */
export function isOracle(row: Row): boolean {
  return specOf(row)?.definition === pass;
}

export function hasBudget(row: Row): boolean {
  const spec = specOf(row);
  return spec !== undefined && budgetOf(spec) !== undefined;
}

/** A cascade is named by a spec too, though one that cannot be read without its policy. */
export const isOwnFunction = (row: Row): boolean => !row.stages && specOf(row) === undefined;
