/**
 * A vote on each field of a JSON value. Whole values of many fields seldom match, while each field's majority is as
 * good as that of a short answer. Samples first vote on what a value is (absent, a scalar, or which variant of a
 * union), and only the winning side votes on its parts, so variants never mix.
 */
import { groupBy } from "../../core/group-by.js";
import type { Ballot, Decision, FieldVote } from "../../core/result.js";
import { canonical, isObject, type JsonObject, memberOf } from "../json-value.js";
import type { AnswerSchema } from "./read.js";
import {
  isOpen,
  itemSchemas,
  kindsOf,
  listedValues,
  propertyNames,
  propertySchemas,
  requiredNames,
  type Shape,
  type Subschema,
  shapesOf,
  tupleLength,
  valuesOf,
} from "./shapes.js";

interface Voter {
  ballot: number;
  weight: number;
  /** Undefined where the field was left out. */
  value: unknown;
}

interface Field {
  value: unknown;
  weight: number;
  /** Those who gave each value, heaviest first. */
  sides: Voter[][];
}

const MISFIT = "The fields' winners do not fit the schema together, so the answer is the sample that agrees most.";

const weightOf = (voters: readonly Voter[]): number => voters.reduce((sum, { weight }) => sum + weight, 0);

/** In a tie the side that came first wins. */
function sidesOf(voters: readonly Voter[], key: (value: unknown) => string): Voter[][] {
  return [...groupBy(voters, ({ value }) => key(value)).values()].sort((a, b) => weightOf(b) - weightOf(a));
}

function pathTo(parent: string, name: string): string {
  if (!/^[^.[\]"]+$/.test(name)) return `${parent}[${JSON.stringify(name)}]`;
  return parent === "" ? name : `${parent}.${name}`;
}

class Count {
  readonly fields = new Map<string, Field>();

  /** With `followed`, that ballot wins every field, and the count only says who agrees with it. */
  constructor(
    private readonly schema: AnswerSchema,
    private readonly followed?: number,
  ) {}

  merge(voters: readonly Voter[], schemas: readonly Subschema[], path: string): unknown {
    const shapes = shapesOf(this.schema.json, schemas) ?? [];
    const shapeOf = (value: unknown): Shape | undefined => shapes.find((shape) => this.hasParts(value, shape));
    const [usual] = shapes.flatMap((shape) => valuesOf(shape, "default"));
    const sides = sidesOf(voters, (value) => {
      const shape = shapeOf(value);
      // To leave a field out is to vote for its default.
      if (!shape) return canonical(value === undefined ? usual : value);
      return `#${shapes.indexOf(shape)} ${Array.isArray(value) && tupleLength(shape) > 0 ? value.length : ""}`;
    });
    const side = sides.find((those) => this.isFollowed(those)) ?? (sides[0] as Voter[]);
    const { value } = side[0] as Voter;
    const shape = shapeOf(value);
    const before = this.fields.size;
    if (shape && Array.isArray(value) && tupleLength(shape) === 0) return this.mergeSet(side, voters, path);
    const merged = shape ? this.mergeParts(side, shape, path) : value;
    if (this.fields.size === before) this.fields.set(path, { value, weight: weightOf(side), sides });
    return merged;
  }

  private isFollowed(voters: readonly Voter[]): boolean {
    return voters.some(({ ballot }) => ballot === this.followed);
  }

  /** Whether the value is of this variant, and is voted on in parts. A plain list is not: its items do not line up. */
  private hasParts(value: unknown, shape: Shape): boolean {
    if (typeof value !== "object" || value === null || listedValues(shape)) return false;
    if (!kindsOf(shape).includes(isObject(value) ? "object" : "array")) return false;
    if (!isObject(value)) return tupleLength(shape) > 0 || valuesOf(shape, "uniqueItems").includes(true);
    const mayHold = ([name, member]: [string, unknown]): boolean =>
      shapesOf(this.schema.json, propertySchemas(shape, name))?.some(
        (option) => listedValues(option)?.map(canonical).includes(canonical(member)) ?? true,
      ) ?? true;
    return (
      [...requiredNames(shape)].every((name) => Object.hasOwn(value, name)) && Object.entries(value).every(mayHold)
    );
  }

  private mergeParts(side: readonly Voter[], shape: Shape, path: string): unknown {
    const partOf = (name: string): Voter[] =>
      side.map((voter) => ({ ...voter, value: memberOf(voter.value as JsonObject, name) }));
    const { value } = side[0] as Voter;
    if (Array.isArray(value)) {
      return value.map((_, index) => this.merge(partOf(String(index)), itemSchemas(shape, index), `${path}[${index}]`));
    }
    const written = side.flatMap((voter) => Object.keys(voter.value as object));
    // A property that the answer will not have must not lower its confidence.
    const names = new Set([...propertyNames(shape), ...(this.schema.strips && !isOpen(shape) ? [] : written)]);
    const members = [...names].map((name) => [
      name,
      this.merge(partOf(name), propertySchemas(shape, name), pathTo(path, name)),
    ]);
    return Object.fromEntries(members.filter(([, member]) => member !== undefined));
  }

  /** Each member is in or out by a vote of its own, and the set is as sure as the closest of those. */
  private mergeSet(side: readonly Voter[], voters: readonly Voter[], path: string): unknown[] {
    const members = new Map(side.flatMap(({ value }) => (value as unknown[]).map((one) => [canonical(one), one])));
    const keysOf = (value: unknown): string[] => (value as unknown[]).map(canonical);
    const keyed = side.map((voter) => ({ ...voter, value: new Set(keysOf(voter.value)) }));
    let weight = weightOf(side);
    for (const key of members.keys()) {
      const holds = (value: unknown): boolean => (value as Set<string>).has(key);
      const sides = sidesOf(keyed, (value) => String(holds(value)));
      const winners = sides.find((those) => this.isFollowed(those)) ?? (sides[0] as Voter[]);
      weight = Math.min(weight, weightOf(winners));
      if (!holds(winners[0]?.value)) members.delete(key);
    }
    const sides = sidesOf(voters, (value) => canonical(Array.isArray(value) ? keysOf(value).sort() : value));
    this.fields.set(path, { value: [...members.values()], weight, sides });
    return [...members.values()];
  }
}

/** The voter with the most weight on its side, over all fields. */
function mostAgreed(voters: readonly Voter[], fields: Iterable<Field>): Voter {
  const support = new Map<number, number>();
  for (const side of [...fields].flatMap(({ sides }) => sides)) {
    const weight = weightOf(side);
    for (const { ballot } of side) support.set(ballot, (support.get(ballot) ?? 0) + weight);
  }
  const of = ({ ballot }: Voter): number => support.get(ballot) ?? 0;
  return voters.reduce((best, voter) => (of(voter) > of(best) ? voter : best));
}

/** The ballots are JSON texts that fit. So is the answer, whose weight is that of its least agreed field. */
export function voteOnFields(
  ballots: readonly Ballot[],
  schema: AnswerSchema,
  shareOf: (weight: number) => number | null,
): Decision | null {
  const voters = ballots.flatMap(({ answer, weight = 1 }, ballot): Voter[] =>
    answer === null ? [] : [{ ballot, weight, value: JSON.parse(answer) }],
  );
  if (voters.length === 0) return null;
  const { json, fits } = schema;
  let count = new Count(schema);
  const merged = count.merge(voters, [json], "");
  const isFit = fits(merged);
  const best =
    voters.find(({ value }) => canonical(value) === canonical(merged)) ?? mostAgreed(voters, count.fields.values());
  if (!isFit) {
    count = new Count(schema, best.ballot);
    count.merge(voters, [json], "");
  }
  const fields = [...count.fields].map(([path, { value, weight, sides }]): [string, FieldVote] => {
    const tally = sides.map((side) => ({ value: side[0]?.value, count: side.length, weight: weightOf(side) }));
    return [path, { value, confidence: shareOf(weight), tally }];
  });
  return {
    answer: JSON.stringify(isFit ? merged : best.value),
    weight: [...count.fields.values()].reduce((least, { weight }) => Math.min(least, weight), weightOf(voters)),
    ballots: [best.ballot],
    fields: Object.fromEntries(fields.filter(([path]) => path !== "")),
    ...(isFit ? {} : { warnings: [MISFIT] }),
  };
}
