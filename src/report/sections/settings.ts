import type { ReportInput } from "../../eval/results/summary.js";
import { type Html, html } from "../html.js";
import { Allowance, SECTION_BYTES } from "./allowance.js";

export function settingsSection(settings: ReportInput["settings"]): Html {
  const allowance = new Allowance(SECTION_BYTES.list);
  const entries = settings.map(([label, value]) => allowance.take(html`<dt>${label}</dt><dd>${value}</dd>`));
  return html`<section id="settings"><h2>Settings</h2><dl>${entries}</dl>${allowance.note("settings")}</section>`;
}
