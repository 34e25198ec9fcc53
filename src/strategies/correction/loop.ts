/** What all corrections share: a limit on rounds, a trace, and an answer that only a usable revision replaces. */

import { CRITIC, type Run } from "../../runtime/branch.js";
import type { Candidate, Outcome, OverruledVote, Round } from "../../runtime/result.js";
import { countOption, type StrategyDefinition } from "../definition.js";
import type { Needs } from "../needs.js";
import { SAMPLE_OPTIONS } from "../sampler.js";
import { vote } from "../vote.js";
import { type Draft, Review, Unusable } from "./review.js";

export interface CorrectionOptions {
  /** The most rounds. */
  n: number;
  temperature?: number | undefined;
}

export const ACCEPTED = "accepted";
/** A new reply, or word that the present one stands. */
export type RunRound = (review: Review) => Promise<Candidate | typeof ACCEPTED>;

const MAX_ROUNDS = 16;

/** The longest usual correction prompt, and what a tool may add to it. */
const PROMPT_TOKENS = 1024;
const TOOL_TOKENS = 8192;

export function isSameAnswer({ task }: Run, one: string | null, other: string | null): boolean {
  return one !== null && other !== null && task.key(one) === task.key(other);
}

/** The vote that the first draft came from, unless the revision agrees with it. */
function overruledBy(run: Run, revision: Candidate, draft: Outcome): OverruledVote | undefined {
  const { answer, tally = [] } = draft.overruled ?? draft;
  const votes = tally.reduce((sum, { count }) => sum + count, 0);
  return answer === null || votes < 2 || isSameAnswer(run, answer, revision.answer) ? undefined : { answer, tally };
}

function concluded(run: Run, draft: Outcome, made: readonly Candidate[], revision: Candidate | undefined): Outcome {
  const dropped = (candidate: Candidate): Candidate =>
    candidate === revision || candidate.status === "failed" ? candidate : { ...candidate, status: "dropped" };
  const { candidates: drafts = [] } = draft;
  if (!revision) return { ...draft, candidates: [...drafts, ...made.map(dropped)] };
  // What a vote said of an answer still holds while that answer does.
  if (drafts.length > 1 && isSameAnswer(run, draft.answer, revision.answer)) {
    return { ...draft, candidates: [...drafts, ...made.map((one) => ({ ...one, status: "dropped" as const }))] };
  }
  const overruled = overruledBy(run, revision, draft);
  return { ...vote(run, [revision]), ...(overruled && { overruled }), candidates: [...drafts, ...made].map(dropped) };
}

interface Method<Options> extends Pick<StrategyDefinition<Options>, "name" | "summary" | "tools"> {
  /** For a spec that gives no `@n`. */
  rounds: number;
  options?: StrategyDefinition["options"];
  /** The most replies that one round writes. */
  replies(options: Options): number;
  verifier?(options: Options): Needs["verifier"];
  /** It also stops when a revision repeats the answer. */
  settles?: boolean;
  /** Called once a question, so it may keep notes between rounds. */
  begin(options: Options, run: Run): RunRound;
}

/** Makes a strategy of a method that says only what one round does. */
export function correction<Options extends CorrectionOptions>(method: Method<Options>): StrategyDefinition<Options> {
  const { name, summary, tools, settles } = method;
  // Any reply may be the critic's, and its prompt may hold the draft and all that was written or looked up before it.
  const needs = (options: Options): Needs => {
    const samples = options.n * method.replies(options);
    const addedTokens = PROMPT_TOKENS + (tools ? samples * TOOL_TOKENS : 0);
    const worstCase = [{ count: samples, quotes: samples + 1, addedTokens }];
    return {
      samples,
      models: { [CRITIC]: 0 },
      width: 1,
      isLive: true,
      worstCase,
      verifier: method.verifier?.(options),
    };
  };
  const correct = async (run: Run, options: Options, draft: Outcome = { answer: null, text: "" }): Promise<Outcome> => {
    const runRound = method.begin(options, run);
    const trace: Round[] = [...(draft.trace ?? [])];
    const warnings = [...(draft.warnings ?? [])];
    const made: Candidate[] = [];
    let revision: Candidate | undefined;

    for (let round = 1; round <= options.n; round++) {
      const current: Draft = revision ?? draft;
      const review = new Review(run, current, options.temperature);
      const result = await runRound(review).catch((error: unknown) => {
        if (error instanceof Unusable) return error;
        throw error;
      });
      made.push(...review.candidates);
      const ending = result instanceof Unusable ? result.ending : result === ACCEPTED ? result : "revised";
      if (result instanceof Unusable) warnings.push(`A correction kept the earlier answer: ${result.message}.`);
      else if (result !== ACCEPTED) revision = result;
      const [before, after] = [current.answer, (revision ?? draft).answer];
      trace.push({ method: name, round, steps: review.steps, before, after, ending });
      if (ending === "kept") continue;
      if (ending !== "revised" || (settles && isSameAnswer(run, before, after))) break;
    }

    const outcome = concluded(run, draft, made, revision);
    const stopReason = trace.at(-1)?.ending === "limited" ? "token-limit" : undefined;
    const stands = draft.stopReason === "confident" ? undefined : draft.stopReason;
    return { ...outcome, trace, warnings: [...new Set(warnings)], stopReason: stopReason ?? stands };
  };
  // The temperature is that of the method's own replies, and not the draft's.
  const options = { ...method.options, temperature: SAMPLE_OPTIONS.temperature };
  const size = countOption("rounds", MAX_ROUNDS, method.rounds);
  return { name, family: "correction", summary, size, options, needs, tools, run: correct };
}
