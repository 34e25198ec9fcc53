import { type Html, html } from "../html.js";
import { ByteBudget, MAX_SECTION_BYTES } from "./byte-budget.js";

export function warningsSection(warnings: readonly string[]): Html | false {
  if (warnings.length === 0) return false;
  const budget = new ByteBudget(MAX_SECTION_BYTES.list);
  const items = warnings.map((warning) => budget.take(html`<li>${warning}</li>`));
  return html`<section id="warnings"><h2>Warnings</h2><ul>${items}</ul>${budget.note("warnings")}</section>`;
}
