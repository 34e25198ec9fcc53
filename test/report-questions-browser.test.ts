// The report's questions and downloads, on runs that were replayed, stored and read back.
import { readFileSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "csv-parse/sync";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runReplay } from "../src/eval/run-replay.js";
import { readReport } from "../src/eval/store/stored-report.js";
import { ScriptedModel } from "../src/models/scripted.js";
import { explanationPage } from "../src/report/explain/page.js";
import { writeAnnotationReport, writeReport } from "../src/report/write.js";
import { TRACE } from "../src/runtime/live/history.js";
import { handleFor } from "../src/session/handles.js";
import { findChromium, launchChromium } from "./support/chromium.js";
import { evaluated, sums } from "./support/evaluations.js";
import { ROOT } from "./support/processes.js";

const FORMULA = "=HYPERLINK(1)";
const LONG = "3456789012.5";

/** Sixteen samples, of which the first are given. Each has 40 tokens of two characters. */
function question(id, answers, { scores = [], probe = "7", model = FORMULA } = {}) {
  const samples = Array.from({ length: 16 }, (_, index) => ({
    answer: index < answers.length ? answers[index] : "1",
    tokens: 40,
    scores: { verifier: scores[index] ?? 0.5 },
    probes: [{ at: 20, answer: probe, tokens: 2 }],
  }));
  return { id, model, dataset: "sums", question: `Question of ${id}`, answer: "1", samples };
}

const VOTES = [
  question("tie", ["2", "1", "1", "2"]),
  question("weights", ["1", "1", "2", null], { scores: [0.2, 0.3, 0.9, 0.1] }),
  question(
    "scattered",
    Array.from({ length: 16 }, (_, index) => `${index + 10}${LONG}`),
  ),
  question("fairly", ["3", "3", "3", "1"]),
  question("sure", ["3", "3", "3", "3"]),
  ...Array.from({ length: 20 }, (_, index) => question(`easy${index}`, [], { probe: "1" })),
];

const TRAINING = {
  ...{
    format: "thinkfold-annotation",
    version: 1,
    backbone: "small",
    data: "train",
    test: "test",
    testRows: 9,
    metric: "f1",
  },
  curves: [
    { labeller: FORMULA, selection: "all", unit: "tokens", points: [{ labels: 9, tokens: 900, scores: [0.4] }] },
  ],
};

const constant = (name, reply) => handleFor(new ScriptedModel(() => reply), { name });

function explanation() {
  const tokens = ["=1+1", "\u0000<"].map((text) => ({ text, signals: { deep: true, divergence: [0.9, 0.6, 0] } }));
  const candidate = {
    text: "2",
    answer: "2",
    tokens: 2,
    status: "finished",
    scores: {},
    [TRACE]: { tokens, appended: [] },
  };
  const result = {
    answer: "2",
    candidates: [candidate],
    usage: { generatedTokens: 2 },
    warnings: [],
    strategy: "single",
    seed: 1,
  };
  const lens = { g: 0.5, rho: 0.85, everyLayerUntil: 128 };
  return explanationPage({ question: "?", result, key: String, lens, prefix: undefined }).markup;
}

describe.skipIf(!findChromium() && !process.env.CI)("questions and downloads", () => {
  let browser: Browser;
  let folder: string;

  async function replayed(name, pools, options) {
    const paths = pools.map((rows, index) => {
      const path = join(folder, `${name}${index}.jsonl`);
      writeFileSync(path, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
      return path;
    });
    await runReplay(paths, { shuffles: 1, ...options, out: join(folder, name) }, async () => {});
  }

  async function report(name, run, change = (_input) => {}) {
    const input = await readReport([run]);
    change(input);
    await writeReport(input, join(folder, `${name}.html`));
  }

  beforeAll(async () => {
    browser = await launchChromium();
    folder = await mkdtemp(join(tmpdir(), "thinkfold-questions-"));
    const strategies = ["cons@4", "cons@16", "weighted@4", "best-of@4", "budget@20"];
    await replayed("votes", [VOTES], { strategies, shuffles: 8 });
    const votes = join(folder, "votes");
    await report("votes", votes, ({ summary }) => Object.assign(summary.verdicts[0], { pick: "weighted@4" }));
    writeFileSync(join(folder, "votes0.jsonl"), `${JSON.stringify(question("tie", ["1", "2", "2", "1"]))}\n`);
    await report("changed", votes);

    const small = [
      question("unsure", ["1", "1", "1", "2"], { model: "small" }),
      question("sure", ["2", "2", "2", "2"], { model: "small" }),
    ];
    const large = small.map(({ id }) => question(id, ["5"], { model: "large" }));
    const stages = [
      { model: "small", strategy: "cons@4", accept: { agreement: 0.9 } },
      { model: "large", strategy: "single" },
    ];
    await replayed("stages", [small, large], {
      strategies: ["cascade", "single"],
      baseline: "single",
      policy: { version: 3, stages },
    });
    await report("stages", join(folder, "stages"), ({ summary }) => {
      for (const verdict of summary.verdicts) verdict.pick = verdict.model === "large" ? "cascade" : "single";
    });

    const priced = (model, price, answer) =>
      VOTES.map(({ id }) => ({ ...question(id, [answer], { model }), prices: { prompt: price, generated: price } }));
    const pools = [priced("worst", 1, "3"), priced("best", 3, "1"), priced("dear", 9, "1")];
    await replayed("priced", pools, { strategies: ["single"] });
    await report("priced", join(folder, "priced"));

    const round = (round, before, after) => ({ round, method: "rci", before, after, steps: [] });
    const evidence = {
      tie: { rounds: [round(1, "1", "1"), round(2, "1", "2")] },
      fairly: { rounds: [round(1, "3", "3")] },
      sure: { fields: { total: ["3", "4"].map((answer) => ({ answer, count: 2 })) } },
    };
    await report("evidence", votes, (input) => {
      const { questions } = input;
      input.questions = (async function* () {
        for await (const one of questions)
          yield { ...one, outcomes: one.outcomes.map((outcome) => ({ ...outcome, ...evidence[one.id] })) };
      })();
    });

    await evaluated(
      sums(6).map(({ answer, ...row }) => row),
      { models: [constant("small", "1"), constant("large", "2")], strategies: ["cons@2"], match: "large" },
      join(folder, "matched"),
    );
    await report("matched", join(folder, "matched"));
    await report("released", join(ROOT, "test/fixtures/runs-v1/mixed"));
    await writeAnnotationReport([TRAINING], join(folder, "labels.html"));
    writeFileSync(join(folder, "layers.html"), explanation());
  }, 120_000);

  afterAll(async () => {
    await browser?.close();
    if (folder) await rm(folder, { recursive: true, force: true });
  });

  describe.each([1200, 390])("at %i px", (width) => {
    let page: Page;
    const errors: string[] = [];

    beforeAll(async () => {
      page = await browser.newPage({ viewport: { width, height: 800 }, offline: true });
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      page.on("pageerror", (error) => errors.push(error.message));
    });
    afterAll(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });

    let visits = 0;
    /** A new address each time, as a reload would keep the view. */
    const open = (name) => page.goto(`${pathToFileURL(join(folder, `${name}.html`))}?${visits++}`);
    const textOf = (selector) => page.locator(selector).innerText();
    const listed = () => page.locator(".question > summary .gist").allInnerTexts();

    async function entry(id, strategy?): Promise<Locator> {
      if (strategy) await page.selectOption("#question-strategy", strategy);
      const found = page.locator(".question", { hasText: `Question of ${id}` }).first();
      await found.locator("summary").first().click();
      await found.locator("dl").waitFor();
      return found;
    }
    const why = async (id, strategy?) => (await entry(id, strategy)).locator(".why").innerText();

    /** Numbers that are hidden by an edge, or broken over two lines. */
    const clippedNumbers = () =>
      page.locator("#question-list").evaluate((list) => {
        const faults = [];
        const texts = document.createTreeWalker(list, NodeFilter.SHOW_TEXT);
        while (texts.nextNode()) {
          const node = texts.currentNode;
          for (const { 0: number, index } of node.data.matchAll(/\d[\d,.]*\d|\d/g)) {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + number.length);
            const boxes = [...range.getClientRects()];
            const edge = Math.min(node.parentElement.getBoundingClientRect().right, innerWidth);
            if (boxes.length > 1 || boxes.some(({ right }) => right > edge + 1)) faults.push(number);
          }
        }
        return faults;
      });

    test("the list opens on the pick, or on each table's own", async () => {
      await open("votes");
      expect(await textOf("#question-strategy :checked")).toBe("weighted@4 (the pick)");
      await open("stages");
      expect(await textOf("#question-strategy :checked")).toBe("Each table's pick");
      const places = await page.locator(".place").allTextContents();
      expect(places.slice(0, 2)).toEqual([
        expect.stringMatching(/small.*single/),
        expect.stringMatching(/large.*cascade/),
      ]);
    });

    test("under one verdict for several models, the list opens on the pick's", async () => {
      await open("priced");
      expect(await textOf("#question-panel :checked")).toBe("sums: best");
      expect(await textOf("#question-count")).toBe("25 of 75 match");
      // Each model has one row, so a chart of its own would be one dot.
      expect(await page.locator("#accuracy-vs-tokens figure").count()).toBe(0);
    });

    test("a miss is explained by its correction's rounds, or by its fields' votes", async () => {
      await open("evidence");
      expect(await why("tie", "cons@4")).toContain("Round 2 of rci changed “1”, which was right, to “2”.");
      expect(await why("fairly")).toContain("The draft was wrong, and 1 round did not mend it.");
      expect(await why("sure")).toContain("each field was voted on by itself");
    });

    test("a miss is explained by its tie, its weights, its verifier or its budget", async () => {
      await open("votes");
      const weighed = await entry("weights");
      expect(await weighed.locator(".why").innerText()).toContain(
        "“2” had 1 vote and “1”, which is right, had 2. The weights decided it: 0.9 against 0.5.",
      );
      expect(await weighed.locator(".tally").textContent()).toBe("21 weighing 0.91 ✓2 weighing 0.5(no answer)1");
      expect(await weighed.locator("dl").innerText()).toContain("60%, the answer's share of the vote");
      expect(await clippedNumbers()).toEqual([]);
      expect(await why("weights", "best-of@4")).toMatch(
        /whatever the votes.*0\.9 to sample 3, and at most 0\.3 .*\(sample 2\)/s,
      );
      expect(await why("tie", "cons@4")).toMatch(
        /had 2 votes .* had 2\. That is a tie.*12 of the 12 samples that it did not draw/s,
      );
      const cut = await entry("weights", "budget@20");
      expect(await cut.locator(".why").innerText()).toContain(
        "cut the sample after 20 tokens. Left to finish, it took 40 and ended right.",
      );
      expect(await cut.locator(".sample.kept summary").textContent()).toBe("✗ wrong7#1cut at 20 of 40 tokenskept");
      expect(await clippedNumbers()).toEqual([]);
    });

    test("a tally is whole, and none of its numbers is clipped", async () => {
      await open("votes");
      const scattered = await entry("scattered", "cons@16");
      await scattered.getByText("8 more answers").click();
      await scattered.locator(".rest .tally").waitFor();
      expect(await scattered.locator(".tally b").count()).toBe(16);
      expect(await clippedNumbers()).toEqual([]);
    });

    test("a cascade's miss names the stage that answered, and one that was right", async () => {
      await open("stages");
      await page.selectOption("#question-panel", "sums: large");
      expect(await why("sure")).toContain("Stage 1 (small) answered: agreement 1 met 0.9.");
      expect(await why("unsure")).toContain(
        "Stage 1 (small) was right, but handed on: agreement 0.75 was under 0.9.\nStage 2 (large) answered.",
      );
      expect(await page.locator(".stage .tag").allInnerTexts()).toEqual(["handed on", "answered", "answered"]);
      expect(await clippedNumbers()).toEqual([]);
    });

    test("the confidently wrong are listed, the surest first", async () => {
      await open("votes");
      await page.selectOption("#question-strategy", "cons@4");
      await page.selectOption("#question-filter", "Confidently wrong");
      expect(await listed()).toEqual(["Question of sure"]);
      await page.fill("#question-least", "75");
      expect(await listed()).toEqual(["Question of sure", "Question of fairly"]);
    });

    test("it says why its score is not the table's", async () => {
      await open("votes");
      const { rows } = (await readReport([join(folder, "votes")])).summary;
      const mean = Number((100 * rows.find(({ strategy }) => strategy === "cons@4").accuracy).toFixed(1));
      const tie = await entry("tie", "cons@4");
      expect(await textOf("#question-note")).toMatch(
        new RegExp(`^cons@4 scores 84% in this list and ${mean}% in the table.*8 shuffles`),
      );
      expect(await tie.locator("dl").innerText()).toMatch(/Over the 8 shuffles in the table, it scored [\d.]+%/);
      await open("stages");
      expect(await textOf("#question-note")).toBe("");
    });

    test("after Back, the controls and the list are as they were left", async () => {
      await open("votes");
      await page.selectOption("#question-filter", "Wrong");
      await page.fill("#question-search", "of s");
      await entry("sure", "cons@4");
      await page.evaluate(() => {
        location.hash = "questions";
      });
      await open("stages");
      await page.goBack();
      const values = await page
        .locator(".filters :is(input, select)")
        .evaluateAll((all) => all.map(({ value }) => value));
      expect(values).toEqual(["of s", "", "cons@4", "Wrong", "80"]);
      expect(await listed()).toEqual(["Question of scattered", "Question of sure"]);
      expect(await textOf(".question[open] .why")).toContain("None of the 4 votes was right.");
    });

    test("a pool that has changed is named, and its samples are not shown", async () => {
      await open("changed");
      expect(await textOf("#question-pools")).toMatch(
        /^The samples of 25 questions are not shown.*votes0\.jsonl has changed/,
      );
      expect(await why("tie", "cons@4")).toContain("That is a tie");
      expect(await page.locator(".samples > *").count()).toBe(0);
    });

    test("without gold answers, a miss is unlike the reference and never wrong", async () => {
      await open("matched");
      await page.selectOption("#question-strategy", "cons@2");
      await page.selectOption("#question-filter", "Unlike the reference");
      await page.locator(".question summary").first().click();
      expect(await textOf(".why")).toContain("None of the 2 votes was like the reference.");
      expect(await textOf("#questions")).not.toMatch(/wrong|right|gold/i);
      expect(await clippedNumbers()).toEqual([]);
    });

    test("a released run opens with its samples, and says what it lacks", async () => {
      await open("released");
      await page.selectOption("#question-strategy", "cons@4");
      await page.locator(".question summary").first().click();
      expect(await textOf(".question dl")).toContain("An earlier release stored this without weights");
      expect(await page.locator(".sample.kept").count()).toBe(4);
    });

    test.each([
      ["votes", ".chart:has(figure)", `'${FORMULA}`],
      ["labels", ".chart:has(figure)", `'${FORMULA}`],
      ["layers", ".scroll > .map", "'=1+1"],
    ])("every chart of the page %s has buttons for SVG, PNG and CSV", async (name, charts, text) => {
      await open(name);
      expect(await page.locator(".downloads:visible").count()).toBe(await page.locator(charts).count());
      const files = {};
      for (const type of ["SVG", "PNG", "CSV"]) {
        const [download] = await Promise.all([
          page.waitForEvent("download"),
          page.getByRole("button", { name: type }).first().click(),
        ]);
        expect(download.suggestedFilename()).toMatch(new RegExp(`^[\\w-]+\\.${type.toLowerCase()}$`));
        files[type] = readFileSync(await download.path());
        if (name === "layers" || type === "PNG") continue;
        expect(String(files[type])).toBe(
          readFileSync(join(folder, `${name}-charts`, download.suggestedFilename()), "utf8"),
        );
      }
      const size = /width="(\d+)" height="(\d+)"/.exec(files.SVG).slice(1);
      expect([files.PNG.readUInt32BE(16), files.PNG.readUInt32BE(20)]).toEqual(size.map((side) => 2 * side));
      // A blank picture of this size packs smaller.
      expect(files.PNG.length).toBeGreaterThan(20_000);
      expect(String(files.SVG)).not.toMatch(/<text[^>]*stroke/);
      expect(parse(files.CSV)[1]).toContain(text);
    });
  });
});
