/** The strategies of an evaluation: sweeps spelt out, and for each one how it is run. */
import type { Strategy } from "../core/branch.js";
import { InputError, messageOf } from "../core/errors.js";
import { quote } from "../core/suggest.js";
import { chooseStrategy } from "../solve/plan.js";
import { budgetOf, type ChosenStrategy, Conflict } from "../strategies/spec.js";
import { digest } from "./digest.js";
import type { Listed } from "./store/records.js";

export const DEFAULT_STRATEGIES = ["single", "cons@4,8", "adaptive@8"];
const MOST_CONTENDERS = 500;
/** The row that the budgets are compared with. No spec can have this name. */
export const UNCONSTRAINED = "(unconstrained)";

export interface Contender extends Listed {
  chosen: ChosenStrategy;
  /** The same for specs that differ only in spelling. */
  key: string;
  /** The samples that it may draw from a pool. 0: it needs the model itself. */
  draws: number;
  /** It cuts samples short, and each cut needs an answer forced from the model. */
  cuts: boolean;
}

function powersOfTwo(from: number, to: number): number[] {
  return Array.from({ length: 31 }, (_, power) => 2 ** power).filter((n) => n >= from && n <= to);
}

/** `cons@1..4` gives `cons@1`, `cons@2` and `cons@4`. The rest of the spec stays as typed. */
export function expandSweep(typed: string): string[] {
  const [, name, sizes, options = ""] = /^([^@:]*)@([^:]*)(:.*)?$/s.exec(typed.trim()) ?? [];
  if (sizes === undefined) return [typed.trim()];
  return sizes
    .split(",")
    .flatMap((size) => {
      const [, from, to] = /^\s*(\d+)\s*\.\.\s*(\d+)\s*$/.exec(size) ?? [];
      if (to === undefined) return [size.trim()];
      const swept = powersOfTwo(Number(from), Number(to)).map(String);
      if (swept.length > 0) return swept;
      throw new InputError(
        "bad-option",
        `${quote(size)} holds no power of two. Write a range like 1..16, or a list like 3,6.`,
      );
    })
    .map((size) => `${name}@${size}${options}`);
}

/** With `allLive`, a limit on the whole question decides what each sample gets, so no pool can stand in. */
export function contenderOf(strategy: string | Strategy, allLive: boolean): Contender {
  const chosen = chooseStrategy(strategy);
  const { definition, options } = chosen;
  const label = typeof strategy === "string" ? strategy : chosen.spec;
  const n = (options.n ?? 1) as number;
  const ownSampling = options.temperature !== undefined || Boolean(options.min) || Boolean(options.extensions);
  const cuts = budgetOf(chosen) !== undefined;
  // A pool holds a verifier's scores for whole samples only.
  const live = allLive || !definition || definition.live || ownSampling || (cuts && definition.verified);
  return {
    ...{ strategy: label, method: label.replace(/@[^:]*/, ""), n, family: definition?.family ?? "selection" },
    ...{ shown: true, oracle: definition?.mark !== undefined, selective: definition?.selective ?? false, chosen },
    key: definition ? digest([definition.name, options]) : digest([label, String(strategy)]),
    draws: live ? 0 : definition.family === "budget" ? 1 : n,
    cuts,
  };
}

/** A sweep skips, with a note, the sizes that its options rule out. */
function sweep(typed: string, allLive: boolean, notes: string[]): Contender[] {
  const failures: unknown[] = [];
  const contenders = expandSweep(typed).flatMap((spec) => {
    try {
      return contenderOf(spec, allLive);
    } catch (error) {
      // A size that is wrong in itself is a slip, not a gap in a sweep.
      if (!(error instanceof Conflict)) throw error;
      failures.push(error);
      notes.push(`${spec} was skipped: ${messageOf(error)}`);
      return [];
    }
  });
  if (contenders.length === 0) throw failures[0];
  return contenders;
}

export interface Lineup {
  /** Those that were asked for, then any that are run only to compare with. */
  contenders: Contender[];
  baseline: string;
  notes: string[];
}

export function lineUp(
  strategies: readonly (string | Strategy)[] = DEFAULT_STRATEGIES,
  typedBaseline: string | undefined = undefined,
  allLive = false,
): Lineup {
  const notes: string[] = [];
  const contenders = strategies
    .flatMap((one) => (typeof one === "string" ? sweep(one, allLive, notes) : contenderOf(one, allLive)))
    .filter(
      ({ strategy, key }, index, all) =>
        all.findIndex((other) => other.strategy === strategy && other.key === key) === index,
    );
  if (contenders.length > MOST_CONTENDERS) {
    throw new InputError("bad-option", `There are over ${MOST_CONTENDERS} strategies. Sweep fewer sizes.`);
  }
  if (new Set(contenders.map(({ strategy }) => strategy)).size < contenders.length) {
    throw new InputError("bad-option", "Two strategy functions have the same name. Name them apart.");
  }
  const [first] = contenders as [Contender];
  const pooled = contenders.filter(({ draws }) => draws > 0);
  const wanted =
    typedBaseline === undefined && pooled.length === 0
      ? first
      : contenderOf(typedBaseline?.trim() ?? "single", allLive);
  const baseline = contenders.find(({ key }) => key === wanted.key) ?? { ...wanted, shown: false };
  if (!baseline.shown) contenders.push(baseline);
  if (contenders.some(({ family }) => family === "budget")) {
    // It takes the same samples as the budgets do, so that they differ by the cut alone.
    contenders.push({ ...contenderOf("single", allLive), strategy: UNCONSTRAINED, shown: false, cuts: true });
  }
  return { contenders, baseline: baseline.strategy, notes };
}

/** How many samples it grows at once. */
export function widthOf({ family, n }: Contender): number {
  return family === "budget" ? 1 : n;
}

/** What a run folder keeps of a contender. */
export function listed({ strategy, method, n, family, shown, oracle, selective }: Contender): Listed {
  return { strategy, method, n, family, shown, oracle, selective };
}
