import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { branchingModel } from "../../../test/support/branching.js";
import { QUESTION } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";
import { solve } from "../../index.js";

const TREES = ["particle@4", "beam@4:width=2", "dvts@4:width=2"];
const ALL = ["best-of@4", "weighted@4", ...TREES];

/** Each step begins with its own score, and a step that does not scores 0.5. */
const readScores = ({ steps }) => steps.map((step) => Number(/^[\d.]+/.exec(step)?.[0] ?? 0.5));
const ending = (score, answer) => `${score} The answer is: ${answer}`;

/** Request i is given `replies[i]`. */
const inTurn = (...replies) => branchingModel(({ call }) => (call < replies.length ? replies[call] : "Unplanned."));

/** Steps of random scores, each of which may be the last. */
const wandering = () =>
  branchingModel(({ steps, draw }) => {
    const score = ((draw * 1000) % 1).toFixed(3);
    const last = ending(score, Math.floor(draw * 100) % 3);
    return draw < steps.length / 5 ? last : `${score} so\n\n${last}`;
  });

async function search(strategy, model, options = {}) {
  const asked = [];
  const verifier = (solution) => {
    asked.push(solution.steps.join("|"));
    return readScores(solution);
  };
  return { ...(await solve(QUESTION, { model, strategy, verifier, seed: 1, ...options })), asked };
}

test.each([
  ["best-of@6", "5"],
  ["cons@6", "7"],
  ["weighted@6", "12"],
])("%s chooses %s from the same samples", async (strategy, answer) => {
  const scores = [0.8, 0.3, 0.7, 0.4, 0.2, 0.95];
  const model = inTurn(...[12, 7, 12, 7, 7, 5].map((one, index) => ending(scores[index], one)));
  expect((await search(strategy, model)).answer).toBe(answer);
});

test.each([
  ["last", "1", "0.2 a|0.9 The answer is: 1"],
  ["min", "2", "0.2 a|0.9 The answer is: 1"],
  ["model", "2", "0.2 a\n\n0.9 The answer is: 1"],
])("a vote follows agg=%s", async (agg, answer, seen) => {
  const model = inTurn(`0.2 a\n\n${ending(0.9, 1)}`, `0.6 b\n\n${ending(0.5, 2)}`);
  expect(await search(`weighted@2:agg=${agg}`, model)).toMatchObject({ answer, asked: [seen, expect.anything()] });
});

test.each(["best-of@2", "weighted@2", "particle@2"])("under %s a reply with no answer cannot win", async (spec) => {
  expect((await search(spec, inTurn("Who knows?", ending(0.1, 3)))).answer).toBe("3");
});

describe("a particle filter", () => {
  test("gives a good prefix the places of the bad ones, and goes on from it without reading it again", async () => {
    const model = inTurn("0 a\n\n", "1 b\n\n", "0 c\n\n", ...[4, 5, 6].map((one) => ending(one / 10, one)));
    const { answer, candidates, usage } = await search("particle@3", model);
    expect(model.requests.slice(3).map(({ text }) => text)).toEqual(Array(3).fill("1 b\n\n"));
    expect([answer, candidates.filter(({ status }) => status === "dropped").length]).toEqual(["6", 2]);
    expect(usage.promptTokens).toBe((await search("single", inTurn(ending(1, 1)))).usage.promptTokens);
  });

  test("spends nothing on a finished particle, however often it is copied", async () => {
    const model = inTurn(ending(0.75, 1), "0.5 a\n\n", "0 b\n\n", "0 c\n\n", ending(0.6, 2));
    const { asked, tally } = await search("particle@4:pick=vote", model);
    expect([model.requests.length, asked.length]).toEqual([5, 5]);
    expect(tally).toMatchObject([{ count: 1 }, { count: 1 }]);
  });

  test("keeps a finished answer that resampling has dropped", async () => {
    const model = inTurn(ending(0.4, 1), "1 a\n\n", ending(0.1, 2), ending(0.2, 2));
    expect(await search("particle@2", model)).toMatchObject({ answer: "1", candidates: { length: 3 } });
  });

  test("counts a reply once when its copies all end without another word", async () => {
    const model = inTurn(`${ending(1, 1)}\n\n`, "0 a\n\n", "", "");
    expect(await search("particle@2", model)).toMatchObject({ tally: [{ count: 1 }], asked: { length: 2 } });
  });

  test("with incremental weights, leaves an even population as it is", async () => {
    const second = async (weights) => {
      const model = inTurn("0.8 a\n\n", "0.6 b\n\n", "0.5 c\n\n", "0.4 d\n\n");
      await search(`particle@4:weights=${weights}`, model);
      return new Set(model.requests.slice(4, 8).map(({ text }) => text)).size;
    };
    expect([await second("incremental"), await second("latest")]).toEqual([4, 3]);
  });
});

test("a beam ends n replies and no more, and dvts offers no unfinished sibling", async () => {
  const beam = await search("beam@8", wandering());
  expect(beam.candidates.filter(({ status }) => status === "finished")).toHaveLength(8);
  const dvts = await search("dvts@2", inTurn("0.5 The answer is: 1\n\nor", ending(0.9, 2)));
  expect(dvts.candidates).toMatchObject([{ status: "dropped", answer: null }, { answer: "2" }]);
});

describe.each(TREES)("%s", (spec) => {
  const withOption = (option) => `${spec}${spec.includes(":") ? "," : ":"}${option}`;

  test("takes at most `steps` rounds, all at its temperature, and runs the last to the end", async () => {
    const model = branchingModel(() => `0.5 a\n\n0.5 b\n\n${ending(0.5, 1)}`);
    const { answer } = await search(withOption("steps=3,temperature=0.3"), model);
    expect([answer, model.requests.length]).toEqual(["1", 12]);
    expect(new Set(model.requests.map(({ sampling }) => sampling.temperature))).toEqual(new Set([0.3]));
  });

  test("says so when replies have lines but no step delimiter, and can go by lines", async () => {
    const model = () => branchingModel(({ call }) => (call < 4 ? `0.5 a\n${ending(0.5, 1)}` : ending(0.5, 2)));
    expect(await search(spec, model())).toMatchObject({ answer: "1", warnings: [expect.stringMatching(/step=line/)] });
    expect(await search(withOption("step=line"), model())).toMatchObject({ answer: "2", warnings: [] });
  });

  test("goes on without a lost step, but fails when an outage leaves no reply", async () => {
    const failing = (isLost) =>
      branchingModel((turn) => (isLost(turn) ? null : turn.steps[3] ? ending(1, 1) : "a\n\n"));
    const { answer, warnings } = await search(
      spec,
      failing(({ call }) => call === 5),
    );
    expect([answer, warnings.join()]).toEqual(["1", expect.stringContaining("A sample was lost")]);
    const outage = failing(({ steps }) => steps.length === 3);
    await expect(search(spec, outage)).rejects.toMatchObject({ code: "upstream-failed" });
  });
});

describe.each(ALL)("%s", (spec) => {
  test.each([" w", "\n\n"])("forces an answer from one endless step of %j, and calls it cut off", async (word) => {
    const { answer, candidates } = await search(
      spec,
      branchingModel(() => word.repeat(99)),
      { maxTokens: 32 },
    );
    expect([answer, ...new Set(candidates.map(({ status }) => status))]).toEqual(["0", "cut-off"]);
  });

  test("gives no answer, and asks the verifier nothing, when every reply is empty", async () => {
    expect(await search(spec, inTurn("", "", "", ""))).toMatchObject({ answer: null, asked: [] });
  });

  test.each([0, 1])("with every score %d, drops no reply and takes the first or the commonest", async (score) => {
    const model = inTurn(...[1, 2, 2, 3].map((answer) => ending(score, answer)));
    const { answer, confidence } = await search(spec, model);
    expect([answer, confidence]).toEqual(/best-of|particle/.test(spec) ? ["1", 0.25] : ["2", 0.5]);
    const flat = await search(spec, wandering(), { verifier: ({ steps }) => steps.map(() => score) });
    expect(flat.answer).toMatch(/^[012]$/);
  });

  test.each([
    [() => Promise.reject(new Error("It is down.")), "failed: It is down."],
    [({ steps }) => [...steps, ""].map(() => 1), "scores for"],
    [({ steps }) => steps.map(() => Number.NaN), 'gave "NaN"'],
    [({ steps }) => steps.map(() => 1.5), 'gave "1.5"'],
  ])("fails by the verifier's name (%#)", async (broken, problem) => {
    const mine = (solution) => broken(solution);
    await expect(search(spec, wandering(), { verifier: mine })).rejects.toMatchObject({
      code: "verifier-failed",
      message: expect.stringMatching(new RegExp(`^The verifier "mine" .*${problem}`)),
    });
  });
});

test("a search repeats under its seed, bills every token, scores a prefix once and loses no answer", async () => {
  const specs = fc.constantFrom(
    ...["particle@N", "particle@N:resample=multinomial,tempering=entropy", "particle@N:weights=incremental,steps=3"],
    ...["beam@N:pick=best", "dvts@N:pick=best", "dvts@N:width=1,pick=best"],
  );
  const caps = fc.option(fc.integer({ min: 64, max: 300 }), { nil: undefined, freq: 2 });
  await holds(
    fc.asyncProperty(specs, fc.constantFrom(1, 2, 4, 8), fc.nat(), caps, async (spec, n, seed, maxTotalTokens) => {
      const run = (model) => search(spec.replace("N", n), model, { seed, maxTotalTokens });
      const model = wandering();
      const { answer, candidates, usage, asked } = await run(model);
      expect(usage.generatedTokens).toBe(model.spent());
      expect(usage.generatedTokens).toBeLessThanOrEqual(maxTotalTokens ?? Number.POSITIVE_INFINITY);
      expect(asked.filter((steps) => /^$|^\||\|\||\|$/.test(steps))).toEqual([]);
      expect((await run(wandering())).candidates).toEqual(candidates);
      expect(answer).not.toBeNull();
      if (maxTotalTokens !== undefined) return;
      expect(new Set(asked).size).toBe(asked.length);
      expect(model.requests.filter(({ text }) => text.includes("answer is"))).toEqual([]);
      const ended = asked.map((steps) => steps.split("|").at(-1)).filter((step) => step.includes("answer is"));
      const top = ended.toSorted().at(-1).split(" ")[0];
      expect(ended).toContain(ending(top, answer));
    }),
    150,
  );
});
