import type { Verdict } from "../../eval/summary.js";
import { type Html, html } from "../html.js";
import { Allowance, SECTION_BYTES } from "./allowance.js";

export function verdictsSection(verdicts: readonly Verdict[]): Html {
  const allowance = new Allowance(SECTION_BYTES.list);
  const cards = verdicts.map(({ model, dataset, winner, sentences: [verdict, ...reasons] }) =>
    allowance.take(html`<article class="verdict ${winner === null ? "open" : "decided"}">
<p class="muted">${model} on ${dataset}</p>
<h3>${verdict}</h3>
${reasons.length > 0 && html`<p>${reasons.join(" ")}</p>`}
</article>`),
  );
  return html`<section id="verdicts" aria-label="Verdicts"><div class="verdicts">${cards}</div>${allowance.note("verdicts")}</section>`;
}
