/** Part of the page's script: `whyMissed` gives the sentences that explain a miss. It needs `READING_SCRIPT`. */
export const MISS_SCRIPT = `
  const were = (count) => (count === 1 ? " was " : " were ");

  /** A stage's signals against the least with which it may answer. */
  const testsOf = ({ accept = {}, sureness }) =>
    Object.entries(accept).map(([name, least]) => {
      if (sureness[name] === undefined) return "no " + name + " to go by";
      const [had, needed] = apart(sureness[name], least);
      return name + " " + had + (sureness[name] >= least ? " met " : " was under ") + needed;
    });

  const aboutStages = (question, { stage, stages = [] }) =>
    stages.flatMap((one, index) => {
      const tests = testsOf(one).join(", ");
      const name = "Stage " + (index + 1) + " (" + one.model + ")";
      if (index + 1 === stage) return name + " answered" + (tests && ": " + tests) + ".";
      const wasRight = one.answer !== null && isRight(withMark(question, one));
      return wasRight ? name + " was " + WORDS.right + ", but handed on" + (tests && ": " + tests) + "." : [];
    });

  const aboutRounds = (question, { rounds = [] }) => {
    const spoiler = rounds.findLast(({ before, after }) => before !== after && markOf(question, before) >= 1);
    if (spoiler) {
      const change = quoted(spoiler.before) + ", which was " + WORDS.right + ", to " + quoted(spoiler.after);
      return "Round " + spoiler.round + " of " + spoiler.method + " changed " + change + ".";
    }
    return rounds.length > 0 && "The draft was " + WORDS.wrong + ", and " + counted(rounds.length, "round") + " did not mend it.";
  };

  const aboutVote = (question, outcome) => {
    const tally = outcome.tally.map((entry) => withMark(question, entry));
    const chosen = tally.find(({ answer }) => answer === outcome.answer);
    const rival = tally.find((entry) => entry !== chosen && isRight(entry));
    if (outcome.fields) return Object.keys(outcome.fields).length > 0 && "The samples differed, and each field was voted on by itself.";
    if (!chosen) return false;
    if (!rival) {
      const votes = sum(tally.map(({ count }) => count));
      const isKnown = tally.every(({ score }) => score !== undefined) && (outcome.blanks !== undefined || tally.length < 12);
      return votes > 1 && isKnown && "None of the " + counted(votes, "vote") + " was " + WORDS.right + ".";
    }
    const [won, lost] = [quoted(chosen.answer), quoted(rival.answer) + ", which is " + WORDS.right + ","];
    const votes = won + " had " + counted(chosen.count, "vote") + " and " + lost + " had " + whole(rival.count) + ".";
    const strategy = outcome.stages?.[outcome.stage - 1]?.strategy ?? outcome.strategy;
    if (/^best-of|pick=best/.test(strategy) || chosen !== tally[0]) return votes + " This strategy takes one sample, whatever the votes.";
    // An earlier release stored no weights, so equal counts need not have been a tie.
    if (outcome.blanks === undefined) return votes;
    if (weightOf(chosen) === weightOf(rival)) return votes + " That is a tie, which goes to the sample that was drawn or ranked first.";
    if (chosen.weight === undefined) return votes;
    const weights = apart(chosen.weight, rival.weight).join(" against ");
    return votes + (chosen.count > rival.count ? " They weighed " : " The weights decided it: ") + weights + ".";
  };

  const aboutVerifier = (samples) => {
    const ranked = samples
      .filter(({ fate, own, scores, answer }) => fate === "kept" && answer !== null && (own ?? scores).verifier !== undefined)
      .sort((a, b) => b.scores.verifier - a.scores.verifier);
    const [top, right] = [ranked[0], ranked.find(isRight)];
    if (!right || right === top) return false;
    const [high, low] = apart(top.scores.verifier, right.scores.verifier);
    return "The verifier gave " + high + " to sample " + top.number + ", and at most " + low + " to one that was " + WORDS.right + " (sample " + right.number + ").";
  };

  const aboutCuts = (outcome, samples) => {
    const cuts = outcome.seen?.filter(({ cut }) => cut) ?? [];
    if (cuts.length === 0) return false;
    const isOnly = outcome.kept.length + outcome.dropped.length === 1;
    const what = "The budget cut " + (isOnly ? "the sample" : counted(cuts.length, "sample")) + " after " + counted(cuts[0].cut.at, "token") + ".";
    const uncut = samples.filter(({ cut }) => cut);
    if (uncut.length === 0) return what;
    if (!isOnly) return what + " Left to finish, " + uncut.filter(isRight).length + " of them ended " + WORDS.right + ".";
    const [{ tokens, score }] = uncut;
    return what + " Left to finish, it took " + whole(tokens) + " and ended " + (score >= 1 ? WORDS.right : WORDS.wrong + " too") + ".";
  };

  const STOPS = {
    confident: "It stopped early, as it was sure enough.",
    "token-limit": "The cap on tokens stopped it.",
    "cost-limit": "The cap on cost stopped it.",
    "time-limit": "The cap on time stopped it.",
  };

  const aboutSamples = ({ model }, outcome, samples) => {
    const those = (fate) => samples.filter((sample) => sample.fate === fate);
    const share = (some, what) => {
      const right = some.filter(isRight).length;
      if (right === 1 && some.length === 1) return "The one sample that it " + what + " was " + WORDS.right + ".";
      return right > 0 && whole(right) + " of the " + counted(some.length, "sample") + " that it " + what + were(right) + WORDS.right + ".";
    };
    const cutOff = those("kept").filter(({ cutOff, cut }) => cutOff && !cut).length;
    // A strategy that ran live drew none of the pool.
    const isReplayed = outcome.text === undefined;
    return [
      cutOff > 0 && whole(cutOff) + " of its samples met the limit on tokens.",
      share(those("dropped"), "dropped"),
      isReplayed && share(those("unused"), "did not draw" + (outcome.stages ? " from " + model : "")),
      samples.length > 1 && !samples.some(isRight) && "None of the pool's " + counted(samples.length, "sample") + " is " + WORDS.right + ", so check " + WORDS.gold + " too.",
    ];
  };

  const whyMissed = (question, outcome, samples) => {
    if (outcome.oracle) return ["This row is scored on all of its samples, and not on their vote."];
    const sentences = [
      outcome.answer === null && "It gave no answer.",
      goldOf(question) === null && "The reference gave no answer.",
      outcome.score > 0 && "Its answer scored " + rounded(outcome.score) + " of 1.",
      aboutStages(question, outcome),
      aboutRounds(question, outcome),
      aboutCuts(outcome, samples),
      aboutVote(question, outcome),
      /^(best-of|weighted)/.test(outcome.strategy) && aboutVerifier(samples),
      STOPS[outcome.stopReason],
      aboutSamples(question, outcome, samples),
    ].flat().filter(Boolean);
    return sentences.length > 0 ? sentences : ["Its answer is not " + WORDS.gold + "."];
  };
`;
