import { type Html, html } from "../html.js";
import { Allowance, SECTION_BYTES } from "./allowance.js";

export function warningsSection(warnings: readonly string[]): Html | false {
  if (warnings.length === 0) return false;
  const allowance = new Allowance(SECTION_BYTES.list);
  const items = warnings.map((warning) => allowance.take(html`<li>${warning}</li>`));
  return html`<section id="warnings"><h2>Warnings</h2><ul>${items}</ul>${allowance.note("warnings")}</section>`;
}
