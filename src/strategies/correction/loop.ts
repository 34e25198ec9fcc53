/** What all corrections share: a limit on rounds, a trace, and an answer that only a usable revision replaces. */
import type { Run } from "../../runtime/branch.js";
import type { Candidate, Outcome, Round } from "../../runtime/result.js";
import type { NumberOption, StrategyDefinition } from "../definition.js";
import { SAMPLE_OPTIONS } from "../sampler.js";
import { vote } from "../vote.js";
import { keptWarning } from "./kept-warning.js";
import { type Draft, Review, Unusable } from "./review.js";

export interface CorrectionOptions {
  /** The most rounds. */
  n: number;
  temperature?: number | undefined;
}

export const ACCEPTED = "accepted";
/** A new reply, or word that the present one stands. */
export type Play = (review: Review) => Promise<Candidate | typeof ACCEPTED>;

export const MAX_ROUNDS = 16;

export function roundCount(byDefault: number): NumberOption & { default: number } {
  return { summary: "rounds", default: byDefault, min: 1, max: MAX_ROUNDS, whole: true };
}

/** The temperature is that of the method's own replies, and not the draft's. */
export const CORRECTION_OPTIONS = { temperature: SAMPLE_OPTIONS.temperature };

export function isSameAnswer({ task }: Run, one: string | null, other: string | null): boolean {
  return one !== null && other !== null && task.key(one) === task.key(other);
}

function concluded(run: Run, draft: Outcome, made: readonly Candidate[], standing: Candidate | undefined): Outcome {
  const dropped = (candidate: Candidate): Candidate =>
    candidate === standing || candidate.status === "failed" ? candidate : { ...candidate, status: "dropped" };
  const { candidates: drafts = [] } = draft;
  if (!standing) return { ...draft, candidates: [...drafts, ...made.map(dropped)] };
  // What a vote said of an answer still holds while that answer does.
  if (drafts.length > 1 && isSameAnswer(run, draft.answer, standing.answer)) {
    return { ...draft, candidates: [...drafts, ...made.map((one) => ({ ...one, status: "dropped" as const }))] };
  }
  return { ...vote(run, [standing]), candidates: [...drafts, ...made].map(dropped) };
}

interface Loop {
  /** It also stops when a revision repeats the answer. */
  settles?: boolean;
  play: Play;
}

/** Gives a correction method its `run`. `begin` is called once a question, and may keep notes between rounds. */
export function correcting<Options extends CorrectionOptions>(
  method: string,
  begin: (run: Run, options: Options) => Loop,
): StrategyDefinition<Options>["run"] {
  return async (run, options, draft = { answer: null, text: "" }) => {
    const { play, settles } = begin(run, options);
    const trace: Round[] = [...(draft.trace ?? [])];
    const warnings = [...(draft.warnings ?? [])];
    const made: Candidate[] = [];
    let standing: Candidate | undefined;

    for (let round = 1; round <= options.n; round++) {
      const current: Draft = standing ?? draft;
      const review = new Review(run, current, options.temperature);
      const played = await play(review).catch((error: unknown) => {
        if (error instanceof Unusable) return error;
        throw error;
      });
      made.push(...review.candidates);
      const ending = played instanceof Unusable ? played.ending : played === ACCEPTED ? played : "revised";
      if (played instanceof Unusable) warnings.push(keptWarning(method, played.message));
      else if (played !== ACCEPTED) standing = played;
      const [before, after] = [current.answer, (standing ?? draft).answer];
      trace.push({ method, round, steps: review.steps, before, after, ending });
      if (ending === "kept") continue;
      if (ending !== "revised" || (settles && isSameAnswer(run, before, after))) break;
    }

    const outcome = concluded(run, draft, made, standing);
    const stopReason = trace.at(-1)?.ending === "limited" ? "token-limit" : undefined;
    const stands = draft.stopReason === "confident" ? undefined : draft.stopReason;
    return { ...outcome, trace, warnings: [...new Set(warnings)], stopReason: stopReason ?? stands };
  };
}
