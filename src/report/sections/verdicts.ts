import type { Summary } from "../../eval/results/summary.js";
import { type Html, html } from "../html.js";
import { Allowance, SECTION_BYTES } from "./allowance.js";

export function verdictsSection({ verdicts, meanVerdicts = [] }: Summary): Html {
  const allowance = new Allowance(SECTION_BYTES.list);
  const means = meanVerdicts.map(({ model, sentences }) =>
    allowance.take(html`<article class="verdict open">
<p class="muted">${model} on the mean of the datasets</p>
<h3>Does self-correction help?</h3>
${sentences.map((sentence) => html`<p>${sentence}</p>`)}
</article>`),
  );
  const cards = verdicts.map(({ model, dataset, winner, correction = [], sentences: [verdict, ...rest] }) => {
    const reasons = rest.filter((sentence) => !correction.includes(sentence));
    return allowance.take(html`<article class="verdict ${winner === null ? "open" : "decided"}">
<p class="muted">${model} on ${dataset}</p>
<h3>${verdict}</h3>
${reasons.length > 0 && html`<p>${reasons.join(" ")}</p>`}
${correction.length > 0 && html`<p>${correction.join(" ")}</p>`}
</article>`);
  });
  return html`<section id="verdicts" aria-label="Verdicts"><div class="verdicts">${means}${cards}</div>${allowance.note("verdicts")}</section>`;
}
