/** Lets the generator finish a solution's prefixes, and marks the answers that it reaches. */

import * as z from "zod/mini";
import { isCorrect } from "../../answers/grade.js";
import type { Branch, Run, Strategy } from "../../runtime/branch.js";
import { isComplete } from "../../runtime/live/history.js";
import { onFixedDate } from "../../runtime/prompt.js";
import type { Candidate } from "../../runtime/result.js";
import { handleFor } from "../../session/models.js";
import { type Plan, plan, settingsFor } from "../../session/plan.js";
import { execute } from "../../session/solve.js";
import { forceAnswer } from "../../strategies/force.js";
import { digest, seedFor } from "../../support/digest.js";
import { InputError, ThinkfoldError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import { verifierTraitsOf } from "../../verifiers/traits.js";
import { bill, billOf, type TrainingBill, totalOf, whyLost } from "../bill.js";
import { type Labeller, rightAnswersOf, type Worked } from "../worked.js";
import { byHalves, inOrder } from "./first-wrong.js";
import { endsRight, lacking, nullIfTooLong } from "./known.js";
import { type LabellerSettings, ROLLOUT_OPTIONS } from "./settings.js";

const FINDERS = { rollouts: inOrder, bisect: byHalves };

const rolled = z.extend(bill, { isSound: z.boolean() });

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
  kind: keyof typeof FINDERS,
  count: number,
  { models, generator, solveOptions = {}, seed, memory, signal }: LabellerSettings,
): Promise<Labeller> {
  const finder = FINDERS[kind];
  const sourced = await models(generator);
  const traits = await verifierTraitsOf(sourced.model, signal);
  if (traits.continues === false) {
    const why = traits.lacks?.continuation;
    const fix = `${why ? `${why} Or use` : "Use"} the labeller outcome, or a judge.`;
    throw new InputError("unsupported", `${traits.name} cannot continue a reply, which rollouts need. ${fix}`);
  }
  const options = { ...sourced.sampling, ...pick(solveOptions, ROLLOUT_OPTIONS) };
  const model = handleFor(sourced.model, { name: generator });

  const planFor = ({ id, question, steps, delimiter, format }: Worked, step: number): Plan => {
    const strategy = fromPrefix(steps.slice(0, step + 1).join(delimiter) + delimiter, count);
    const planned = plan(question, {
      ...options,
      model,
      strategy,
      signal,
      seed: seedFor(seed, id, `rollouts ${step}`),
    });
    return { ...planned, format: format ?? planned.format };
  };
  const check = (worked: Worked): void => {
    if (worked.gold === undefined) {
      throw lacking(kind, worked, "each question's right answer", "Add an answer column, or use a judge.");
    }
    if (worked.format?.type === "code" || worked.format?.type === "free") {
      throw new InputError("unsupported", "Rollouts cannot mark code or free text. Use a judge.");
    }
  };
  const roll = async (worked: Worked, step: number): Promise<z.infer<typeof rolled>> => {
    const { candidates, usage, warnings } = await execute(planFor(worked, step), onFixedDate);
    const isSound = candidates.some(
      ({ answer }) => answer !== null && rightAnswersOf(worked).some((gold) => isCorrect(answer, gold, worked.format)),
    );
    if (isSound || candidates.every(({ status }) => status !== "failed")) return { isSound, ...billOf(usage) };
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
    mostTokens: (worked) =>
      finder.mostPrefixes(worked.steps.length) * count * settingsFor(planFor(worked, 0), traits).maxTokens,
    async label(worked) {
      check(worked);
      const bills: TrainingBill[] = [];
      const finding = finder.find(worked.steps.length, endsRight(worked), async (step) => {
        const key = ["rolled", settings, count, worked.id, worked.gold, step];
        const found = await memory.once(key, rolled, () => roll(worked, step));
        bills.push(found);
        return found.isSound;
      });
      return { verdict: await finding.catch(nullIfTooLong), ...totalOf(bills) };
    },
  };
}
