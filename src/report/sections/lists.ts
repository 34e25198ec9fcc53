import type { ReportInput, Summary } from "../../eval/results/summary.js";
import { type Html, html } from "../html.js";
import { MAX_SECTION_BYTES, withinBytes } from "./byte-budget.js";

export function settingsSection(settings: ReportInput["settings"]): Html {
  const entries = settings.map(([label, value]) => html`<dt>${label}</dt><dd>${value}</dd>`);
  const [shown, note] = withinBytes(MAX_SECTION_BYTES.list, entries, "settings");
  return html`<section id="settings"><h2>Settings</h2><dl>${shown}</dl>${note}</section>`;
}

export function warningsSection(warnings: readonly string[]): Html | false {
  const items = warnings.map((warning) => html`<li>${warning}</li>`);
  const [shown, note] = withinBytes(MAX_SECTION_BYTES.list, items, "warnings");
  return items.length > 0 && html`<section id="warnings"><h2>Warnings</h2><ul>${shown}</ul>${note}</section>`;
}

export function verdictsSection({ verdicts, meanVerdicts = [] }: Summary): Html {
  const means = meanVerdicts.map(
    ({ model, sentences }) =>
      html`<article class="verdict open">
<p class="muted">${model} on the mean of the datasets</p>
<h3>Does self-correction help?</h3>
${sentences.map((sentence) => html`<p>${sentence}</p>`)}
</article>`,
  );
  const cards = verdicts.map(({ model, dataset, winner, correction = [], sentences: [verdict, ...rest] }) => {
    const reasons = rest.filter((sentence) => !correction.includes(sentence));
    return html`<article class="verdict ${winner === null ? "open" : "decided"}">
<p class="muted">${model} on ${dataset}</p>
<h3>${verdict}</h3>
${reasons.length > 0 && html`<p>${reasons.join(" ")}</p>`}
${correction.length > 0 && html`<p>${correction.join(" ")}</p>`}
</article>`;
  });
  const [shown, note] = withinBytes(MAX_SECTION_BYTES.list, [...means, ...cards], "verdicts");
  return html`<section id="verdicts" aria-label="Verdicts"><div class="verdicts">${shown}</div>${note}</section>`;
}
