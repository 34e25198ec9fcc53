import type { ReportInput, ShownQuestion } from "../../eval/results/summary.js";
import { counted, whole } from "../../support/format.js";
import { embeddedJson, Html, html } from "../html.js";

export interface CollectedQuestions {
  /** Each as JSON. */
  questions: Html[];
  /** How many of them had a text cut. */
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
  { questions, questionCount }: Pick<ReportInput, "questions" | "questionCount">,
  bytes: number,
): Promise<CollectedQuestions> {
  const collected: CollectedQuestions = { questions: [], shortened: 0 };
  let left = bytes;
  let seen = 0;
  for await (const question of questions) {
    const { json, shortened } = encodeWithin(question, left / Math.max(1, questionCount - seen++));
    const size = json.bytes + ",".length;
    // One huge question should not shut out all those after it.
    if (size > bytes / 4) continue;
    if (size > left) break;
    left -= size;
    collected.questions.push(json);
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
  const shown: ShownQuestion = {
    ...question,
    question: cut(question.question, Math.max(limit, MIN_QUESTION_LIMIT)),
    answer: cut(question.answer),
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
      tally: outcome.tally.map(({ answer, count }) => ({ answer: cut(answer), count })),
    })),
  };
  return { json: embeddedJson(shown), shortened };
}

export function questionsSection({ questions, shortened }: CollectedQuestions, questionCount: number): Html {
  const missing = questionCount - questions.length;
  const omissions = [
    missing > 0 &&
      `It holds ${whole(questions.length)} of the ${counted(questionCount, "question")}; ${whole(missing)} left out.`,
    shortened > 0 && `Long texts lost their middle in ${counted(shortened, "question")}.`,
  ].filter((sentence) => sentence !== false);
  const note =
    omissions.length > 0 &&
    html`<p class="left-out">This page is kept under 20 MB. ${omissions.join(" ")} The results above count everything.</p>`;
  if (questions.length === 0) {
    return html`<section id="questions"><h2>Questions</h2>${note || html`<p class="muted">There are none to show.</p>`}</section>`;
  }
  return html`<section id="questions"><h2>Questions</h2>${note}
<noscript><p>The browser of questions needs JavaScript.</p></noscript>
<div class="filters">
<label>Search<input id="question-search" type="search" placeholder="Any text"></label>
<label>Model and dataset<select id="question-panel"></select></label>
<label>Strategy<select id="question-strategy"></select></label>
<label>Show<select id="question-filter"></select></label>
</div>
<p id="question-count" class="muted small" role="status"></p>
<div id="question-list"></div>
<button id="question-more" type="button" hidden>Show more</button>
<script id="question-data" type="application/json">[${new Html(questions.map((json) => json.markup).join(","))}]</script>
</section>`;
}
