import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { figures, poolLines, evaluated as run, seededModel, sums } from "../../test/support/evaluations.js";
import { bubblewrapForTests } from "../../test/support/sandbox.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { evaluate, ThinkfoldError } from "../index.js";
import { scriptedModel } from "../testing.js";
import { loadData } from "./plan/load-data.js";
import { runEvaluation } from "./run-evaluation.js";
import { runReplay } from "./run-replay.js";
import { readReport } from "./store/stored-report.js";

const contents = (out) =>
  Object.fromEntries(
    readdirSync(out, { recursive: true })
      .filter((name) => /\.jsonl?$/.test(name))
      .map((name) => [name, readFileSync(join(out, name), "utf8")]),
  );

test("rows follow the datasets, the models and the strategies, and a reference model runs greedily only", async () => {
  const options = {
    models: [seededModel()],
    references: [seededModel({ name: "big" })],
    strategies: ["Cons@1..2", "pass@4", "mean@4"],
  };
  const { rows, means, report } = await evaluate([sums(5), sums(3)], {
    ...options,
    prices: { prompt: 1e6, generated: 2e6 },
  });
  const strategies = ["seeded Cons@1", "seeded Cons@2", "seeded pass@4", "seeded mean@4", "big greedy"];
  expect(rows.map((row) => `${row.questions} ${row.model} ${row.strategy}`)).toEqual(
    [5, 3].flatMap((count) => strategies.map((one) => `${count} ${one}`)),
  );
  const [, , pass, mean] = rows;
  expect([pass.accuracy, mean.tokens, mean.cost]).toEqual([
    pass.ceiling,
    pass.tokens,
    2 * mean.tokens + mean.promptTokens,
  ]);
  expect(mean.accuracy).toBeLessThan(pass.accuracy);
  expect(means[3].accuracy).toBeCloseTo((mean.accuracy + rows[8].accuracy) / 2, 9);
  expect(report).toBeNull();
});

test("the report is written into the run folder", async () => {
  const out = await temporaryFolder();
  const { report } = await evaluate(sums(3), { models: [seededModel()], strategies: ["think@4", "budget@4"], out });
  expect(readFileSync(report, "utf8")).toContain("What is 2 plus 100?");
  expect(readdirSync(join(out, "report-charts"))).toContain("accuracy-vs-token-budget.svg");
});

test("gold answers change no call to the model", async () => {
  const calls = async (rows) => {
    const model = seededModel();
    await evaluate(rows, { models: [model], strategies: ["adaptive@6", "universal@3", "budget@5"], concurrency: 1 });
    return [model.prompts, model.spent()];
  };
  expect(await calls(sums(3).map((row) => ({ ...row, answer: "a secret" })))).toEqual(await calls(sums(3)));
});

describe("a run folder", () => {
  test("generates only what is missing, only appends, and ends as if it had been run at once", async () => {
    const [out, fresh] = [await temporaryFolder(), await temporaryFolder()];
    const model = seededModel();
    const spentOn = async (options) => {
      const [before, files] = [model.spent(), contents(out)];
      await run(sums(8), { models: [model], ...options }, out);
      for (const [name, text] of Object.entries(files)) expect(contents(out)[name].startsWith(text)).toBe(true);
      return model.spent() - before;
    };
    const stored = () =>
      poolLines(out)
        .flatMap(({ samples }) => samples)
        .reduce((sum, { tokens }) => sum + tokens, 0);
    let spent = await spentOn({ limit: 3, strategies: ["cons@2"] });
    spent += await spentOn({ limit: 6, strategies: ["cons@2"] });
    spent += await spentOn({ limit: 6, strategies: ["cons@4"] });
    expect(spent).toBe(stored());
    const same = contents(out);
    expect(await spentOn({ limit: 6, strategies: ["cons@4"] })).toBe(0);
    expect(contents(out)).toEqual(same);
    expect(
      await spentOn({ limit: 6, strategies: ["short@4", "self-certainty@3", "adaptive@4"], scorer: "exact" }),
    ).toBe(0);

    const strategies = ["cons@4", "think@4:prefix=3", "budget@2", "greedy"];
    await spentOn({ limit: 6, strategies });
    expect(spent).toBe(stored());
    expect(await spentOn({ limit: 6, strategies })).toBe(0);
    expect(figures(await run(sums(8), { limit: 6, strategies }, out))).toEqual(
      figures(await run(sums(8), { limit: 6, strategies }, fresh)),
    );
  });

  test("resumes past a torn last line in every file", async () => {
    const out = await temporaryFolder();
    await run(sums(2), {}, out);
    for (const name of Object.keys(contents(out)))
      if (name.endsWith(".jsonl")) appendFileSync(join(out, name), '{"id":"q3","samples":[{"te');
    const resumed = await run(sums(4), { strategies: ["cons@4", "greedy"] }, out);
    expect(poolLines(out).flatMap(({ samples }) => samples)).toHaveLength(16);
    expect((await readReport([out])).summary.rows).toEqual(
      resumed.rows.map((row) => ({ ...row, seconds: expect.closeTo(row.seconds, 6) })),
    );
  });

  test.each([
    [sums(2), { temperature: 0.1, system: "Be brief." }, /--system \(was not set, now "Be brief."\), --temperature/],
    [sums(2), { seed: 4 }, /--seed \(was 0, now 4\)/],
    [sums(2), { models: [{ name: "seeded", model: seededModel(), sampling: { topK: 3 } }] }, /other model or sampling/],
    [[{ ...sums(1)[0], question: "What is 9 plus 100?" }], {}, /"q0" had another wording/],
  ])("refuses what would change its samples", async (data, options, message) => {
    const out = await temporaryFolder();
    await run(sums(2), {}, out);
    const before = contents(out);
    await expect(run(data, options, out)).rejects.toThrow(message);
    expect(contents(out)).toEqual(before);
  });

  test("refuses a second live writer, a newer format, and a folder with other files of its names", async () => {
    const out = await temporaryFolder();
    const options = { models: [seededModel()] };
    await runEvaluation(await loadData(sums(1), options), options, out, () =>
      expect(run(sums(1), {}, out)).rejects.toThrow(/Another thinkfold is writing/),
    );
    writeFileSync(join(out, "run.json"), '{"format":"thinkfold-run","version":99}');
    await expect(run(sums(1), {}, out)).rejects.toThrow(/newer thinkfold/);
    const other = await temporaryFolder();
    writeFileSync(join(other, "report.html"), "mine");
    await expect(run(sums(1), {}, other)).rejects.toThrow(/is no run folder/);
  });

  test("is not marked by a model that did not load", async () => {
    const out = await temporaryFolder();
    const before = await run(sums(2), {}, out);
    const mine = (model) => run(sums(2), { models: [{ name: "mine", model }] }, out);
    await expect(mine("./absent.gguf")).rejects.toThrow(/absent.gguf/);
    expect(figures((await readReport([out])).summary)).toEqual(figures(before));
    await mine(seededModel());
    expect((await readReport([out])).summary.rows).toMatchObject([{ model: "mine", questions: 2 }]);
  });

  test("shows an outage as failed, never as wrong, and retries it", async () => {
    const out = await temporaryFolder();
    const fails = (question) => {
      if (question.includes("is 1 plus")) throw new ThinkfoldError("engine-died", "It died.");
    };
    const strategies = ["pass@16", "greedy"];
    const down = await run(sums(3), { models: [seededModel({ fails })], strategies }, out);
    expect(down.rows).toMatchObject([
      { questions: 2, failed: 1, accuracy: 1 },
      { questions: 2, failed: 1 },
    ]);
    expect(down.warnings.join()).toMatch(/1 of 3 questions failed.*It died/);
    expect((await run(sums(3), { strategies }, out)).rows).toMatchObject([
      { questions: 3, failed: 0 },
      { questions: 3, failed: 0 },
    ]);
  });

  test("keeps a module's scores, and a question that it throws on fails alone", async () => {
    const out = await temporaryFolder();
    const [scorer, log] = [join(out, "half.mjs"), join(out, "calls")];
    const body = `appendFileSync(${JSON.stringify(log)}, gold + " "); if (gold === "101") throw new Error("down"); return 0.5;`;
    writeFileSync(scorer, `import { appendFileSync } from "node:fs"; export default ({ gold }) => { ${body} };`);
    const calls = () =>
      readFileSync(log, "utf8")
        .split(" ")
        .filter((gold) => gold === "100").length;
    expect((await run(sums(2), { scorer }, out)).rows[0]).toMatchObject({ accuracy: 0.5, failed: 1 });
    const before = calls();
    await run(sums(2), { scorer }, out);
    expect(calls()).toBe(before);
  });
});

describe("replaying a run folder", () => {
  const replay = (folders, options) =>
    runReplay(folders, { strategies: ["cons@4"], shuffles: 4, ...options }, async () => {});

  test("leaves out the questions and the shards that have no samples", async () => {
    const [out, empty] = [await temporaryFolder(), await temporaryFolder()];
    const fails = (question) => {
      if (question.includes("is 1 plus")) throw new ThinkfoldError("prompt-too-long", "It is too long.");
    };
    const evaluated = await run(sums(3), { models: [seededModel({ fails })] }, out);
    await run(sums(1), { shard: "2/2" }, empty);
    const replayed = await replay([out, empty]);
    expect(figures(replayed)).toEqual(figures(evaluated));
    expect(replayed.warnings.join()).toContain("no samples for 1 of its 3 questions");
    await expect(replay([empty])).rejects.toThrow(/holds no samples/);
  });

  test("refuses an --out that is a file or the run itself", async () => {
    const out = await temporaryFolder();
    await run(sums(1), {}, out);
    await expect(replay([out], { out })).rejects.toThrow(/holds the results of an eval/);
    await expect(replay([out], { out: join(out, "run.json") })).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringContaining("Give --out a folder"),
    });
  });

  test("scores as the run did, or says that it does not", async () => {
    const out = await temporaryFolder();
    const rows = [{ question: "Which river?", answer: "blue Nile" }];
    const options = { models: [scriptedModel(["The answer is: Nile"])] };
    await run(rows, { ...options, scorer: "f1" }, out);
    expect((await replay([out])).rows[0].accuracy).toBeCloseTo(2 / 3, 9);
    const scorer = join(out, "half.mjs");
    writeFileSync(scorer, "export default () => 0.5;");
    await run(rows, { ...options, scorer }, out);
    expect((await replay([out])).warnings.join()).toContain("Give it as --scorer");
  });
});

test("a missing answer counts as wrong, and is warned of", async () => {
  const { rows, warnings } = await evaluate(sums(2), {
    models: [scriptedModel(["I wonder."])],
    answerType: "number",
    strategies: ["single"],
  });
  expect(rows[0]).toMatchObject({ questions: 2, accuracy: 0, noAnswer: 1, failed: 0 });
  expect(warnings.join()).toMatch(/100% of the samples of single gave no answer/);
});

test("an option that the model does not take is warned of, on resuming too", async () => {
  const out = await temporaryFolder();
  for (const _ of [1, 2])
    expect((await run(sums(2), { thinking: true }, out)).warnings.join()).toMatch(/no thinking mode/);
});

test("a budget that the samples' own limit comes before is warned of", async () => {
  const options = { models: [scriptedModel(["w ".repeat(99)])], strategies: ["budget@4,64"], maxTokens: 32 };
  const { warnings } = await evaluate(sums(1), options);
  expect(warnings.filter((warning) => warning.includes("Raise --max-tokens"))).toEqual([
    expect.stringContaining("budget@64 allows more"),
  ]);
});

test("a method that keeps all its samples equals the plain vote beside it", async () => {
  const { rows } = await evaluate(sums(6), {
    models: [seededModel()],
    strategies: ["cons@5", "long@5:keep=1", "think@5:prefix=2"],
  });
  expect(rows[1].equalVote).toMatchObject({ n: expect.closeTo(5, 9), accuracy: expect.closeTo(rows[0].accuracy, 9) });
  expect(rows[2].equalVote.n).toBeCloseTo((5 * rows[2].tokens) / rows[0].tokens, 9);
});

test("shards merge into the unsplit run; one that is missing, doubled or unlike is refused", async () => {
  const [whole, first, second, third, odd] = await Promise.all(Array.from({ length: 5 }, temporaryFolder));
  const options = { limit: 10, strategies: ["cons@4", "short@4"] };
  const expected = await run(sums(14), options, whole);
  for (const [index, out] of [first, second, third].entries())
    await run(sums(14), { ...options, shard: `${index + 1}/3` }, out);
  await run(sums(14), { ...options, shard: "3/3", temperature: 1 }, odd);
  expect(figures((await readReport([third, first, second])).summary)).toEqual(figures(expected));
  await expect(readReport([first, third])).rejects.toThrow("Shard 2/3 is missing");
  await expect(readReport([first, second, third, second])).rejects.toThrow("Shard 2/3 is given twice");
  await expect(readReport([first, second, odd])).rejects.toThrow(/--temperature/);
  await expect(readReport([whole, whole])).rejects.toThrow(/both hold/);
});

test("shards whose model or scorer differs under the same name do not merge in silence", async () => {
  const [first, second, code] = await Promise.all(Array.from({ length: 3 }, temporaryFolder));
  const scorer = join(code, "mine.mjs");
  const other = { scorer, shard: "2/2", models: [{ name: "seeded", model: seededModel(), sampling: { topK: 3 } }] };
  writeFileSync(scorer, "export default () => 1;");
  await run(sums(2), { scorer, shard: "1/2" }, first);
  await run(sums(2), other, second);
  expect((await readReport([first, second])).summary.warnings.join()).toContain("different weights, sampling");
  writeFileSync(scorer, "export default () => 0;");
  await run(sums(2), other, second);
  await expect(readReport([first, second])).rejects.toThrow(/different versions of the scorer/);
});

test.skipIf(!(await bubblewrapForTests()))(
  "code votes by behaviour and is scored by its tests (needs bubblewrap and Python)",
  async () => {
    const prompt = 'def double(n):\n    """\n    >>> double(3)\n    6\n    """\n';
    const row = {
      task_id: "T/0",
      prompt,
      entry_point: "double",
      canonical_solution: "",
      test: "def check(f):\n    assert f(5) == 10\n",
    };
    const bodies = ["n + 1", "n + 1", "1 / 0", "1 / 0", "1 / 0", "2 * n", "n + n", "n * 2"];
    const model = scriptedModel(bodies.map((body) => `\`\`\`python\ndef double(n):\n    return ${body}\n\`\`\``));
    const { rows } = await evaluate([row], { models: [model], strategies: ["cons@8", "mean@8"], shuffles: 1 });
    expect(rows.map(({ accuracy }) => accuracy)).toEqual([1, 3 / 8]);
  },
);

test("with a schema, replayed and live votes go field by field, and the folder holds to it", async () => {
  const out = await temporaryFolder();
  const schema = {
    type: "object",
    properties: { a: { type: "integer" }, b: { type: "integer" } },
    required: ["a", "b"],
  };
  const model = scriptedModel(['{"a":1,"b":0}', '{"a":0,"b":2}', '{"a":1,"b":9}', '{"a":8,"b":2}', '{"a":1,"b":2}']);
  const rows = [{ question: "Which two numbers?", answer: '{"a":1,"b":2}' }];
  const options = { models: [model], schema, strategies: ["cons@5", "cons@5:temperature=1", "mean@5"] };
  const accuracies = ({ rows }) => rows.map(({ accuracy, noAnswer }) => `${accuracy} ${noAnswer}`);
  expect(accuracies(await run(rows, options, out))).toEqual(["1 0", "1 0", "0.2 0"]);
  expect(accuracies(await runReplay([out], { strategies: ["cons@5"] }, async () => {}))).toEqual(["1 0"]);
  await expect(run(rows, { ...options, schema: { type: "object" } }, out)).rejects.toThrow(/another --schema/);
  await expect(evaluate(rows, { ...options, answerType: "number" })).rejects.toThrow(/does not go with answerType/);
});
