/** A classification's confusion matrix and figures by label, and an extraction's figures by field. */

import { oneLabelNotes } from "../../eval/results/breakdown.js";
import type { Breakdown, Confusion, FieldFigures, Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import { best } from "../../strategies/ranking.js";
import { counted, whole } from "../../support/format.js";
import { type Content, type Html, html } from "../html.js";
import { isPicked, leadingVerdicts } from "../picks.js";
import { MAX_SECTION_BYTES, withinBytes } from "./byte-budget.js";
import { figuresTable, fold, rateHtml } from "./figures-table.js";

/** With more columns, a row becomes a list of its cells that are not zero: on a phone, and on any screen. */
const MAX_COLUMNS = { phone: 6, desktop: 24 };
const SHADES = 3;

function matrix({ labels, answers, counts }: Confusion, words: Words): Html {
  const isList = answers.length > MAX_COLUMNS.desktop;
  const rows = labels.map(({ label, recall }, gold) => {
    const cells = answers.map((answer, given) => {
      const count = counts[gold]?.[given] ?? 0;
      if (count === 0) return !isList && html`<td class="none">0</td>`;
      const shade = Math.ceil((SHADES * count) / recall.of);
      return html`<td class="${gold === given ? "hit" : "miss"}${shade}" data-label="${answer}">${whole(count)}</td>`;
    });
    return html`<tr><th scope="row">${label}</th>${cells}</tr>\n`;
  });
  const shape = isList ? " list" : answers.length > MAX_COLUMNS.phone ? " list-on-phone" : "";
  return html`<table class="matrix${shape}"><caption>A row is the ${words.gold}. It counts the questions that got each answer.</caption>
<thead><tr><td></td>${answers.map((answer) => html`<th scope="col">${answer}</th>`)}</tr></thead>
<tbody>${rows}</tbody></table>`;
}

/** A large matrix hides its worst cell. */
function commonestMixUp({ labels, answers, counts }: Confusion): Html | undefined {
  const cells = labels.flatMap(({ label, recall }, gold) =>
    answers.map((answer, given) => ({ label, answer, of: recall.of, count: counts[gold]?.[given] ?? 0 })),
  );
  const [worst] = best(
    cells.filter(({ label, answer, count }) => label !== answer && count > 0),
    1,
    ({ count }) => count,
  );
  return (
    worst &&
    html`<p class="mix-up">The commonest mix-up: <b>${worst.label}</b> got <b>${worst.answer}</b> on ${whole(worst.count)} of its ${counted(worst.of, "question")}.</p>`
  );
}

function byLabel(confusion: Confusion, words: Words): Html {
  const columns = ["Recall", "Precision", "F1"].map((heading) => ({ heading }));
  const lines = confusion.labels.map(({ label, recall, precision, f1 }) => ({
    name: label,
    cells: [rateHtml(recall), precision && rateHtml(precision), f1.toFixed(2)],
  }));
  return html`${commonestMixUp(confusion)}${matrix(confusion, words)}${figuresTable("Label", columns, lines)}`;
}

function byField(fields: readonly FieldFigures[], words: Words): Content {
  const lines = fields.map(({ field, right, missing }) => ({ name: field, cells: [rateHtml(right), whole(missing)] }));
  return [
    figuresTable("Field", [{ heading: words.title }, { heading: "Left out" }], lines),
    fields.map(({ field, confusion }) => confusion && fold(field, "by label", false, byLabel(confusion, words))),
  ];
}

function bodyOf(breakdown: Breakdown, words: Words): Content {
  const { strategy, confusion, fields } = breakdown;
  return [
    oneLabelNotes(breakdown, words).map((note) => html`<p class="left-out">${strategy} ${note}</p>`),
    confusion && byLabel(confusion, words),
    fields && byField(fields, words),
  ];
}

export function breakdownsSection(summary: Summary): Html | false {
  const words = wordsOf(summary);
  const verdicts = leadingVerdicts(summary);
  const all = summary.panels
    .flatMap(({ model, dataset, breakdowns = [] }) => breakdowns.map((one) => ({ model, dataset, ...one })))
    .map((one) => ({ ...one, isPick: verdicts.some((verdict) => isPicked(one, verdict)) }))
    .sort((a, b) => Number(b.isPick) - Number(a.isPick));
  const folds = all.map((one, index) =>
    fold(`${one.dataset}: ${one.model}, ${one.strategy}`, one.isPick && "the pick", index === 0, bodyOf(one, words)),
  );
  const [shown, note] = withinBytes(MAX_SECTION_BYTES.tables, folds, "tables", "--json has them all.");
  return (
    folds.length > 0 &&
    html`<section id="breakdowns"><h2>By ${all.some(({ fields }) => fields) ? "field" : "label"}</h2>
<p class="muted">These count one answer for each question, from its samples in their recorded order, so they can differ a
little from the table's mean over shuffles. Recall is how many of a label's questions got it, and precision is how many
of the answers that gave it were the ${words.gold}.</p>${shown}${note}</section>`
  );
}
