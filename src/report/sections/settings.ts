import type { ReportInput } from "../../eval/results/summary.js";
import { type Html, html } from "../html.js";
import { ByteBudget, MAX_SECTION_BYTES } from "./byte-budget.js";

export function settingsSection(settings: ReportInput["settings"]): Html {
  const budget = new ByteBudget(MAX_SECTION_BYTES.list);
  const entries = settings.map(([label, value]) => budget.take(html`<dt>${label}</dt><dd>${value}</dd>`));
  return html`<section id="settings"><h2>Settings</h2><dl>${entries}</dl>${budget.note("settings")}</section>`;
}
