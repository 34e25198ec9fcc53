/** `run.score`: asks the verifier once for each solution, and checks what it says. */

import { InputError, messageOf, ThinkfoldError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import type { StepScores } from "../branch.js";
import type { Measures, ModelTraits } from "../model.js";
import type { Solution, StepScorer, Verifier, VerifierContext } from "../verifier.js";

export function noVerifier(strategy = "This strategy"): InputError {
  return new InputError("bad-option", `${strategy} needs a verifier. Add --verifier self, or a trained probe's file.`);
}

export function verifierFailed(name: string, problem: string, cause?: unknown): ThinkfoldError {
  return new ThinkfoldError("verifier-failed", `The verifier ${quote(name)} ${problem}`, { cause });
}

/** The error as one that names the verifier. A cap that was reached is not its failure. */
export function blamedOn(name: string, error: unknown, role = "verifier"): unknown {
  const passes = ["verifier-failed", "limit-reached", "cost-limit"];
  if (error instanceof ThinkfoldError && passes.includes(error.code)) return error;
  const message = `The ${role} ${quote(name)} failed: ${messageOf(error)}`;
  if (!(error instanceof InputError)) return new ThinkfoldError("verifier-failed", message, { cause: error });
  return new InputError(error.code as never, message, { cause: error });
}

export function stepScores(scores: readonly number[], familiarity: number | undefined): StepScores {
  return Number.isFinite(familiarity) ? Object.assign([...scores], { familiarity }) : [...scores];
}

function checked(name: string, scores: unknown, steps: number): StepScores {
  const fix = "It must give one number from 0 to 1 for each step.";
  if (!Array.isArray(scores) && !(scores instanceof Float32Array || scores instanceof Float64Array)) {
    throw verifierFailed(name, `gave no list of scores. ${fix}`);
  }
  const all: unknown[] = Array.from(scores);
  if (all.length !== steps) throw verifierFailed(name, `gave ${all.length} scores for ${steps} steps. ${fix}`);
  const bad = all.findIndex((score) => typeof score !== "number" || !(score >= 0 && score <= 1));
  if (bad >= 0) throw verifierFailed(name, `gave ${quote(String(all[bad]))} for step ${bad + 1}. ${fix}`);
  return stepScores(all as number[], (scores as StepScores).familiarity);
}

export class Scoring {
  private readonly scorer: StepScorer;
  private readonly known = new Map<string, Promise<StepScores>>();

  constructor(
    private readonly verifier: Verifier,
    context: VerifierContext,
    generator: ModelTraits | undefined,
  ) {
    this.scorer = verifier.open(context, generator);
  }

  get measures(): Measures | undefined {
    return this.scorer.measures;
  }

  ready(): Promise<unknown> | undefined {
    return this.scorer.ready?.().catch((error: unknown) => {
      throw blamedOn(this.verifier.name, error);
    });
  }

  /** A reply with no step has no score. */
  async score(solution: Solution): Promise<StepScores> {
    if (solution.steps.length === 0) return [];
    const key = JSON.stringify([solution.finished, solution.question, solution.steps.map(({ text }) => text)]);
    const asked = this.known.get(key) ?? this.ask(solution);
    this.known.set(key, asked);
    const scores = await asked;
    return stepScores(scores, scores.familiarity);
  }

  close(): void {
    this.scorer.close?.();
  }

  private async ask(solution: Solution): Promise<StepScores> {
    const { name } = this.verifier;
    try {
      return checked(name, await this.scorer.score(solution), solution.steps.length);
    } catch (error) {
      throw blamedOn(name, error);
    }
  }
}
