import type { Dataset, Scorer } from "../datasets/dataset.js";
import { contextHash, imageCount } from "../datasets/posed.js";
import { noVerifier } from "../runtime/live/scoring.js";
import { checkReadImages } from "../session/check.js";
import { DEFAULT_MODEL } from "../session/defaults.js";
import { modelFor, openModel } from "../session/models.js";
import { bareNames, type ModelNames, type NamedModel, namedModel } from "../session/named-model.js";
import { checkHasPrices } from "../session/options/conflicts.js";
import { SAMPLE_SETTINGS } from "../session/options/table.js";
import { policyOf } from "../session/policy-file.js";
import { fitToModel } from "../session/policy-fit.js";
import { otherModelsFor } from "../session/session.js";
import { correctionWarnings, seesOnlyQuestion } from "../session/warnings.js";
import { sum } from "../stats/mean.js";
import { referenceModelOf } from "../strategies/cascade/stages.js";
import { abilitiesFor, modelsCalledBy, partsOf, verifierNeeder } from "../strategies/spec.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { asFlag, quote } from "../support/suggest.js";
import { functionSuffix } from "../verifiers/identity.js";
import { verifierTraitsOf } from "../verifiers/traits.js";
import { Corrections } from "./execute/corrections.js";
import { Grader } from "./execute/grader.js";
import { ModelUnderTest } from "./execute/model-under-test.js";
import { Counter } from "./execute/progress.js";
import { type CellJob, checkQuestions, runCell } from "./execute/run-cell.js";
import { evalSession, otherModelsKey, type SharedSession, shareSession } from "./execute/session.js";
import { EVAL_DEFAULTS, type EvaluateOptions } from "./option-rows.js";
import { type EvalDataset, type MatchPlan, planMatch, sharingSamples } from "./plan/match.js";
import { setupOf } from "./plan/setup.js";
import { parseShard } from "./plan/subset.js";
import {
  configOf,
  listed,
  onModel,
  planSweep,
  type StrategyConfig,
  type Sweep,
  suitsModel,
  withFirstPool,
} from "./plan/sweep.js";
import { summarise } from "./results/summarise.js";
import type { Summary } from "./results/summary.js";
import { Tabulation } from "./results/tabulation.js";
import { cellKey } from "./store/cell-key.js";
import type { Cell, Evaluation } from "./store/records.js";
import { ANSWER_RULES } from "./store/reread.js";
import { firstDefaultsIn, poolPath, withRunFolder } from "./store/run-folder.js";

export function modelsOf(options: EvaluateOptions, names: ModelNames): (NamedModel & { reference: boolean })[] {
  const usual =
    referenceModelOf(policyOf(options.policy)?.cascade) ?? (options.baseUrl === undefined ? DEFAULT_MODEL : "");
  const { models = [usual], references = [] } = options;
  const { maxCost, maxQuestionCost } = options;
  const all = [...models, ...references].map((choice, index) => ({
    ...namedModel(choice, names),
    reference: index >= models.length,
  }));
  const twice = all.find(({ name }, index) => all.findIndex((other) => other.name === name) < index);
  if (twice)
    throw new InputError(
      "bad-option",
      `The model ${quote(twice.name)} is given twice. To add its greedy run, add the strategy greedy.`,
    );
  for (const { prices = options.prices } of all) {
    checkHasPrices({ maxCost, prices }, asFlag);
    checkHasPrices({ maxCost: maxQuestionCost, prices }, (name) => asFlag(name.replace("maxCost", "maxQuestionCost")));
  }
  return all;
}

async function isRemote({ model, baseUrl }: NamedModel, signal: AbortSignal | undefined): Promise<boolean> {
  if (typeof model === "string") return baseUrl !== undefined;
  return (await verifierTraitsOf(await modelFor(model), signal)).billsEachRequest === true;
}

export function matchFor(
  options: EvaluateOptions,
  names: ModelNames,
  datasets: readonly EvalDataset[],
): MatchPlan | undefined {
  if (options.match === undefined) return undefined;
  const models = modelsOf(options, names).filter(({ reference }) => !reference);
  return planMatch(options.match, options, models, datasets);
}

/** The strategies of all the models together. */
export function sweepFor(options: EvaluateOptions, policy = policyOf(options.policy), match?: MatchPlan): Sweep {
  const allLive = [options.maxTotalTokens, options.maxSeconds, options.maxQuestionCost].some(
    (cap) => cap !== undefined,
  );
  const { strategies, baseline, vote } = options;
  const all = planSweep(match?.strategies ?? strategies, baseline, { allLive, vote, policy });
  // A cell records one model's pool, with a verifier's scores for whole samples only. What needs more runs live.
  for (const config of all.configs) {
    const scoresCuts = config.cuts && config.chosen.needs.verifier && options.verifier !== undefined;
    if (scoresCuts || config.chosen.stages || modelsCalledBy(config.chosen).length > 0) config.draws = 0;
  }
  // The default sweep makes no sample for auto's sake until auto asks for it.
  const sweep = withFirstPool(all, strategies === undefined && policy === undefined ? 1 : undefined);
  const verified = sweep.configs.find(({ chosen }) => verifierNeeder(chosen));
  if (verified && options.verifier === undefined) throw noVerifier(verified.strategy);
  const parts = sweep.configs.flatMap(({ chosen }) => partsOf(chosen));
  const judging = parts.find((part) => part.drafter && part.needs.verifier);
  if (judging && typeof options.verifier === "string" && options.verifier.trim().toLowerCase() === "self") {
    const problem = `The verifier self needs logprobs, which the stored draft of ${judging.spec} lacks.`;
    throw new InputError("bad-option", `${problem} Use --verifier self:MODEL, or reflexion:verdict=self.`);
  }
  if (match && allLive)
    sweep.notes.push("Under a cap on the whole question no pool is kept, so tune cannot read this run.");
  if (options.vote && (allLive || !parts.some(({ drafter }) => drafter))) {
    sweep.notes.push("--vote is unused: it needs a correction strategy, and no cap on the whole question.");
  }
  return sweep;
}

function unseenContext(
  { name, questions, scorer: usual }: Dataset,
  { scorer = usual, verifier }: EvaluateOptions,
): string[] {
  if (!questions.some(contextHash)) return [];
  const readers = [/^judge:/i.test(scorer) && "The judge", verifier !== undefined && "The verifier"];
  return readers.flatMap((reader) => (reader ? `${name}: ${seesOnlyQuestion(reader)}` : []));
}

/** Evaluates into a run folder. `finish` runs while the folder is still this process's alone. */
export async function runEvaluation(
  datasets: readonly EvalDataset[],
  options: EvaluateOptions,
  out: string,
  finish: (summary: Summary) => Promise<void>,
  configured?: ModelNames,
): Promise<Summary> {
  const { shuffles = EVAL_DEFAULTS.shuffles, margin = EVAL_DEFAULTS.margin, limit, signal } = options;
  const names = configured ?? bareNames(options);
  const opened = evalSession(options, configured);
  const { policy, schema } = opened;
  const { strategies: asked = options.policy === undefined ? await firstDefaultsIn(out) : undefined } = options;
  const match = matchFor(options, names, datasets);
  const { configs, baseline, notes } = sweepFor({ ...options, strategies: asked }, policy, match);
  const models = modelsOf(options, names);
  for (const { name, model, reference } of models) {
    // Now, where its name is known, so that no other model has been paid for by then.
    if (!reference && typeof model === "string" && model !== "") fitToModel(policy, [model, name]);
  }
  if (datasets.some(({ questions }) => questions.some(imageCount))) {
    const called = configs.flatMap(({ chosen }) => [...otherModelsFor(chosen, opened).values()]);
    checkReadImages([...models.map((model) => openModel(model)), ...called]);
  }
  const remote = await Promise.all(models.map((model) => isRemote(model, signal)));
  const shared = await shareSession(opened, options);
  // Unused options and unseen context are named once, for all the strategies together.
  const session: SharedSession = { ...shared, muted: ["samples", "unused-option", "unseen-context"] };
  const { openVerifier: verifier, sharedBudget, seed } = session;
  const corrections = await Corrections.open(session);
  const suited = corrections.suited(configs, datasets);
  for (const [index, { questions }] of datasets.entries())
    await corrections.tryTools(suited.lists[index] ?? [], questions);
  const grader = new Grader({ ...options, sharedBudget }, names);
  const scorers: Scorer[] = [];
  for (const { scorer, questions } of datasets) {
    const runsCode = questions.some(({ code }) => code);
    scorers.push(await grader.scorerFor(options.scorer ?? scorer, runsCode));
  }

  const voting = Object.entries(options.fields ?? {}).map(
    ([path, rule]) => JSON.stringify([path, rule]) + functionSuffix(rule),
  );
  const jobs = datasets.flatMap((data, index) => {
    const { name: dataset, questions, scorer: usual } = data;
    const matching = match && { ...match, answers: new Map() };
    return models.map(({ name: model, reference, group, prices = options.prices }, place): CellJob => {
      const scorer = scorers[index] as Scorer;
      const usable = reference
        ? [configOf("greedy", true)]
        : (suited.lists[index] as StrategyConfig[]).filter(
            (one) => (!one.chosen.stages || suitsModel(one, model)) && (match?.runsOn(one, model, data) ?? true),
          );
      const own = usable.map((one) => onModel(one, remote[place] as boolean));
      const called = own.flatMap(({ chosen }) => [
        ...(chosen.drafter ? corrections.identityOf(chosen) : []),
        ...otherModelsKey(chosen, session),
      ]);
      const verified = verifier && !reference ? [verifier.id] : [];
      const measured = [model, dataset, scorer.id, shuffles, own.map((one) => [one.key, one.cuts])];
      const matched = match ? [match.model, match.key, match.measure] : [];
      const cell: Cell = {
        ...{ model, dataset, reference, group, prices, scorer: options.scorer ?? usual },
        setup: setupOf(models[place] as NamedModel, options, own, names),
        pool: poolPath(model, dataset),
        key: cellKey([...measured, ...verified, ...called, ...voting, ...matched]),
        strategies: own.map(listed),
        ids: questions.map(({ id }) => id),
      };
      return { table: new Tabulation(cell), questions, configs: own, scorer, match: matching };
    });
  });
  const { prices = options.prices } = models.find((model) => model.prices) ?? {};
  const strategies = configs.filter(({ shown, chosen }) => shown || chosen.drafter).map(({ chosen }) => chosen);
  const idle = correctionWarnings(strategies, { ...session, prices });
  const unseen = datasets.flatMap((dataset) => unseenContext(dataset, options));
  const warnings = [...notes, ...suited.notes, ...idle, ...unseen, ...datasets.flatMap((dataset) => dataset.warnings)];
  if (match) {
    const own = jobs.find(({ table }) => table.cell.model === match.model)?.configs ?? [];
    warnings.push(...match.notes, ...sharingSamples(own, match));
  }
  const tables = jobs.map(({ table }) => table);
  const evaluation: Evaluation = {
    match: match && pick(match, ["model", "strategy", "measure"]),
    cells: tables.map(({ cell }) => cell),
    baseline,
    margin,
    shuffles,
    limit,
    verifier: verifier?.name,
    rules: ANSWER_RULES,
    warnings,
  };
  const shard = options.shard === undefined ? undefined : Object.values(parseShard(options.shard)).join("/");
  const settings = {
    seed,
    shard,
    ...pick(options, [...SAMPLE_SETTINGS, "template", "maxQuestionCost"]),
    schema: schema?.json,
    asIs: datasets.some(({ whole }) => whole.asIs) || undefined,
  };

  return withRunFolder(out, settings, signal, async (folder) => {
    const counter = new Counter(sum(jobs.map((job) => job.questions.length)), options.onEvent);
    const jobsOf = (model: string): CellJob[] => jobs.filter(({ table }) => table.cell.model === model);
    // The reference comes first, since the others are marked by its answers.
    const ordered = models.toSorted((a, b) => Number(b.name === match?.model) - Number(a.name === match?.model));
    const modelsUnderTest = ordered.map((model) => {
      const abilities = jobsOf(model.name).flatMap((job) => job.configs.flatMap(({ chosen }) => abilitiesFor(chosen)));
      const settings = { abilities, policy: model.reference ? undefined : policy, onToken: counter.token };
      return new ModelUnderTest(model, session, folder.cache, settings);
    });
    for (const underTest of modelsUnderTest) await underTest.checkSame();
    for (const job of jobs) await checkQuestions(job, folder);
    await folder.begin(evaluation);
    try {
      // Model by model, so that only one is in memory.
      for (const underTest of modelsUnderTest) {
        const context = { folder, underTest, grader, corrections, counter, voting, shuffles };
        for (const job of jobsOf(underTest.named.name)) await runCell(job, context);
        await underTest.close();
      }
    } finally {
      await Promise.all([grader, ...modelsUnderTest].map((open) => open.close()));
    }
    const summary = summarise(evaluation, tables, [out]);
    await finish(summary);
    return summary;
  });
}
