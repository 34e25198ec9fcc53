import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { evaluated, figures, poolLines, seededModel, sums } from "../../test/support/evaluations.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { runReplay } from "./run-replay.js";
import { readReport } from "./store/stored-report.js";

/** Knows the sums. Its id is its source, so `other` is another verifier. */
function verifiers() {
  const asked = [];
  const knowing = ({ question, steps }) => {
    asked.push(steps);
    const right = `is: ${Number(/\d+/.exec(question)[0]) + 100}`;
    return steps.map((step) => (step.endsWith(right) ? 0.9 : 0.1));
  };
  const other = (solution) => knowing(solution).map((score) => 1 - score);
  return { asked, knowing, other };
}

const replay = (sources, options) => runReplay(sources, { shuffles: 4, ...options }, async () => {});

test("best-of and weighted choose from the vote's own samples, and the verifier has an AUC", async () => {
  const out = await temporaryFolder();
  const model = seededModel();
  const strategies = ["cons@4", "best-of@1..4", "weighted@4", "pass@4"];
  const summary = await evaluated(sums(8), { models: [model], strategies, verifier: verifiers().knowing }, out);
  const [cons, one, , best, weighted, pass] = summary.rows;
  expect([best.accuracy, weighted.accuracy, one.change.value]).toEqual([pass.accuracy, pass.accuracy, 0]);
  expect([best.tokens, weighted.tokens, model.spent() / 8]).toEqual([cons.tokens, cons.tokens, cons.tokens]);
  expect(summary.panels[0].signals.at(-1)).toMatchObject({ signal: "verifier", auc: { value: 1, high: 1 } });
  expect(figures(await replay([out], { strategies }))).toEqual(figures(summary));
  expect((await readReport([out])).settings).toContainEqual(["Verifier", "knowing"]);
});

test("a replayed choice equals the live one", async () => {
  const options = { strategies: ["best-of@3", "weighted@5:agg=min", "weighted@4:agg=model"], shuffles: 1 };
  const run = async (more) =>
    figures(await evaluated(sums(10), { ...options, verifier: verifiers().other, ...more }, await temporaryFolder()));
  expect(await run({})).toEqual(await run({ maxTotalTokens: 1e6 }));
});

test("a stored pool is scored, and scored by another verifier, without a token being generated", async () => {
  const [out, fresh] = [await temporaryFolder(), await temporaryFolder()];
  const model = seededModel();
  const { asked, knowing, other } = verifiers();
  // Some samples meet this limit, and are forced to answer.
  const run = (verifier, folder = out) =>
    evaluated(sums(6), { models: [model], maxTokens: 32, strategies: ["best-of@4"], verifier }, folder);
  await evaluated(sums(6), { models: [model], maxTokens: 32 }, out);
  const spent = model.spent();
  const [good, bad] = [await run(knowing), await run(other)];
  expect(good.rows[0].accuracy).toBeGreaterThan(bad.rows[0].accuracy);
  const rescored = asked.splice(0);
  expect(figures(await run(knowing))).toEqual(figures(good));
  expect([model.spent(), asked]).toEqual([spent, []]);
  expect(figures(await run(knowing, fresh))).toEqual(figures(good));
  expect(asked.map(String).sort()).toEqual(rescored.slice(0, asked.length).map(String).sort());

  const latest = await replay([out], { strategies: ["best-of@4"] });
  expect([figures(latest), latest.warnings.join()]).toEqual([figures(bad), expect.stringContaining("latest, other")]);
  expect(figures(await replay([out], { strategies: ["best-of@4"], verifier: "knowing" }))).toEqual(figures(good));
  await expect(replay([out], { verifier: "absent", strategies: ["cons@2"] })).rejects.toThrow(/no scores by "absent"/);
});

test("a search is stored by question, size and verifier, so that more of any only adds work", async () => {
  const out = await temporaryFolder();
  const model = seededModel();
  const { knowing, other } = verifiers();
  const spentOn = async (options) => {
    const before = model.spent();
    const { rows } = await evaluated(sums(6), { models: [model], verifier: knowing, ...options }, out);
    return { spent: model.spent() - before, all: rows.map((row) => Math.round(row.tokens * row.questions)) };
  };
  const first = await spentOn({ limit: 2, strategies: ["particle@2"] });
  const more = await spentOn({ limit: 4, strategies: ["particle@2,4"] });
  expect(first.spent + more.spent).toBe(more.all[0] + more.all[1]);
  expect((await spentOn({ limit: 4, strategies: ["particle@4"] })).spent).toBe(0);
  expect((await spentOn({ limit: 2, strategies: ["particle@2"], verifier: other })).spent).toBe(first.spent);
});

test("a sweep skips the sizes that dvts cannot take, with a note", async () => {
  const options = { strategies: ["dvts@2,4,6"], verifier: verifiers().knowing };
  const { rows, warnings } = await evaluated(sums(1), options, await temporaryFolder());
  expect(rows.map(({ n }) => n)).toEqual([2, 4]);
  expect(warnings[0]).toMatch(/dvts@6 was skipped.*must divide/);
});

test("a search without a verifier is refused before the folder is made", async () => {
  await expect(evaluated(sums(1), { strategies: ["dvts@4"] }, "/absent/folder")).rejects.toThrow(
    /dvts@4 needs a verifier/,
  );
});

test("a failing verifier fails its strategies alone, keeps the samples, and is asked again", async () => {
  const out = await temporaryFolder();
  const model = seededModel();
  let isDown = true;
  const flaky = ({ question, steps }) => steps.map(() => (isDown && question.includes("is 1 ") ? Number.NaN : 0.5));
  const run = (strategies) => evaluated(sums(3), { models: [model], strategies, verifier: flaky }, out);
  const down = await run(["cons@4", "weighted@4", "particle@2"]);
  expect(down.rows.map(({ questions, failed }) => `${questions} ${failed}`)).toEqual(["3 0", "2 1", "2 1"]);
  expect(down.warnings.join()).toContain('The verifier "flaky" gave "NaN"');
  isDown = false;
  const spent = model.spent();
  expect((await run(["weighted@4"])).rows).toMatchObject([{ questions: 3, failed: 0 }]);
  expect([model.spent(), poolLines(out).flatMap(({ samples }) => samples).length]).toEqual([spent, 12]);
});

describe("replaying scores that were recorded elsewhere", () => {
  async function accuracies(row, strategies) {
    const path = join(await temporaryFolder(), "pool.jsonl");
    writeFileSync(path, JSON.stringify(row));
    const { rows } = await replay([path], { strategies, shuffles: 1 });
    return rows.map(({ accuracy, tokensEstimated }) => `${tokensEstimated ? "~" : ""}${accuracy}`).join(" ");
  }
  const stepScored = {
    ...{ problem: "?", answer: "2", completions: ["\\boxed{1}", "\\boxed{2}"] },
    scores: [
      [0.2, 0.9],
      [0.7, 0.6],
    ],
  };

  test("search-and-learn's step scores take every aggregation but model", async () => {
    const specs = ["last", "min", "product", "mean"].map((agg) => `best-of@2:agg=${agg}`);
    expect(await accuracies(stepScored, specs)).toBe("~0 ~1 ~1 ~1");
    await expect(accuracies(stepScored, ["best-of@2:agg=model"])).rejects.toThrow(/none with these options/);
  });

  test("Qwen's raw rewards are logits", async () => {
    const row = { question: "?", gt: "2", response: ["", "", ""], pred: [1, 1, 2], pred_score: [[-2], [-2], [-0.5]] };
    expect(await accuracies(row, ["cons@3", "best-of@3", "weighted@3"])).toBe("~0 ~1 ~1");
  });

  test("a script's scores.verifier is of the whole reply, and a pool without any is refused", async () => {
    const samples = [1, 2].map((answer) => ({ answer, tokens: 5, scores: { verifier: answer / 2 } }));
    expect(await accuracies({ answer: 2, samples }, ["best-of@2:agg=model"])).toBe("1");
    const bare = { answer: 2, samples: [{ answer: 2, tokens: 5 }] };
    await expect(accuracies(bare, ["best-of@1"])).rejects.toThrow(/needs a verifier's scores.*eval with --verifier/);
  });

  test.each([[[[0.5]]], [[[0.5], [1.5]]], [[[0.5], [null]]]])("the scores %j are refused", async (scores) => {
    await expect(accuracies({ ...stepScored, scores }, ["cons@2"])).rejects.toThrow(/line 1: scores/);
  });
});
