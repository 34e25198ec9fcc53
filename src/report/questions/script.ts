/** Runs in the page. It builds elements and never parses markup, so a reply can only be text. */
export const QUESTIONS_SCRIPT = `
if (document.getElementById("question-data")) {
  const PAGE_SIZE = 20;
  const [data, search, panel, strategy, filter, count, list, more] =
    ["data", "search", "panel", "strategy", "filter", "count", "list", "more"]
      .map((name) => document.getElementById("question-" + name));
  const questions = JSON.parse(data.textContent);

  const element = (tag, className, ...children) => {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children.filter(Boolean));
    return node;
  };
  const whole = (number) => Math.round(number).toLocaleString("en-US");
  const panelOf = (question) => question.dataset + ": " + question.model;
  const outcomeOf = (question) => question.outcomes.find((outcome) => outcome.strategy === strategy.value);
  const hasFailed = (outcome) => outcome.failure !== undefined;
  const isWrong = (outcome) => !hasFailed(outcome) && outcome.score < 1;
  const draftOf = (question) => question.outcomes.find((outcome) => outcome.strategy === "draft" && !hasFailed(outcome));
  const gainOver = (outcome, question) => (hasFailed(outcome) ? 0 : outcome.score - draftOf(question)?.score);

  const FILTERS = {
    "All questions": () => true,
    "Right": (outcome) => !hasFailed(outcome) && outcome.score >= 1,
    "Wrong": isWrong,
    "Wrong, though a sample was right": (outcome, { samples }) => isWrong(outcome) && samples.some((s) => s.score >= 1),
    "Better than the draft": (outcome, question) => gainOver(outcome, question) > 0,
    "Worse than the draft": (outcome, question) => gainOver(outcome, question) < 0,
    "No answer": (outcome) => !hasFailed(outcome) && outcome.answer === null,
    "Failed": hasFailed,
  };

  const badge = (result) => {
    if (!result) return element("span", "badge muted", "not run");
    if (hasFailed(result)) return element("span", "badge muted", "⚠ failed");
    if (result.score >= 1) return element("span", "badge good", "✓ right");
    return element("span", "badge bad", result.score > 0 ? "score " + result.score.toFixed(2) : "✗ wrong");
  };

  const fact = (name, ...value) => [element("dt", "", name), element("dd", "", ...value)];

  // Bodies are built on opening, since a question can have thousands of samples.
  const folded = (className, heading, body) => {
    const details = element("details", className, element("summary", "", ...heading));
    details.addEventListener("toggle", () => details.append(body()), { once: true });
    return details;
  };

  const sampleView = (sample, index, outcome) => {
    const fate = outcome?.dropped.includes(index) ? "dropped" : outcome?.kept.includes(index) ? "kept" : "unused";
    const facts = ["#" + (index + 1), whole(sample.tokens) + " tokens", sample.cutOff && "cut off"];
    const scores = Object.entries(sample.scores).map(([name, score]) => name + " " + score);
    const heading = [
      badge(sample),
      element("span", "clipped", sample.answer ?? "(no answer)"),
      element("span", "muted", facts.filter(Boolean).join(" · ")),
      element("span", "tag", fate),
    ];
    return folded("sample " + fate, heading, () =>
      element("div", "",
        element("p", "muted small", scores.join(" · ")),
        element("pre", "", sample.text ?? "The recording holds no text for this sample.")));
  };

  const roundView = ({ method, round, steps, before, after, ending }) => {
    const answers = [before, after].map((answer) => answer ?? "(no answer)");
    const heading = [
      element("span", "badge muted", method + ", round " + round + ":"),
      element("span", "clipped", before === after ? answers[0] + " (unchanged)" : answers.join(" → ")),
      element("span", "muted", whole(steps.reduce((sum, { tokens }) => sum + tokens, 0)) + " tokens"),
      element("span", "tag", ending),
    ];
    const stepView = ({ name, text }) => [element("p", "muted small", name), element("pre", "", text || "(nothing)")];
    return folded("round", heading, () => element("div", "", ...steps.flatMap(stepView)));
  };

  const tallyView = (tally) => {
    const most = tally.reduce((max, { count }) => Math.max(max, count), 1);
    return element("div", "tally", ...tally.flatMap(({ answer, count }) => {
      const bar = element("span", "bar");
      bar.style.width = (100 * count) / most + "%";
      return [element("span", "", answer), element("b", "", String(count)), bar];
    }));
  };

  const questionBody = (question, outcome) => {
    const facts = fact("Gold answer", question.answer);
    if (outcome && hasFailed(outcome)) facts.push(...fact("Failed", outcome.failure));
    else if (outcome) {
      const cost = element("span", "muted", " in " + whole(outcome.tokens) + " tokens");
      facts.push(...fact(outcome.strategy, outcome.answer ?? "(no answer)", cost));
      if (outcome.tally.length > 0) facts.push(...fact("Tally", tallyView(outcome.tally)));
      if (outcome.rounds?.length) facts.push(...fact("Rounds", ...outcome.rounds.map(roundView)));
      if (outcome.text) facts.push(...fact("Reply", element("pre", "", outcome.text)));
    }
    const others = question.outcomes.map((each) => element("span", "chip", each.strategy + " ", badge(each)));
    if (others.length > 1) facts.push(...fact("All strategies", ...others));
    const samples = element("div", "samples");
    question.samples.forEach((sample, index) => samples.append(sampleView(sample, index, outcome)));
    return element("div", "", element("p", "prompt", question.question), element("dl", "", ...facts), samples);
  };

  const questionView = (question) => {
    const outcome = outcomeOf(question);
    const place = panel.length > 2 && !panel.value ? panelOf(question) + " · " : "";
    const heading = [
      badge(outcome),
      element("span", "clipped", question.question.slice(0, 300) || "Question " + question.id),
      element("span", "muted place", place + question.id),
    ];
    return folded("question", heading, () => questionBody(question, outcome));
  };

  const stepsOf = ({ rounds = [] }) => rounds.flatMap((round) => round.steps);
  const mentions = (question, words) =>
    [question, ...question.samples, ...question.outcomes, ...question.outcomes.flatMap(stepsOf)].some((part) =>
      [part.id, part.question, part.answer, part.text, part.failure].some((text) => text?.toLowerCase().includes(words)));

  let matches = [];
  const showMore = () => {
    list.append(...matches.slice(list.childElementCount, list.childElementCount + PAGE_SIZE).map(questionView));
    more.hidden = list.childElementCount >= matches.length;
  };

  const refresh = () => {
    const words = search.value.trim().toLowerCase();
    matches = questions.filter((question) => {
      const outcome = outcomeOf(question);
      const passes = outcome ? FILTERS[filter.value](outcome, question) : filter.selectedIndex === 0;
      return passes && (!panel.value || panelOf(question) === panel.value) && (!words || mentions(question, words));
    });
    count.textContent = whole(matches.length) + " of " + whole(questions.length) + " match";
    list.replaceChildren();
    showMore();
  };

  const offer = (select, values) => {
    for (const value of new Set(values)) select.add(new Option(value, value));
  };
  panel.add(new Option("All", ""));
  offer(panel, questions.map(panelOf));
  offer(strategy, questions.flatMap((question) => question.outcomes.map((outcome) => outcome.strategy)));
  const hasDrafts = questions.some(draftOf);
  offer(filter, Object.keys(FILTERS).filter((name) => hasDrafts || !name.endsWith("draft")));
  // The strategy that used the most samples has the most to show.
  const used = (outcome) => outcome.kept.length + outcome.dropped.length * 1.01;
  strategy.value = [...questions[0].outcomes].sort((a, b) => used(b) - used(a))[0]?.strategy ?? strategy.value;

  for (const control of [search, panel, strategy, filter]) control.addEventListener("input", refresh);
  more.addEventListener("click", showMore);
  refresh();
}
`;
