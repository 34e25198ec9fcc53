/**
 * A vote on each field of a JSON value. Whole values of many fields seldom match, while each field's majority is as
 * good as that of a short answer. The winner is the sample whose fields have the largest product of votes, since a
 * record put together from several samples may pair one's amount with another's currency.
 */

import type { FieldVote, Margin } from "../../runtime/ballot.js";
import { groupBy } from "../../support/group-by.js";
import { canonical, type JsonObject, memberOf } from "../../support/json-value.js";
import type { Field } from "./field.js";
import { type Matching, matchItems } from "./match-items.js";
import { type PathStep, pathTo } from "./paths.js";
import { type FieldRole, roleOf } from "./role.js";
import { type Shape, tupleLength } from "./shapes.js";

export interface Voter {
  ballot: number;
  weight: number;
  /** Undefined where the field was left out. */
  value: unknown;
}

/** The votes on each field of one sample's value. */
export interface FieldState {
  fields: (Omit<FieldVote, "confidence"> & { path: string; weight: number })[];
  margins: Margin[];
}

export interface Count {
  /** The logarithm of a voter's support. */
  score(ballot: number): number;
  report(ballot: number, path: string, into: FieldState): void;
}

export const weightOf = (voters: readonly Voter[]): number => voters.reduce((sum, { weight }) => sum + weight, 0);

/** A verifier may give a weight of 0. */
const logOf = (weight: number): number => Math.log(Math.max(weight, 1e-12));

/** As plain JSON, with a long number's digits as a string. */
const shown = (value: unknown): unknown => (typeof value === "object" ? JSON.parse(JSON.stringify(value)) : value);

/** Voters, grouped by what they gave. */
export class Poll implements Count {
  /** Heaviest first. In a tie the side that came first leads. */
  readonly sides: { voters: Voter[]; weight: number }[];
  private readonly places = new Map<number, { side: number; value: unknown }>();
  role: FieldRole = "value";

  constructor(
    voters: readonly Voter[],
    key: (voter: Voter) => string,
    private readonly choices?: number,
  ) {
    this.sides = [...groupBy(voters, key).values()].map((those) => ({ voters: those, weight: weightOf(those) }));
    this.sides.sort((a, b) => b.weight - a.weight);
    for (const [side, { voters: those }] of this.sides.entries()) {
      for (const { ballot, value } of those) this.places.set(ballot, { side, value });
    }
  }

  sideOf(ballot: number): number {
    return this.places.get(ballot)?.side as number;
  }

  weightOf(ballot: number): number {
    return this.sides[this.sideOf(ballot)]?.weight as number;
  }

  score(ballot: number): number {
    return this.role === "explanation" ? 0 : logOf(this.weightOf(ballot));
  }

  marginOf(ballot: number): Margin {
    const { choices, role } = this;
    return {
      leader: this.weightOf(ballot),
      runnerUp: this.sides[this.sideOf(ballot) === 0 ? 1 : 0]?.weight ?? 0,
      ...(choices !== undefined && { choices: Math.max(choices, this.sides.length) }),
      ...(role === "wording" && { isWording: true }),
    };
  }

  fieldOf(ballot: number): Omit<FieldState["fields"][number], "path"> {
    const value = shown(this.places.get(ballot)?.value);
    const tally = this.sides.map(({ voters, weight }, side) => ({
      value: side === this.sideOf(ballot) ? value : shown(voters[0]?.value),
      count: voters.length,
      weight,
    }));
    return { value, weight: this.weightOf(ballot), tally };
  }

  report(ballot: number, path: string, into: FieldState): void {
    into.fields.push({ path, ...this.fieldOf(ballot) });
    const margin = this.marginOf(ballot);
    // To give the only value that is allowed is no agreement.
    if (this.role !== "explanation" && margin.choices !== 1) into.margins.push(margin);
  }
}

/** The counts of a value's parts, each under its step. */
export function together(parts: readonly (readonly [PathStep, Count])[]): Count {
  return {
    score: (ballot) => parts.reduce((sum, [, count]) => sum + count.score(ballot), 0),
    report(ballot, path, into) {
      for (const [step, count] of parts) count.report(ballot, pathTo(path, step), into);
    },
  };
}

/**
 * Samples first vote on what a value is: absent, a scalar, or which variant of a union. Each side then votes on its
 * own parts, so variants never mix.
 */
export function countField(field: Field, voters: readonly Voter[]): Count {
  const whole = new Poll(voters, ({ value }) => field.key(value), field.choices);
  const values = whole.sides.map((side) => ({ value: side.voters[0]?.value, count: side.voters.length }));
  whole.role = roleOf(field, values);
  if (whole.role === "explanation" || voters.every(({ value }) => !field.variantOf(value))) return whole;

  const kinds = new Poll(voters, ({ value }) => {
    const variant = field.variantOf(value);
    if (!variant) return field.key(value);
    const form = Array.isArray(value) ? (tupleLength(variant) > 0 ? value.length : "list") : "object";
    return `variant ${field.shapes.indexOf(variant)} ${form}`;
  });
  const sides = kinds.sides.map(({ voters: side }) => {
    const variant = field.variantOf(side[0]?.value);
    const parts = variant && countParts(field, variant, side, whole.role);
    return parts && { parts, best: Math.max(...side.map(({ ballot }) => parts.score(ballot))) };
  });
  return {
    score(ballot) {
      const side = sides[kinds.sideOf(ballot)];
      // Parts are scored relative to the best sample of that variant, so a variant loses nothing by having more parts.
      return kinds.score(ballot) + (side ? side.parts.score(ballot) - side.best : 0);
    },
    report(ballot, path, into) {
      const side = sides[kinds.sideOf(ballot)];
      if (!side) return kinds.report(ballot, path, into);
      if (sides.length > 1) into.margins.push(kinds.marginOf(ballot));
      side.parts.report(ballot, path, into);
    },
  };
}

/** Undefined for a value with no parts. */
function countParts(field: Field, variant: Shape, voters: readonly Voter[], role: FieldRole): Count | undefined {
  const first = voters[0]?.value;
  if (Array.isArray(first) && tupleLength(variant) === 0) {
    const { rule } = field;
    const isOrdered = voters.some(({ value }) => field.isOrdered(value as unknown[]));
    const key = typeof rule === "object" && "key" in rule ? rule.key : undefined;
    return countList(voters, { item: field.part(variant, null), isOrdered, key }, role);
  }
  const values = voters.map(({ value }) => value as JsonObject);
  const steps = Array.isArray(first) ? [...first.keys()] : field.namesIn(variant, values);
  if (steps.length === 0) return undefined;
  const partOf = (step: PathStep): Voter[] =>
    voters.map((voter) => ({ ...voter, value: memberOf(voter.value as JsonObject, String(step)) }));
  return together(steps.map((step) => [step, countField(field.part(variant, step), partOf(step))]));
}

interface Listing extends Matching {
  /** The path of an only item has no index. */
  isBare?: boolean | undefined;
}

/** The list's own vote is on which items it has. Each item that has parts then votes among the samples that have it. */
export function countList(voters: readonly Voter[], matching: Listing, role: FieldRole = "value"): Count {
  const { item } = matching;
  const placed = matchItems(
    voters.map(({ value }) => value as unknown[]),
    matching,
  );
  const slotsOf = new Map(voters.map(({ ballot }, index) => [ballot, placed[index] as number[]]));
  const members = new Poll(voters, ({ ballot }) => canonical(slotsOf.get(ballot)?.toSorted()));
  members.role = item.rule === "ignore" ? "explanation" : role;

  const holders: Voter[][] = [];
  for (const voter of voters) {
    for (const [index, slot] of (slotsOf.get(voter.ballot) as number[]).entries()) {
      holders[slot] ??= [];
      holders[slot].push({ ...voter, value: (voter.value as unknown[])[index] });
    }
  }
  const total = weightOf(voters);
  const slots = holders.map((those) => {
    const parts = item.variantOf(those[0]?.value) && countField(item, those);
    const weight = weightOf(those);
    // The log odds of having this item against leaving it out. Its parts' score already includes the item's own vote.
    const gain = (ballot: number): number => (parts?.score(ballot) ?? logOf(weight)) - logOf(total - weight);
    return { parts, gain };
  });
  const own = (ballot: number): typeof slots => slotsOf.get(ballot)?.flatMap((slot) => slots[slot] ?? []) ?? [];
  return {
    score: (ballot) =>
      members.role === "explanation"
        ? 0
        : own(ballot).reduce((sum, { gain }) => sum + gain(ballot), members.score(ballot)),
    report(ballot, path, into) {
      members.report(ballot, path, into);
      const items = own(ballot);
      for (const [index, { parts }] of items.entries()) {
        const isAlone = matching.isBare && items.length === 1;
        parts?.report(ballot, isAlone ? path : pathTo(path, index), into);
      }
    },
  };
}

/** Scores this close differ only by rounding. */
const TIE = 1e-6;

/** In a tie, the one whose value was written most often, and then the earlier. */
export function leadingValue(voters: readonly Voter[], count: Count): Voter {
  const scores = voters.map(({ ballot }) => count.score(ballot));
  const top = Math.max(...scores);
  const tied = voters.filter((_, index) => (scores[index] as number) >= top - TIE);
  return new Poll(tied, ({ value }) => canonical(value)).sides[0]?.voters[0] as Voter;
}
