import { savingTexts } from "../../eval/results/comparison.js";
import type { PickComparison, Summary, Verdict } from "../../eval/results/summary.js";
import { fullName, NEXT_STEP, needsText, type Words, wordsOf } from "../../eval/results/wording.js";
import { counted } from "../../support/format.js";
import { signedPoints, signedRange } from "../format.js";
import { type Content, type Html, html } from "../html.js";
import { leadingVerdicts } from "../picks.js";
import { MAX_SECTION_BYTES, withinBytes } from "./byte-budget.js";

const ROLES = { today: "what you do today", best: "the best" };

function comparisonBox(against: PickComparison, verdict: Verdict, words: Words): Html {
  const { change, roles } = against;
  const tone = change.low > 0 ? "good" : change.high < 0 ? "bad" : "";
  const name = "ranking" in verdict ? fullName(against) : against.strategy;
  return html`<div class="against"><p class="muted">Against ${roles.map((role) => ROLES[role]).join(" and ")}, ${name}</p>
<p><b class="${tone}">${signedPoints(change.value)} points</b> of ${words.measure} (${signedRange(change)})</p>
${savingTexts(against, verdict.costMeasure).map((text) => html`<p class="saving">${text}</p>`)}</div>`;
}

/** Each word stays whole where it can, or a line could break between the dashes of a flag. */
function codeBlock(label: string, code: string): Html {
  const words = code.split(" ").map((word, index) => html`${index > 0 && " "}<span>${word}</span>`);
  return html`<p class="muted">${label}</p><pre><code>${words}</code></pre>`;
}

function commands({ deploy, next }: Verdict): Content {
  return [
    deploy && [
      codeBlock("Serve it:", deploy.command),
      codeBlock("Or call it:", deploy.code),
      deploy.alsoNeeds.length > 0 && html`<p class="muted">${needsText(deploy.alsoNeeds)}</p>`,
    ],
    next && codeBlock(NEXT_STEP, next),
  ];
}

function card(verdict: Verdict, words: Words): Html {
  const { model, dataset, pick, winner, against, correction = [], sentences } = verdict;
  const [headline, ...rest] = sentences;
  const shownApart = [...correction, ...against.map(({ sentence }) => sentence)];
  const reasons = rest.filter((sentence) => !shownApart.includes(sentence));
  return html`<article class="verdict ${winner === null ? "open" : "decided"}">
<p class="muted">${"ranking" in verdict ? "All models" : model} on ${dataset}${pick !== null && html` <span class="tag">${winner === null ? "not settled" : "settled"}</span>`}</p>
<h3>${headline}</h3>
<div class="comparisons">${against.map((one) => comparisonBox(one, verdict, words))}</div>
${reasons.length > 0 && html`<p>${reasons.join(" ")}</p>`}
${correction.length > 0 && html`<p>${correction.join(" ")}</p>`}
${commands(verdict)}
</article>`;
}

function cards(all: readonly Html[]): Html {
  const [shown, note] = withinBytes(MAX_SECTION_BYTES.list, all, "verdicts");
  return html`<div class="verdicts">${shown}</div>${note}`;
}

export function verdictsSection(summary: Summary): Html {
  const { meanVerdicts = [], warnings } = summary;
  const means = meanVerdicts.map(
    ({ model, sentences }) =>
      html`<article class="verdict open">
<p class="muted">${model} on the mean of the datasets</p>
<h3>Does self-correction help?</h3>
${sentences.map((sentence) => html`<p>${sentence}</p>`)}
</article>`,
  );
  const leading = leadingVerdicts(summary);
  const others = summary.verdicts.filter(
    (one) => !leading.includes(one) && (one.pick !== null || one.correction?.length),
  );
  const cardOf = (verdict: Verdict): Html => card(verdict, wordsOf(summary));
  return html`<section id="verdicts" aria-label="Verdicts">${cards([...means, ...leading.map(cardOf)])}
${warnings.length > 0 && html`<p><a href="#warnings">⚠ Read the ${counted(warnings.length, "warning")} before you act.</a></p>`}
${others.length > 0 && html`<details class="fold"><summary>The verdict on each model by itself</summary>${cards(others.map((one) => cardOf({ ...one, next: undefined })))}</details>`}</section>`;
}
