/** What `eval --dry-run` says an evaluation could cost. No model is loaded and no server is called. */

import type { Question } from "../../datasets/dataset.js";
import { imageCount, isSentAsIs } from "../../datasets/posed.js";
import type { ModelTraits } from "../../runtime/model.js";
import { THINK_TAGS } from "../../runtime/text/thinking.js";
import { costOf, FREE, type Prices, sumUsage, type TokenUsage, worstPrices } from "../../runtime/usage.js";
import { defaultMaxTokens } from "../../session/defaults.js";
import type { ModelNames, NamedModel } from "../../session/named-model.js";
import { runModelFor } from "../../session/plan.js";
import { otherModelsFor, type Session } from "../../session/session.js";
import { partsOf } from "../../strategies/spec.js";
import { parseVerifier } from "../../verifiers/spec.js";
import { planQuestion } from "../execute/plan-question.js";
import { evalSession } from "../execute/session.js";
import type { EvaluateOptions } from "../option-rows.js";
import { matchFor, modelsOf, sweepFor } from "../run-evaluation.js";
import type { EvalDataset } from "./match.js";
import { configOf, type StrategyConfig } from "./sweep.js";
import { type Sizes, type WorstCase, worstLiveRun, worstPool } from "./worst-case.js";

export interface PricedUsage extends TokenUsage {
  /** Null without prices. */
  cost: number | null;
}

export interface WorstBill extends PricedUsage {
  /** An estimate where a verifier or a judge is a model, since what that reads and writes cannot be bounded. */
  kind: "bound" | "estimate";
  rows: (PricedUsage & { model: string; dataset: string; questions: number })[];
  notes: string[];
}

/** What a chat template may add to a prompt, and to each of its messages. */
const TEMPLATE_TOKENS = 256;
const MESSAGE_TOKENS = 16;
/** What a server is taken to bill for one image. */
const IMAGE_TOKENS = 8192;
/** What a judge is taken to write for one verdict. */
const VERDICT_TOKENS = 1024;

/** What a reply is taken to run to where, as in `serve`, nothing limits it. */
const UNLIMITED_REPLY_TOKENS = defaultMaxTokens(true, false);

const UNKNOWN: ModelTraits = { name: "", sampling: {}, signals: [], warnings: [] };
/** A small model gets the longest prompt, and a thinking one the longest replies. */
const [SMALL, THINKER] = [
  { ...UNKNOWN, parameters: 1 },
  { ...UNKNOWN, thinking: THINK_TAGS },
];

function sizesOf(question: Question, model: NamedModel, session: Session) {
  const textOnly = (turns: Question["earlier"]) => turns?.map((turn) => ({ ...turn, images: [] }));
  const { earlier, later } = question;
  const planned = planQuestion(
    { ...question, images: [], earlier: textOnly(earlier), later: textOnly(later) },
    session,
  );
  const { messages, tools, responseFormat } = runModelFor(planned, model, SMALL).task.prompt;
  const declared = planned.rules ? [tools, responseFormat] : [];
  const texts = messages.map(({ content }) => content);
  const structures = [...declared, ...messages.map(({ toolCalls }) => toolCalls)].flatMap(
    (one) => JSON.stringify(one) ?? [],
  );
  // No token is shorter than a byte.
  const prompt = [...texts, ...structures].reduce((sum, text) => sum + Buffer.byteLength(text) + MESSAGE_TOKENS, 0);
  return (strategy = planned.strategy): Sizes => ({
    sample: planned.rules
      ? (session.maxTokens ?? UNLIMITED_REPLY_TOKENS)
      : runModelFor({ ...planned, strategy }, model, THINKER).maxTokens,
    prompt: prompt + TEMPLATE_TOKENS + imageCount(question) * IMAGE_TOKENS,
    billsEachRequest: model.baseUrl !== undefined,
    isRemote: model.baseUrl !== undefined,
    mayRepair: session.schema !== undefined || declared.some(Boolean),
  });
}

/** The model, if any, that reads each reply for the verifier. */
function readerOf({ verifier }: EvaluateOptions, model: NamedModel, names: ModelNames) {
  const spec = typeof verifier === "string" ? parseVerifier(verifier) : undefined;
  if (spec && "model" in spec) return { prices: names(spec.model).prices, writes: spec.kind === "judge" };
  const usesBackbone = spec?.kind === "probe" && (model.baseUrl !== undefined || spec.file.includes(".safetensors@"));
  return usesBackbone ? { prices: FREE, writes: false } : undefined;
}

function summed(all: readonly PricedUsage[]): PricedUsage {
  const parts = all.map((one) => ({ ...one, cost: one.cost ?? undefined }));
  const { generatedTokens, promptTokens, verifierTokens, cost = null } = sumUsage(parts);
  return { generatedTokens, promptTokens, verifierTokens, cost };
}

/** A strategy's replies may be any of its models', so each is taken at the higher price. */
function higherPrices(one: Prices | undefined, other: Prices | undefined): Prices | undefined {
  if (!one || !other) return one ?? other;
  return { prompt: Math.max(one.prompt, other.prompt), generated: Math.max(one.generated, other.generated) };
}

function questionBill(
  question: Question,
  configs: readonly StrategyConfig[],
  model: NamedModel,
  options: EvaluateOptions,
  reader: ReturnType<typeof readerOf>,
  session: Session,
): PricedUsage {
  // No server is asked whether it charges for writing to its cache.
  const worstOf = (own: Prices | undefined, isRemote: boolean): Prices | undefined => own && worstPrices(own, isRemote);
  const prices = worstOf(model.prices ?? options.prices, model.baseUrl !== undefined);
  const { maxTotalTokens = Number.POSITIVE_INFINITY, maxQuestionCost = Number.POSITIVE_INFINITY } = options;
  const usual: Prices | undefined = prices && { ...prices, prompt: prices.verifier ?? prices.prompt };
  const readerPrices = reader?.prices ?? usual;
  const sizes = sizesOf(question, model, session);
  const priced = (
    { promptTokens, scorings, ...spend }: WorstCase,
    { prompt, sample }: Sizes,
    rates = prices,
  ): PricedUsage => {
    const drawn = Math.min(spend.generatedTokens, maxTotalTokens);
    const judged = Math.min(reader?.writes ? scorings * VERDICT_TOKENS : 0, maxTotalTokens - drawn);
    const verifierTokens = reader ? scorings * (prompt + sample) : 0;
    const readerCost = costOf(readerPrices, { promptTokens: verifierTokens, generatedTokens: judged });
    const cost = costOf(rates, { promptTokens, generatedTokens: drawn }) + readerCost;
    const isPriced = rates ?? (reader && readerPrices);
    const usage = { generatedTokens: drawn + judged, promptTokens, verifierTokens };
    return { ...usage, cost: isPriced ? Math.min(cost, maxQuestionCost) : null };
  };
  const live = configs.filter(({ draws }) => draws === 0);
  return summed([
    priced(worstPool(configs, sizes()), sizes()),
    ...live.map(({ chosen }) => {
      const others = [...otherModelsFor(chosen, session).values()];
      const own = sizes(chosen);
      const billsEachRequest = own.billsEachRequest || others.some(({ isRemote }) => isRemote);
      const rates = others.map((other) => worstOf(other.prices, other.isRemote === true)).reduce(higherPrices, prices);
      return priced(worstLiveRun(chosen, { ...own, billsEachRequest }), own, rates);
    }),
  ]);
}

export function worstBill(datasets: readonly EvalDataset[], options: EvaluateOptions, names: ModelNames): WorstBill {
  const match = matchFor(options, names, datasets);
  const { configs } = sweepFor(options, undefined, match);
  const models = modelsOf(options, names);
  const session = evalSession(options, names);
  const rows = datasets.flatMap((data) =>
    models.map((model) => {
      const { name: dataset, questions } = data;
      const usable = configs.filter((one) => match?.runsOn(one, model.name, data) ?? true);
      const own = model.reference ? [configOf("greedy", true)] : usable;
      const reader = readerOf(options, model, names);
      const each = questions.map((question) => questionBill(question, own, model, options, reader, session));
      return { model: model.name, dataset, questions: questions.length, ...summed(each) };
    }),
  );
  const total = summed(rows);
  const { maxCost, maxTokens, maxTotalTokens } = options;
  const isCapped = maxCost !== undefined && (total.cost ?? 0) > maxCost;
  const isJudged = datasets.some(({ scorer }) => /^judge:/i.test(options.scorer ?? scorer));
  const corrects = configs.some(({ family }) => family === "correction");
  const hasOwnPrompts = corrects && options.prompts !== undefined;
  const hasImages = datasets.some(({ questions }) => questions.some(imageCount));
  const isUnlimited = maxTokens === undefined && datasets.some(({ questions }) => questions.some(isSentAsIs));
  const unpriced = [...new Set(rows.flatMap(({ model, cost }) => (cost === null ? model : [])))];
  const notes = [
    "It starts from an empty folder, takes every byte of a prompt for a token, and leaves out retries.",
    total.cost !== null &&
      models.some(({ baseUrl }) => baseUrl) &&
      "It prices a server's prompts as if each were written to its cache.",
    maxTokens === undefined && "Without --max-tokens, it allows each sample all that a thinking model would get.",
    isUnlimited && "Nothing limits the reply to a question that is sent as it is, so one could run longer.",
    maxTotalTokens === undefined &&
      configs.some(({ chosen }) => partsOf(chosen)[0].needs.worstCase.some(({ steps }) => steps)) &&
      "It lets every step of a search run to --max-tokens. --max-total-tokens bounds a search far lower.",
    corrects && "It bills each correction for its draft, and as if every method ran on every dataset.",
    corrects &&
      options.critic !== undefined &&
      "It bills a correction at the model's prices or the critic's, whichever are higher.",
    hasOwnPrompts && "Your prompts are taken to be as long as the usual ones.",
    hasImages && `It takes an image for ${IMAGE_TOKENS} tokens. Some models bill more, and most bill less.`,
    total.verifierTokens > 0 && "The verifier's share is an estimate.",
    isJudged && "The judge that scores the answers comes on top.",
    total.cost !== null && unpriced.length > 0 && `The cost leaves out ${unpriced.join(", ")}, for lack of prices.`,
    isCapped && `--max-cost would stop it at ${maxCost}.`,
    ...(match?.notes ?? []),
  ].filter((note) => note !== false);
  const kind = total.verifierTokens > 0 || isJudged || hasOwnPrompts || hasImages || isUnlimited ? "estimate" : "bound";
  return { kind, ...total, cost: isCapped ? maxCost : total.cost, rows, notes };
}
