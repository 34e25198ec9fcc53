/** Part of the page's script: how it reads an outcome, and writes its numbers. It needs `run`. */
export const READING_SCRIPT = `
  const WORDS = run.byAgreement
    ? { right: "like the reference", wrong: "unlike the reference", gold: "the reference's answer" }
    : { right: "right", wrong: "wrong", gold: "the gold answer" };
  const MAX_ANSWER = 60;

  const whole = (number) => Math.round(number).toLocaleString("en-US");
  const counted = (count, noun) => whole(count) + " " + noun + (count === 1 ? "" : "s");
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const rounded = (number, digits = 3) => String(Number(number.toPrecision(digits)));
  // Only certainty reads as 100%.
  const percent = (share) => (share < 1 ? Math.min(99.9, Number((100 * share).toFixed(1))) : 100) + "%";

  /** Two numbers, with as many digits as it takes to tell them apart. */
  const apart = (one, other) => {
    let digits = 3;
    while (digits < 17 && one !== other && rounded(one, digits) === rounded(other, digits)) digits++;
    return [rounded(one, digits), rounded(other, digits)];
  };

  /** It ends between words, and never inside a number. */
  const opening = (text, length) => {
    if (text.length <= length) return text;
    const start = text.slice(0, length + 1);
    return (start.replace(/\\s+\\S*$/, "").replace(/(?<=\\S{20})[\\d.,\\uD800-\\uDBFF]+$/, "") || start) + " …";
  };
  const brief = (answer) => (answer === null ? "(no answer)" : opening(answer, MAX_ANSWER));
  const quoted = (answer) => "“" + brief(answer) + "”";

  const hasFailed = (outcome) => outcome.failure !== undefined;
  const isRight = (marked) => marked.score >= 1;
  const isMiss = (outcome) => !hasFailed(outcome) && !isRight(outcome);
  const goldOf = (question) => (run.byAgreement ? (question.reference ?? null) : question.answer);
  const weightOf = (entry) => entry.weight ?? entry.count;
  const draftOf = (question) => question.outcomes.find((outcome) => outcome.strategy === "draft" && !hasFailed(outcome));

  /** Undefined for an answer that was never graded. */
  const markOf = (question, answer) => {
    if (answer === null) return Number(goldOf(question) === null);
    const chosen = question.outcomes.filter((outcome) => !outcome.oracle);
    const marked = [...question.samples, ...chosen, ...question.outcomes.flatMap((outcome) => outcome.tally)];
    const found = marked.find((one) => one.answer === answer && one.score !== undefined);
    return found?.score ?? (answer === goldOf(question) ? 1 : undefined);
  };
  const withMark = (question, entry) => ({ ...entry, score: entry.score ?? markOf(question, entry.answer) });

  /** Each sample, with what this strategy did with it. A cut sample's \`score\` is still that of the whole sample. */
  const samplesOf = (question, outcome) => {
    const seen = new Map(outcome?.seen?.map((one) => [one.index, one]));
    const [kept, dropped] = [new Set(outcome?.kept), new Set(outcome?.dropped)];
    return question.samples.map((sample, index) => {
      const { scores, cut, stoppedAt } = seen.get(index) ?? {};
      const fate = dropped.has(index) ? "dropped" : kept.has(index) ? "kept" : "unused";
      const marked = cut && withMark(question, cut);
      return { ...sample, number: index + 1, fate, stoppedAt, cut: marked, own: scores, scores: { ...sample.scores, ...scores } };
    });
  };

  const CONFIDENCE_KINDS = {
    share: "the answer's share of the vote",
    estimated: "an untuned estimate of its chance",
    calibrated: "its chance, by a tuned policy",
  };

  /** One sample has no vote to share, but its model may have given the answer a probability. */
  const confidenceOf = (question, outcome) => {
    if (outcome.oracle || outcome.answer === null) return undefined;
    if (outcome.confidence !== undefined) return { value: outcome.confidence, kind: CONFIDENCE_KINDS[outcome.confidenceKind] };
    const signals = outcome.stages?.[outcome.stage - 1]?.sureness ?? outcome.sureness;
    const only = outcome.kept.length === 1 && !outcome.seen?.some(({ cut }) => cut) && question.samples[outcome.kept[0]];
    const value = signals?.probability ?? Math.exp(only?.scores?.answerLogprob);
    return value >= 0 ? { value, kind: "the model's probability for the answer" } : undefined;
  };
`;
