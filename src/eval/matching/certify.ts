/** Splits the questions, runs the searches, and says what came of them. */

import { trialsToPass } from "../../stats/binomial.js";
import { bootstrap, type Estimate, intervalOf } from "../../stats/bootstrap.js";
import type { Interval } from "../../stats/interval.js";
import { mean } from "../../stats/mean.js";
import { type Cascade, type Stage, stageName } from "../../strategies/cascade/stages.js";
import { badOption } from "../../support/errors.js";
import { counted, percent, whole } from "../../support/format.js";
import { defined } from "../../support/pick.js";
import { type Random, randomStream, shuffled } from "../../support/random.js";
import { certifyReview, type ReviewThreshold } from "./review.js";
import { type Bounds, type Certified, needsFitting, type Searched, searchCascade, stagesBefore } from "./search.js";
import { answeringStage, type RecordedStage, type StageAnswer, type Stop, stopsOf } from "./trial.js";

export interface Certificate extends Bounds {
  statement: string;
  reference: string;
  /** `unlike`: any answer unlike the reference's is a loss. `worse`: gold answers excuse those that are no worse. */
  loss: "unlike" | "worse";
  /** Those that the test was on, the losses among them, and the others, on which the policy was fitted. */
  questions: number;
  losses: number;
  pValue: number;
  fittedOn: number;
}

export interface ReviewCertificate extends Omit<ReviewThreshold, "confidence" | "threshold"> {
  statement: string;
  maxError: number;
  risk: number;
  questions: number;
}

/** On the certifying questions. */
export interface Measured {
  /** The share that each stage answered. */
  stages: number[];
  /** Means for one question. */
  cost: number;
  referenceCost: number;
  costRatio: Interval;
  /** Its accuracy minus the reference's. Null without gold answers. */
  change: Interval | null;
}

export interface Certification extends Pick<Cascade, "stages" | "reviewBelow"> {
  /** Null where the reference is kept. */
  certificate: Certificate | null;
  measured: Measured | null;
  review: ReviewCertificate | null;
  /** Where the reference is kept: about how many questions in all could certify a saving. Null if no number would. */
  questionsNeeded: number | null;
  /** Why there is no certificate, no clear saving, or no threshold for review. */
  notes: string[];
}

export interface QuestionSplit {
  fitting: number[];
  certifying: number[];
  reviewing: number[];
}

/** Only a few numbers are fitted, so past a hundred questions most are better spent on the test. */
const fittingCount = (questions: number): number => Math.floor(Math.max(Math.min(questions / 3, 100), questions / 5));

function sizesOf(
  questions: number,
  cheaper: readonly RecordedStage[],
  reviews: boolean,
): Record<keyof QuestionSplit, number> {
  const fitting = reviews || needsFitting(cheaper) ? fittingCount(questions) : 0;
  const reviewing = reviews ? Math.floor((questions - fitting) / (cheaper.length > 0 ? 2 : 1)) : 0;
  return { fitting, reviewing, certifying: questions - fitting - reviewing };
}

/** How many questions in all leave so many to certify on. */
function totalFor(certifying: number, cheaper: readonly RecordedStage[], reviews: boolean): number {
  let total = certifying;
  for (let lack = certifying; lack > 0; total += Math.max(0, lack))
    lack = certifying - sizesOf(total, cheaper, reviews).certifying;
  return total;
}

/** Each test has questions of its own. */
export function splitOf(
  questions: readonly number[],
  cheaper: readonly RecordedStage[],
  reviews: boolean,
  random: Random,
): QuestionSplit {
  const certifying = shuffled(questions, random);
  const sizes = sizesOf(questions.length, cheaper, reviews);
  return { fitting: certifying.splice(0, sizes.fitting), reviewing: certifying.splice(0, sizes.reviewing), certifying };
}

function policyStages(
  { stages, thresholds }: Pick<Certified, "stages" | "thresholds">,
  review?: ReviewThreshold,
): Stage[] {
  return stages.map(({ model, strategy, labels, weights }, index) => {
    const least = thresholds[index];
    const accept = least === undefined ? undefined : { [weights ? "fitted" : "probability"]: least };
    return defined({ model, strategy, labels, weights, accept, confidence: review?.confidence[index] });
  });
}

function measure({ stages, thresholds }: Certified, questions: readonly number[]): Measured {
  const all = stopsOf(stages, questions);
  const answering = all.map((stops) => answeringStage(stops, thresholds));
  const own = all.map((stops, index) => stops[answering[index] as number] as Stop);
  const theirs = questions.map((question) => stages.at(-1)?.answers[question] as StageAnswer);
  // The same resamples for both, so that their ratio is paired.
  const [cost, reference] = [own, theirs].map((side) =>
    bootstrap(
      side.map((one) => one.cost),
      randomStream(0),
    ),
  ) as [Estimate, Estimate];
  const resampled = cost.resampled.map((value, draw) => value / (reference.resampled[draw] as number));
  const changes = own.flatMap(({ mark }, index) => (mark === undefined ? [] : mark - (theirs[index]?.mark as number)));
  return {
    stages: stages.map((_, index) => mean(answering.map((stage) => Number(stage === index)))),
    ...{ cost: cost.value, referenceCost: reference.value },
    costRatio: intervalOf({ value: cost.value / reference.value, resampled }),
    change: changes.length > 0 ? intervalOf(bootstrap(changes, randomStream(0), "change")) : null,
  };
}

const asPercent = (share: number): string => `${Number((100 * share).toPrecision(10))}%`;

function certificateOf(
  { stages, losses, pValue }: Certified,
  split: QuestionSplit,
  { tolerance, risk }: Bounds,
): Certificate {
  const last = stages.at(-1) as RecordedStage;
  const loss = last.answers.some(({ mark }) => mark !== undefined) ? "worse" : "unlike";
  const answer = `${loss === "worse" ? "a worse answer than" : "an answer unlike"} that of ${stageName(last)}`;
  return {
    statement: `With ${asPercent(1 - risk)} confidence, at most ${asPercent(tolerance)} of questions like these get ${answer}.`,
    ...{ reference: stageName(last), tolerance, risk, loss, losses, pValue },
    ...{ questions: split.certifying.length, fittedOn: split.fitting.length },
  };
}

function whyKept({ shortfall }: Searched, total: number, needed: number | null, hasCheaper: boolean): string {
  if (!hasCheaper) return "No stage in the recordings costs less. Add a cheaper model, or a strategy such as direct.";
  if (!shortfall)
    return "No cascade of these stages costs less, whatever its thresholds and however many questions there are.";
  const safest = `The safest cascade that saves anything lost on ${percent(shortfall.losses)} of the questions.`;
  return needed === null
    ? `${safest} At that rate no number of questions would certify it. Raise --tolerance, or add a better model.`
    : `${safest} At that rate about ${whole(needed)} questions would be needed, and there are ${whole(total)}.`;
}

export function certify(
  { reference, others }: { reference: RecordedStage; others: readonly RecordedStage[] },
  { maxError, ...bounds }: Bounds & { maxError?: number | undefined },
  random: Random,
): Certification {
  const { tolerance, risk } = bounds;
  const total = reference.answers.length;
  if (maxError !== undefined && reference.answers.some(({ mark }) => mark === undefined))
    throw badOption("maxError", "--max-error needs a gold answer for every question, as it bounds the wrong answers.");
  const cheaper = stagesBefore(reference, others);
  const split = splitOf([...reference.answers.keys()], cheaper, maxError !== undefined, random);
  const { fitting, certifying, reviewing } = split;
  const searched = searchCascade(cheaper, reference, split, bounds);
  const { certified, shortfall } = searched;
  const policy = certified ?? { stages: [reference], thresholds: [] };

  const fewest = trialsToPass(0, tolerance, risk);
  const isTooFew = cheaper.length > 0 && certifying.length < fewest;
  const toCertify = isTooFew ? fewest : (shortfall?.questions ?? Number.POSITIVE_INFINITY);
  const questionsNeeded = Number.isFinite(toCertify) ? totalFor(toCertify, cheaper, maxError !== undefined) : null;
  const tooFew = `A tolerance of ${asPercent(tolerance)} needs at least ${counted(questionsNeeded ?? 0, "question")}, even if no answer differs, and there are ${whole(total)}.`;
  const notes = certified ? [] : [isTooFew ? tooFew : whyKept(searched, total, questionsNeeded, cheaper.length > 0)];

  const measured = certified ? measure(certified, certifying) : null;
  if (measured && measured.costRatio.high >= 1)
    notes.push(
      "The saving is too small for these questions to establish. The certificate is for the answers, not the cost.",
    );

  const seen = { fitting: [...fitting, ...certifying], certifying: reviewing };
  const review = maxError === undefined ? undefined : certifyReview(policy, seen, { maxError, risk });
  if (maxError !== undefined && !review) {
    const problem = `No confidence could be certified to leave at most ${asPercent(maxError)} wrong, on ${counted(reviewing.length, "question")}`;
    notes.push(`${problem}, so no answer is marked for review. Raise --max-error, or record more.`);
  }
  return {
    stages: policyStages(policy, review),
    reviewBelow: review?.threshold,
    certificate: certified ? certificateOf(certified, split, bounds) : null,
    measured,
    review: review ? reviewCertificateOf(review, reviewing.length, maxError as number, risk) : null,
    questionsNeeded,
    notes,
  };
}

function reviewCertificateOf(
  { answered, wrong, pValue }: ReviewThreshold,
  questions: number,
  maxError: number,
  risk: number,
): ReviewCertificate {
  const statement = `With ${asPercent(1 - risk)} confidence, at most ${asPercent(maxError)} of the answers that are not marked needsReview are wrong.`;
  return { statement, maxError, risk, questions, answered, wrong, pValue };
}
