import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { solve } from "../src/index.js";
import { writeReport } from "../src/report/write.js";
import { scriptedModel } from "../src/testing.js";
import { findChromium, launchChromium } from "./support/chromium.js";
import { evaluated, sums } from "./support/evaluations.js";
import { fullInput, inputOf } from "./support/report-inputs.js";
import { runs, summaryOfRows } from "./support/summaries.js";

const SMALL = "it's <b>small";
const QUESTIONS = sums(24);
const STRATEGIES = ["cons@6", "auto@6"];

/** Of every six replies to a question, from two to six are right, in the same order for each new model. */
function votingModel() {
  const asked = new Map();
  return scriptedModel(({ messages }) => {
    const number = Number(/is (\d+) plus/.exec(messages.at(-1).content)[1]);
    const turn = asked.get(number) ?? 0;
    asked.set(number, turn + 1);
    return `The answer is ${(turn + number) % 6 < 2 + (number % 5) ? number + 100 : 7}.`;
  });
}

/** Two priced models and a cascade of them, on tickets with three labels and on records. */
function pricedSummary(match = undefined) {
  const golds = runs(["billing", 100], ["bug", 100], ["a request for a new feature", 100]);
  const cascade = { stages: [0.7, 0.3], stageNames: [`direct/${SMALL}`, "single/large"], surcharge: 3e-4 };
  const cell = (model, price, rows) => ({
    ...{ model, dataset: "tickets", golds, prices: { prompt: price, generated: price }, rows },
    warnings: ["Some requests broke."],
  });
  const sure = { confidences: [[0.9, 1, 1]] };
  const cells = [
    cell("large", 10, [{ strategy: "single", answers: golds }]),
    cell(SMALL, 1, [
      { strategy: "single", answers: runs(["bug", 290], [null, 10]) },
      { strategy: "cascade", answers: golds, ...cascade, ...sure },
    ]),
  ];
  return summaryOfRows(cells, { match });
}

function recordsSummary() {
  const record = (total, kind) => JSON.stringify({ invoice: { total }, kind: `kind number ${kind}` });
  const golds = [...Array(48).keys()].map((index) => record(index, index % 12));
  const answers = [...Array(48).keys()].map((index) => record(index % 4 ? index : -1, index % 6));
  return summaryOfRows([{ golds, rows: [{ strategy: "single", answers }] }]);
}

describe.skipIf(!findChromium() && !process.env.CI)("the report's verdict and tables in a browser", () => {
  let browser: Browser;
  let folder: string;

  beforeAll(async () => {
    browser = await launchChromium();
    folder = await mkdtemp(join(tmpdir(), "thinkfold-verdict-"));
    const options = { strategies: STRATEGIES, models: [votingModel()], shuffles: 1 };
    const summaries = {
      priced: pricedSummary(),
      agreement: pricedSummary({ model: "large", strategy: "single", measure: "agreement" }),
      records: recordsSummary(),
      votes: await evaluated(QUESTIONS, options, join(folder, "run")),
      wide: { ...fullInput().summary, panels: [] },
    };
    for (const [name, summary] of Object.entries(summaries))
      await writeReport(inputOf(summary), join(folder, `${name}.html`));
  }, 120_000);

  afterAll(async () => {
    await browser?.close();
    if (folder) await rm(folder, { recursive: true, force: true });
  });

  describe.each([1200, 390])("at %i px", (width) => {
    async function open(name) {
      const page = await browser.newPage({ viewport: { width, height: 800 }, offline: true });
      onTestFinished(() => page.close());
      await page.goto(pathToFileURL(join(folder, `${name}.html`)).href);
      return page;
    }
    const unfold = (page) =>
      page.locator(".fold").evaluateAll((folds) => {
        for (const fold of folds) fold.open = true;
      });
    const linesOf = (rows) =>
      rows.evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));

    test("the verdict says what to use, what it saves and how to run it, and the chart marks it", async () => {
      const page = await open("priced");
      const [verdict, ...others] = await page.locator(".verdict:visible").allInnerTexts();
      expect(others).toEqual([]);
      expect(verdict).toContain(`Use cascade/${SMALL} (100.0% at a cost of 0.4 per 1,000 questions).`);
      expect(verdict).toMatch(/you do today, single\/large\s+0\.0 points of accuracy \(−1\.3 to \+1\.3\)/);
      expect(verdict).toMatch(/Saves 60\.0% of the money \(.*\)\s+0\.6 less per 1,000 questions \(/);
      expect(verdict).toContain(`npx thinkfold serve --strategy cascade --model 'it'\\''s <b>small'`);
      expect(verdict).toContain(`await solve(question, { strategy: "cascade", model: "${SMALL}" });`);

      const chart = page.locator("main > :nth-child(2)");
      expect(await chart.getAttribute("id")).toBe("accuracy-vs-cost");
      expect(await chart.locator("figure svg:visible .labels text").allTextContents()).toEqual(
        expect.arrayContaining([`${SMALL}cascadethe pick`, "largesingletoday", `${SMALL}single`]),
      );
      expect(await page.locator("#warnings li", { hasText: "broke" }).allInnerTexts()).toEqual([
        `large, ${SMALL} on tickets: Some requests broke.`,
      ]);
    });

    test("the table shows the columns that decide and a cascade's stages, and the rest on request", async () => {
      const page = await open("priced");
      const pick = page.locator("#results tr.pick").first();
      const labels = () => pick.locator("td:visible").evaluateAll((cells) => cells.map((cell) => cell.dataset.label));
      expect(await labels()).toEqual(["Accuracy", "Change", "Cost per 1,000"]);
      expect(await pick.innerText()).toContain(`70% by direct/${SMALL}, then 30% by single/large`);
      await page.getByLabel("Show all columns").check();
      expect(await labels()).toEqual(expect.arrayContaining(["Tokens", "Prompt tokens", "Cut off"]));
    });

    test("agreement is never called accuracy, and tune comes next", async () => {
      const page = await open("agreement");
      const ours = page.locator("main > :not(#questions, script)");
      const tooltips = await page.locator(".dots [aria-label]").evaluateAll((all) => all.map((dot) => dot.ariaLabel));
      await unfold(page);
      await page.getByLabel("Show all columns").check();
      const text = [...(await ours.allInnerTexts()), ...tooltips].join(" ");
      expect(text).toContain("npx thinkfold tune run --match single/large --tolerance 0.05");
      expect(text).toContain("Against what you do today");
      expect(text.match(/.{0,30}(accura|(?<!further )\bright\b(?! of)|\bwrong\b|\bgold\b).{0,30}/gi)).toBeNull();
    });

    test("each printed threshold does to solve()'s results what its line says", async () => {
      const page = await open("votes");
      for (const strategy of STRATEGIES) {
        const results = [];
        for (const { question, answer } of QUESTIONS) {
          const result = await solve(question, { model: votingModel(), strategy });
          results.push({ confidence: result.confidence, isRight: result.answer === answer });
        }
        const lines = await linesOf(page.locator("#thresholds .fold", { hasText: strategy }).locator("tbody tr"));
        expect(lines.length).toBeGreaterThan(2);
        for (const [rule, answered, right] of lines) {
          const taken = results.filter(({ confidence }) => new Function("confidence", `return ${rule}`)(confidence));
          expect(answered).toMatch(new RegExp(`% [\\d.]+ to [\\d.]+ ${taken.length} of 24$`));
          expect(right).toMatch(new RegExp(` ${taken.filter(({ isRight }) => isRight).length} of ${taken.length}$`));
        }
      }
    });

    test("labels get a matrix and a warning, and records get their fields", async () => {
      const page = await open("priced");
      const single = page.locator("#breakdowns .fold", { hasText: `${SMALL}, single` });
      await single.locator("summary").click();
      expect(await single.locator(".left-out").innerText()).toContain('one label nearly always: "bug" on 97%');
      expect(await single.locator(".mix-up").innerText()).toContain("billing got bug on 100 of its 100 questions");
      expect((await linesOf(single.locator(".matrix tbody tr:visible")))[0]).toEqual([
        "a request for a new feature",
        "0",
        "0",
        "90",
        "10",
      ]);
      expect((await linesOf(single.locator(".figures tbody tr"))).at(-1).join("|")).toMatch(
        /^bug\|100\.0% .* 100 of 100\|34\.5% .* 100 of 290\|0\.51$/,
      );
      const fields = (await open("records")).locator("#breakdowns .figures").first();
      expect(await fields.innerText()).toMatch(/kind\s+50\.0%.*invoice\.total\s+75\.0%.*36 of 48/s);
    });

    test.each(["priced", "records", "votes", "wide"])("no number of %s is clipped", async (name) => {
      const page = await open(name);
      const clipped = () =>
        page
          .locator(":is(td, th, .verdict p, pre, .scroller):visible")
          .evaluateAll((all) =>
            all
              .filter((one) => one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > innerWidth)
              .map((one) => one.textContent.slice(0, 40)),
          );
      await unfold(page);
      expect(await clipped()).toEqual([]);
      await page.getByLabel("Show all columns").check();
      expect(await clipped()).toEqual([]);
    });
  });
});
