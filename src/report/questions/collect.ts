import type { ReportInput, ShownQuestion } from "../../eval/results/summary.js";
import type { StoredTally } from "../../eval/store/records.js";
import { whole } from "../../support/format.js";
import { embeddedJson, type Html } from "../html.js";
import { questionTableOf } from "./tables.js";

export interface CollectedQuestions {
  /** Each as JSON. */
  questions: Html[];
  /** The `QuestionTable` of each model and dataset among them, as JSON. */
  tables: Html[];
  run: { shuffles: number; byAgreement: boolean };
  /** How many of the questions had a text cut. */
  shortened: number;
}

/** In characters. A reply cut shorter than this no longer shows how it began and what it concluded. */
const MIN_TEXT_LIMIT = 600;
const MAX_TEXT_LIMIT = 200_000;
const MIN_QUESTION_LIMIT = 4000;

/**
 * Takes questions until `bytes` are spent, and then stops reading. Each may use an equal share of what is left, so
 * long replies are shortened before any question is left out.
 */
export async function collectQuestions(
  { summary, shuffles, questions, questionCount }: ReportInput,
  bytes: number,
): Promise<CollectedQuestions> {
  const run = { shuffles, byAgreement: summary.match?.measure === "agreement" };
  const collected: CollectedQuestions = { questions: [], tables: [], run, shortened: 0 };
  const places = new Set<string>();
  let left = bytes;
  let seen = 0;
  for await (const question of questions) {
    const { json, shortened } = encodeWithin(question, left / Math.max(1, questionCount - seen++));
    const place = JSON.stringify([question.model, question.dataset]);
    const tables = places.has(place) ? [] : [embeddedJson(questionTableOf(summary, question))];
    const size = [json, ...tables].reduce((sum, part) => sum + part.bytes + ",".length, 0);
    // One huge question should not shut out all those after it.
    if (size > bytes / 4) continue;
    if (size > left) break;
    left -= size;
    collected.questions.push(json);
    collected.tables.push(...tables);
    places.add(place);
    if (shortened) collected.shortened++;
  }
  return collected;
}

function encodeWithin(question: ShownQuestion, share: number): { json: Html; shortened: boolean } {
  const steps = question.outcomes.flatMap(({ rounds = [] }) => rounds.flatMap((round) => round.steps));
  const longest = [...question.samples, ...question.outcomes, ...steps].reduce(
    (max, { text }) => Math.max(max, text?.length ?? 0),
    question.question.length,
  );
  let limit = Math.max(MIN_TEXT_LIMIT, Math.min(MAX_TEXT_LIMIT, longest, Math.floor(share)));
  for (;;) {
    const encoded = encode(question, limit);
    const excess = encoded.json.bytes / share;
    if (excess <= 1 || limit === MIN_TEXT_LIMIT) return encoded;
    limit = Math.max(MIN_TEXT_LIMIT, Math.floor((0.9 * limit) / excess));
  }
}

function encode(question: ShownQuestion, limit: number): { json: Html; shortened: boolean } {
  let shortened = false;
  const cut = (text: string, max = limit): string => {
    if (text.length <= max) return text;
    shortened = true;
    const half = Math.floor(max / 2);
    const head = text.slice(0, half).replace(/[\uD800-\uDBFF]$/, "");
    const tail = text.slice(-half).replace(/^[\uDC00-\uDFFF]/, "");
    return `${head}\n[… ${whole(text.length - head.length - tail.length)} characters left out …]\n${tail}`;
  };
  const cutTally = (tally: StoredTally): StoredTally => tally.map((entry) => ({ ...entry, answer: cut(entry.answer) }));
  const shown: ShownQuestion = {
    ...question,
    question: cut(question.question, Math.max(limit, MIN_QUESTION_LIMIT)),
    answer: cut(question.answer),
    reference: question.reference && cut(question.reference),
    samples: question.samples.map((sample) => ({
      ...sample,
      text: sample.text && cut(sample.text),
      answer: sample.answer && cut(sample.answer),
      scores: Object.fromEntries(
        Object.entries(sample.scores).map(([key, score]) => [key, Number(score.toPrecision(4))]),
      ),
    })),
    outcomes: question.outcomes.map((outcome) => ({
      ...outcome,
      text: outcome.text && cut(outcome.text),
      answer: outcome.answer && cut(outcome.answer),
      failure: outcome.failure && cut(outcome.failure),
      rounds: outcome.rounds?.map((round) => ({
        ...round,
        before: round.before && cut(round.before),
        after: round.after && cut(round.after),
        steps: round.steps.map((step) => ({ ...step, text: cut(step.text) })),
      })),
      tally: cutTally(outcome.tally),
      fields:
        outcome.fields &&
        Object.fromEntries(Object.entries(outcome.fields).map(([path, tally]) => [path, cutTally(tally)])),
      stages: outcome.stages?.map((stage) => ({ ...stage, answer: stage.answer && cut(stage.answer) })),
      seen: outcome.seen?.map((one) => ({
        ...one,
        cut: one.cut && { ...one.cut, answer: one.cut.answer && cut(one.cut.answer) },
      })),
    })),
  };
  return { json: embeddedJson(shown), shortened };
}
