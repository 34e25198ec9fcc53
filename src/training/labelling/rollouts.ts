/** Monte Carlo labels: the generator completes prefixes of a solution, and the answers that it reaches are graded. */

import * as z from "zod/mini";
import type { Branch, Run, Strategy } from "../../runtime/branch.js";
import { isComplete } from "../../runtime/live/history.js";
import { onFixedDate } from "../../runtime/prompt.js";
import type { Candidate } from "../../runtime/result.js";
import { allBut } from "../../runtime/warnings.js";
import { execute } from "../../session/execute.js";
import { handleFor } from "../../session/handles.js";
import { type Plan, plan, runModelFor } from "../../session/plan.js";
import { openSession, withOptions } from "../../session/session.js";
import { forceAnswer } from "../../strategies/force.js";
import { digest, seedFor } from "../../support/digest.js";
import { InputError, ThinkfoldError } from "../../support/errors.js";
import { verifierTraitsOf } from "../../verifiers/traits.js";
import { isRightAnswer, type SolutionRecord } from "../data/solution.js";
import { binarySearch, linearSearch } from "./first-error-search.js";
import { isAnswerCorrect, missingColumn, nullIfTooLong } from "./known.js";
import {
  type LabelCost,
  type Labeller,
  type LabellerSettings,
  labelCost,
  labelCostOf,
  totalCostOf,
  whyLost,
} from "./labeller.js";

const SEARCHES = { rollouts: linearSearch, bisect: binarySearch };

const rolloutResult = z.extend(labelCost, { isSound: z.boolean() });

async function finish(run: Run, branch: Branch): Promise<Candidate> {
  const segment = await branch.extend();
  if (!isComplete(segment) && segment.finish !== "failed")
    await forceAnswer(run, branch, { sampling: { temperature: 0 } });
  const candidate = branch.candidate();
  branch.release();
  return candidate;
}

function fromPrefix(prefix: string, count: number): Strategy {
  return async (run) => {
    const start = run.open();
    start.append(prefix);
    const forks = Array.from({ length: count }, () => start.fork());
    return { answer: null, text: "", candidates: await Promise.all(forks.map((fork) => finish(run, fork))) };
  };
}

export async function rolloutLabeller(
  kind: keyof typeof SEARCHES,
  count: number,
  { models, generator, solveOptions = {}, seed, resultCache, signal }: LabellerSettings,
): Promise<Labeller> {
  const search = SEARCHES[kind];
  const sourced = await models(generator);
  const traits = await verifierTraitsOf(sourced.model, signal);
  if (traits.continues === false) {
    const why = traits.lacks?.continuation;
    const fix = `${why ? `${why} Or use` : "Use"} the labeller outcome, or a judge.`;
    throw new InputError("unsupported", `${traits.name} cannot continue a reply, which rollouts need. ${fix}`);
  }
  const options = { ...sourced.sampling, ...solveOptions };
  const opened = openSession({ ...options, model: handleFor(sourced.model, { name: generator }), signal });
  const session = onFixedDate({ ...opened, muted: allBut("lost-samples") });

  const planFor = ({ id, question, steps, delimiter, format }: SolutionRecord, step: number): Plan => {
    const strategy = fromPrefix(steps.slice(0, step + 1).join(delimiter) + delimiter, count);
    return plan(question, withOptions(session, { strategy, seed: seedFor(seed, id, `rollouts ${step}`) }), { format });
  };
  const check = (solution: SolutionRecord): void => {
    if (solution.gold === undefined) {
      throw missingColumn(kind, solution, "each question's right answer", "Add an answer column, or use a judge.");
    }
    if (solution.format?.type === "code" || solution.format?.type === "free") {
      throw new InputError("unsupported", "Rollouts cannot mark code or free text. Use a judge.");
    }
  };
  const rollOut = async (solution: SolutionRecord, step: number): Promise<z.infer<typeof rolloutResult>> => {
    const { candidates, usage, warnings } = await execute(planFor(solution, step));
    const isSound = candidates.some(({ answer }) => isRightAnswer(answer, solution));
    if (isSound || candidates.every(({ status }) => status !== "failed")) return { isSound, ...labelCostOf(usage) };
    // The lost rollout may have been the right one.
    throw new ThinkfoldError(
      "upstream-failed",
      `Rollouts by ${traits.name} were left unfinished. ${whyLost(warnings)}`,
    );
  };
  const settings = digest([sourced.id, options, seed]);
  return {
    id: `${kind}@${count}#${settings}`,
    unit: "tokens",
    check,
    maxTokens: (solution) =>
      search.maxPrefixes(solution.steps.length) *
      count *
      runModelFor(planFor(solution, 0), session.generator, traits).maxTokens,
    async label(solution) {
      check(solution);
      const costs: LabelCost[] = [];
      const finding = search.find(solution.steps.length, isAnswerCorrect(solution), async (step) => {
        const key = ["rolled", settings, count, solution.id, solution.gold, step];
        const found = await resultCache.once(key, rolloutResult, () => rollOut(solution, step));
        costs.push(found);
        return found.isSound;
      });
      return { verdict: await finding.catch(nullIfTooLong), ...totalCostOf(costs) };
    },
  };
}
