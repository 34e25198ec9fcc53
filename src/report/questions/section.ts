import { counted, whole } from "../../support/format.js";
import { Html, html } from "../html.js";
import type { CollectedQuestions } from "./collect.js";

export function questionsSection({ questions, shortened }: CollectedQuestions, questionCount: number): Html {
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
  return html`<section id="questions"><h2>Questions</h2>${note}
<noscript><p>The browser of questions needs JavaScript.</p></noscript>
<div class="filters">
<label>Search<input id="question-search" type="search" placeholder="Any text"></label>
<label>Model and dataset<select id="question-panel"></select></label>
<label>Strategy<select id="question-strategy"></select></label>
<label>Show<select id="question-filter"></select></label>
</div>
<p id="question-count" class="muted small" role="status"></p>
<div id="question-list"></div>
<button id="question-more" type="button" hidden>Show more</button>
<script id="question-data" type="application/json">[${new Html(questions.map((json) => json.markup).join(","))}]</script>
</section>`;
}
