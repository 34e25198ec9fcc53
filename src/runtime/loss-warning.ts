import { messageOf } from "../support/errors.js";

/** For a run in which outages took samples, with one cause for each. */
export function lossWarning(causes: readonly unknown[]): string {
  const samples = causes.length === 1 ? "A sample was" : `${causes.length} samples were`;
  return `${samples} lost, and charged: ${messageOf(causes[0])}`;
}

export function isLossWarning(warning: string): boolean {
  return /^(A sample was|\d+ samples were) lost, /.test(warning);
}
