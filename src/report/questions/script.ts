import { MISS_SCRIPT } from "./miss-script.js";
import { READING_SCRIPT } from "./reading-script.js";
import { VIEW_SCRIPT } from "./view-script.js";

/** Runs in the page. It builds elements and never parses markup, so a reply can only be text. */
export const QUESTIONS_SCRIPT = `
if (document.getElementById("question-data")) {
  const PAGE_SIZE = 20;
  const [data, pools, search, panel, strategy, filter, least, note, count, list, more] =
    ["data", "pools", "search", "panel", "strategy", "filter", "least", "note", "count", "list", "more"]
      .map((name) => document.getElementById("question-" + name));
  const { run, tables, questions } = JSON.parse(data.textContent);
${READING_SCRIPT}${MISS_SCRIPT}${VIEW_SCRIPT}
  const panelOf = ({ model, dataset }) => dataset + ": " + model;
  const tableAt = new Map(tables.map((table) => [panelOf(table), table]));
  const isInView = (place) => !panel.value || panelOf(place) === panel.value;
  const strategyIn = (table) => strategy.value || table.first;
  const outcomeOf = (question) => {
    const name = strategyIn(tableAt.get(panelOf(question)));
    return question.outcomes.find((outcome) => outcome.strategy === name);
  };
  const gainOver = (outcome, question) => (hasFailed(outcome) ? 0 : outcome.score - draftOf(question)?.score);
  const surenessOf = (question) => confidenceOf(question, outcomeOf(question))?.value;

  const CONFIDENT = "Confidently " + WORDS.wrong;
  const FILTERS = {
    "All questions": () => true,
    [capital(WORDS.right)]: (outcome) => !hasFailed(outcome) && isRight(outcome),
    [capital(WORDS.wrong)]: isMiss,
    [CONFIDENT]: (outcome, question) => isMiss(outcome) && surenessOf(question) >= least.value / 100 - 1e-9,
    [capital(WORDS.wrong) + ", though a sample was " + (run.byAgreement ? "like it" : "right")]: (outcome, question) =>
      isMiss(outcome) && [...question.samples, ...outcome.tally].some(isRight),
    "Better than the draft": (outcome, question) => gainOver(outcome, question) > 0,
    "Worse than the draft": (outcome, question) => gainOver(outcome, question) < 0,
    "No answer": (outcome) => !hasFailed(outcome) && outcome.answer === null,
    "Failed": hasFailed,
  };

  const stepsOf = ({ rounds = [] }) => rounds.flatMap((round) => round.steps);
  const mentions = (question, words) =>
    [question, ...question.samples, ...question.outcomes, ...question.outcomes.flatMap(stepsOf)].some((part) =>
      [part.id, part.question, part.answer, part.text, part.failure].some((text) => text?.toLowerCase().includes(words)));

  /** Why the list's score is not the table's. */
  const aboutTable = () => {
    const scored = questions.filter(isInView).map(outcomeOf).filter((outcome) => outcome && !hasFailed(outcome));
    const isShuffled = scored.some(shufflesOf);
    const reason = isShuffled && "The list takes each question's samples once, in their recorded order. The table is the mean over " + counted(run.shuffles, "shuffle") + " of them, which is the better estimate.";
    const [table, ...others] = tables.filter(isInView);
    const row = others.length === 0 && table.rows.find((one) => one.strategy === strategyIn(table));
    if (!row || scored.length === 0) return [reason];
    const isPart = scored.length < row.questions;
    const listed = sum(scored.map(({ score }) => score)) / scored.length;
    return [
      (isShuffled || isPart) && row.strategy + " scores " + percent(listed) + " in this list and " + percent(row.accuracy) + " in the table.",
      reason,
      isPart && "The list holds " + whole(scored.length) + " of the table's " + counted(row.questions, "question") + ".",
    ];
  };

  const aboutConfidence = () => {
    if (filter.value !== CONFIDENT) return false;
    const isStated = questions.some((question) => isInView(question) && outcomeOf(question) && surenessOf(question) >= 0);
    return isStated ? "The most confident come first." : "No confidence is stored for this strategy.";
  };

  let matches = [];
  const showUpTo = (length, opened = []) => {
    const hasPlaces = tables.length > 1 && !panel.value;
    for (let index = list.childElementCount; index < Math.min(length, matches.length); index++) {
      const question = matches[index];
      const outcome = outcomeOf(question);
      const places = [hasPlaces && panelOf(question), !strategy.value && outcome?.strategy];
      list.append(questionView(question, outcome, places, opened.includes(index)));
    }
    more.hidden = list.childElementCount >= matches.length;
  };

  const refresh = (length = PAGE_SIZE, opened = []) => {
    const words = search.value.trim().toLowerCase();
    matches = questions.filter((question) => {
      const outcome = outcomeOf(question);
      const passes = outcome ? FILTERS[filter.value](outcome, question) : filter.selectedIndex === 0;
      return passes && isInView(question) && (!words || mentions(question, words));
    });
    if (filter.value === CONFIDENT) matches.sort((a, b) => surenessOf(b) - surenessOf(a));
    least.parentElement.hidden = filter.value !== CONFIDENT;
    note.textContent = [...aboutTable(), aboutConfidence()].filter(Boolean).join(" ");
    count.textContent = whole(matches.length) + " of " + whole(questions.length) + " match";
    list.replaceChildren();
    showUpTo(length, opened);
  };

  const offer = (select, values, labelOf = (value) => value) => {
    for (const value of new Set(values)) select.add(new Option(labelOf(value), value));
  };
  panel.add(new Option("All", ""));
  offer(panel, tables.map(panelOf));
  const firsts = new Set(tables.map(({ first }) => first));
  const arePicks = tables.every(({ isPick }) => isPick);
  if (firsts.size > 1) strategy.add(new Option(arePicks ? "Each table's pick" : "Each table's pick or best", ""));
  const labelOf = (name) => name + (firsts.size === 1 && firsts.has(name) && arePicks ? " (the pick)" : "");
  offer(strategy, questions.flatMap((question) => question.outcomes.map((outcome) => outcome.strategy)), labelOf);
  const hasDrafts = questions.some(draftOf);
  offer(filter, Object.keys(FILTERS).filter((name) => hasDrafts || !name.endsWith("draft")));

  const faults = questions.flatMap(({ poolFault }) => poolFault ?? []);
  for (const fault of new Set(faults)) {
    const affected = counted(faults.filter((one) => one === fault).length, "question");
    pools.append(element("p", "left-out", "The samples of " + affected + " are not shown. " + fault));
  }

  // The view is kept with the history entry, so that Back and a reload bring back the controls and the list together.
  const controls = [search, panel, strategy, filter, least];
  const remember = () => {
    const opened = [...list.children].flatMap((entry, index) => (entry.open ? index : []));
    history.replaceState({ values: controls.map(({ value }) => value), length: list.childElementCount, opened }, "");
  };
  const choose = (control, value) => {
    const isOffered = !control.options || [...control.options].some((option) => option.value === value);
    if (value !== undefined && isOffered) control.value = value;
  };
  if (firsts.size === 1) choose(strategy, tables[0].first);
  const lead = tables.find(({ isLead }) => isLead);
  if (lead) choose(panel, panelOf(lead));
  const { values = [], length = 0, opened } = history.state ?? {};
  for (const [index, control] of controls.entries()) choose(control, values[index]);
  refresh(Math.max(PAGE_SIZE, length), opened);

  for (const control of controls) {
    control.addEventListener("input", () => {
      refresh();
      remember();
    });
  }
  more.addEventListener("click", () => {
    showUpTo(list.childElementCount + PAGE_SIZE);
    remember();
  });
  list.addEventListener("toggle", remember, { capture: true });
  addEventListener("hashchange", remember);
}
`;
