/** Part of the page's script: `questionView` builds one entry of the list. It needs `MISS_SCRIPT`. */
export const VIEW_SCRIPT = `
  const MAX_HEADING = 140;
  const UNFOLDED_ANSWERS = 8;

  const element = (tag, className, ...children) => {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children.filter(Boolean));
    return node;
  };

  const badge = (result) => {
    if (!result) return element("span", "badge muted", "not run");
    if (hasFailed(result)) return element("span", "badge muted", "⚠ failed");
    if (result.score === undefined) return element("span", "badge muted", "not scored");
    if (isRight(result)) return element("span", "badge good", "✓ " + WORDS.right);
    return element("span", "badge bad", result.score > 0 ? "score " + result.score.toFixed(2) : "✗ " + WORDS.wrong);
  };

  const fact = (name, ...value) => [element("dt", "", name), element("dd", "", ...value)];
  const aside = (text) => element("span", "muted", text);
  const remark = (text) => element("p", "muted small", text);

  /** Short facts, each kept on one line. */
  const phrases = (className, texts) =>
    element("span", "muted phrases " + className, ...texts.filter(Boolean).map((text) => element("span", "", text)));

  // Bodies are built on opening, since a question can have thousands of samples.
  const folded = (className, heading, body, isOpen = false) => {
    const details = element("details", className, element("summary", "", ...heading));
    const fill = () => details.childElementCount === 1 && details.append(body());
    details.addEventListener("toggle", fill);
    if (isOpen) fill();
    details.open = isOpen;
    return details;
  };

  const scoresOf = (scores = {}) => Object.entries(scores).map(([name, score]) => name + " " + score);

  const sampleView = (sample) => {
    const { number, fate, tokens, cut, stoppedAt } = sample;
    const end = cut ? "cut at " + whole(cut.at) + " of " : stoppedAt !== undefined ? "stopped at " + whole(stoppedAt) + " of " : "";
    const heading = [
      badge(cut ?? sample),
      element("span", "gist", brief((cut ?? sample).answer)),
      phrases("", ["#" + number, end + counted(tokens, "token"), !cut && sample.cutOff && "cut off", ...scoresOf(sample.own)]),
      element("span", "tag", fate),
    ];
    const cutView = () => [
      ...(cut.before ? [remark("The budget cut it here:"), element("pre", "cut", "…" + cut.before)] : []),
      element("p", "uncut", "Left to finish, it answered " + quoted(sample.answer) + " ", badge(sample)),
    ];
    return folded("sample " + fate, heading, () =>
      element("div", "",
        ...(cut ? cutView() : []),
        sample.answer?.length > MAX_ANSWER && element("p", "prompt", sample.answer),
        element("p", "small", phrases("", scoresOf(sample.scores))),
        element("pre", "", sample.text ?? "The recording holds no text for this sample.")));
  };

  const roundView = ({ method, round, steps, before, after, ending }) => {
    const heading = [
      element("span", "muted", method + ", round " + round + ":"),
      element("span", "gist", before === after ? brief(before) + " (unchanged)" : brief(before) + " → " + brief(after)),
      phrases("", [counted(sum(steps.map(({ tokens }) => tokens)), "token")]),
      element("span", "tag", ending),
    ];
    const stepView = ({ name, text }) => [remark(name), element("pre", "", text || "(nothing)")];
    return folded("round", heading, () => element("div", "", ...steps.flatMap(stepView)));
  };

  /** Each row has an \`answer\`, a \`size\` for its bar, a \`figure\`, and perhaps a \`detail\` and a \`score\`. */
  const barsView = (className, rows) => {
    const most = rows.reduce((max, { size }) => Math.max(max, size), Number.MIN_VALUE);
    const cellsOf = ({ answer, size, figure, detail, score }) => {
      const bar = element("span", score >= 1 ? "bar right" : "bar");
      bar.style.width = (100 * size) / most + "%";
      const name = element("span", "", answer ?? "(no answer)", score >= 1 && element("span", "good", " ✓"));
      return [name, element("span", "figure", element("b", "", figure), detail && aside(" " + detail)), bar];
    };
    const grid = (some) => element("div", className, ...some.flatMap(cellsOf));
    const isFolded = (row, index) => index >= UNFOLDED_ANSWERS && !(row.score >= 1) && !row.isChosen && row.answer !== null;
    const rest = rows.filter(isFolded);
    const more = rest.length > 0 && folded("rest", [aside(counted(rest.length, "more answer"))], () => grid(rest));
    return element("div", "", grid(rows.filter((row, index) => !isFolded(row, index))), more);
  };

  const tallyView = (tally, { answer, blanks = 0 } = {}) => {
    const rows = tally.map((entry) => ({
      ...entry,
      size: weightOf(entry),
      figure: whole(entry.count),
      detail: entry.weight !== undefined && "weighing " + rounded(entry.weight),
      isChosen: entry.answer === answer,
    }));
    return barsView("tally", blanks > 0 ? [...rows, { answer: null, size: 0, figure: whole(blanks) }] : rows);
  };

  const distributionView = (question, distribution) => {
    const rows = Object.entries(distribution).map(([answer, size]) => withMark(question, { answer, size, figure: percent(size) }));
    return barsView("chances", rows.sort((a, b) => b.size - a.size));
  };

  const STAGE_ENDINGS = { unsure: "handed on", failed: "failed", limited: "met a cap", answered: "answered" };

  const stageView = (question, outcome, stage, index) =>
    element("div", "stage",
      element("span", "", index + 1 + ". " + stage.strategy + " on " + stage.model + ":"),
      element("span", "", brief(stage.answer)),
      stage.answer !== null && badge(withMark(question, stage)),
      phrases("", testsOf(stage)),
      element("span", "tag", index + 1 === outcome.stage ? "answered" : STAGE_ENDINGS[stage.ending]));

  const shufflesOf = ({ score, mean }) => {
    if (mean === undefined || Math.abs(mean - score) < 1e-9) return false;
    return "This is the recorded order of the samples. Over the " + counted(run.shuffles, "shuffle") + " in the table, it scored " + percent(mean) + " on this question.";
  };

  const outcomeFacts = (question, outcome, samples) => {
    if (hasFailed(outcome)) return fact("Failed", outcome.failure);
    const { tally, fields = {}, stages, rounds, distribution, text } = outcome;
    const confidence = confidenceOf(question, outcome);
    const shuffles = shufflesOf(outcome);
    const isBare = outcome.blanks === undefined && sum(tally.map(({ count }) => count)) > 1;
    const lacks = isBare && remark("An earlier release stored this without weights, confidence or cuts, and with at most 12 answers.");
    const reasons = () => whyMissed(question, outcome, samples).map((sentence) => element("li", "", sentence));
    return [
      fact(outcome.strategy, outcome.answer ?? "(no answer)", " ", phrases("", ["in " + counted(outcome.tokens, "token")])),
      isMiss(outcome) && fact("Why", element("ul", "why", ...reasons())),
      confidence && fact("Confidence", percent(confidence.value), aside(", " + confidence.kind)),
      shuffles && fact("Shuffles", shuffles),
      stages && fact("Stages", ...stages.map((stage, index) => stageView(question, outcome, stage, index))),
      distribution && fact("Probabilities", distributionView(question, distribution)),
      tally.length > 0 && fact("Tally", tallyView(tally.map((entry) => withMark(question, entry)), outcome), lacks),
      ...Object.entries(fields).map(([path, votes]) => fact("Field " + path, tallyView(votes))),
      rounds?.length > 0 && fact("Rounds", ...rounds.map(roundView)),
      text && fact("Reply", element("pre", "", text)),
    ].filter(Boolean).flat();
  };

  const questionBody = (question, outcome) => {
    const samples = samplesOf(question, outcome);
    const others = question.outcomes.map((each) => element("span", "chip", each.strategy + " ", badge(each)));
    const facts = [
      question.answer !== "" && fact("Gold answer", question.answer),
      question.reference !== undefined && fact("Reference's answer", question.reference ?? "(no answer)"),
      outcome && outcomeFacts(question, outcome, samples),
      others.length > 1 && fact("All strategies", ...others),
      question.poolFault && fact("Samples", "Not shown. " + question.poolFault),
    ].filter(Boolean).flat();
    const list = element("div", "samples");
    const unused = samples.filter(({ fate }) => fate === "unused");
    const append = (parent, some) => {
      for (const sample of some) parent.append(sampleView(sample));
      return parent;
    };
    append(list, samples.filter(({ fate }) => fate !== "unused"));
    const heading = [aside(counted(unused.length, "unused sample") + " in the pool")];
    if (unused.length > 0) list.append(folded("rest", heading, () => append(element("div", ""), unused)));
    const isInHeading = question.question.length <= MAX_HEADING && !question.question.includes("\\n");
    const prompt = !isInHeading && element("p", "prompt", question.question);
    return element("div", "", prompt, element("dl", "", ...facts), list);
  };

  const questionView = (question, outcome, places, isOpen) => {
    const confidence = outcome && confidenceOf(question, outcome);
    const heading = [
      badge(outcome),
      element("span", "gist", opening(question.question, MAX_HEADING) || "Question " + question.id),
      phrases("place", [confidence && percent(confidence.value) + " confident", ...places, question.question && "id " + question.id]),
    ];
    return folded("question", heading, () => questionBody(question, outcome), isOpen);
  };
`;
