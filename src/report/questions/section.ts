import { counted, whole } from "../../support/format.js";
import { embeddedJson, Html, html } from "../html.js";
import type { CollectedQuestions } from "./collect.js";

const listOf = (items: readonly Html[]): Html => new Html(`[${items.map((json) => json.markup).join(",")}]`);

export function questionsSection(
  { questions, tables, run, shortened }: CollectedQuestions,
  questionCount: number,
): Html {
  const missing = questionCount - questions.length;
  const omissions = [
    missing > 0 &&
      `It holds ${whole(questions.length)} of the ${counted(questionCount, "question")}; ${whole(missing)} left out.`,
    shortened > 0 && `Long texts lost their middle in ${counted(shortened, "question")}.`,
  ].filter((sentence) => sentence !== false);
  const note =
    omissions.length > 0 &&
    html`<p class="left-out">This page is kept under 20 MB. ${omissions.join(" ")} The results above count everything.</p>`;
  if (questions.length === 0) {
    return html`<section id="questions"><h2>Questions</h2>${note || html`<p class="muted">There are none to show.</p>`}</section>`;
  }
  // After Back, a browser would refill the controls without telling the script, which restores them itself.
  return html`<section id="questions"><h2>Questions</h2>${note}
<noscript><p>The browser of questions needs JavaScript.</p></noscript>
<div id="question-pools"></div>
<div class="filters">
<label>Search<input id="question-search" type="search" placeholder="Any text" autocomplete="off"></label>
<label>Model and dataset<select id="question-panel" autocomplete="off"></select></label>
<label>Strategy<select id="question-strategy" autocomplete="off"></select></label>
<label>Show<select id="question-filter" autocomplete="off"></select></label>
<label hidden>Least confidence, %<input id="question-least" type="number" min="0" max="100" step="any" value="80" autocomplete="off"></label>
</div>
<p id="question-note" class="muted small"></p>
<p id="question-count" class="small" role="status"></p>
<div id="question-list"></div>
<button id="question-more" type="button" hidden>Show more</button>
<script id="question-data" type="application/json">{"run":${embeddedJson(run)},"tables":${listOf(tables)},"questions":${listOf(questions)}}</script>
</section>`;
}
