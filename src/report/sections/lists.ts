import type { ReportInput } from "../../eval/results/summary.js";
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
