import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { writeReport } from "../src/report/write.js";
import { findChromium, launchChromium, NO_CHROMIUM } from "./support/chromium.js";
import { fullInput, madeUpInput } from "./support/report-inputs.js";

const skipped = !findChromium() && !process.env.CI;
if (skipped) process.stderr.write(`Skipping the report's browser tests. ${NO_CHROMIUM}\n`);

const DESKTOP = { viewport: { width: 1200, height: 900 } };
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };
const MARKUP = `"'></script><script>window.injected=1</script><img onerror="window.injected=1" src="data:,"><!--]]>&amp;`;

describe.skipIf(skipped)("the report in a browser", () => {
  let browser: Browser;
  let folder: string;
  let awkwardCharts: string[];

  beforeAll(async () => {
    browser = await launchChromium();
    folder = await mkdtemp(join(tmpdir(), "thinkfold-browser-"));
    await writeReport(fullInput(), join(folder, "plain.html"));
    const awkward = madeUpInput({
      models: [MARKUP, `constructor\u0000\uFFFF${"W".repeat(150)}`],
      datasets: [`=${MARKUP}`, "数学の問題".repeat(20)],
      references: [`reference ${MARKUP}`],
      questions: 2,
      suffix: MARKUP + "x".repeat(200),
    });
    const { files } = await writeReport(awkward, join(folder, "awkward.html"));
    awkwardCharts = files.filter((file) => file.endsWith(".svg"));
  }, 120_000);

  afterAll(async () => {
    await browser?.close();
    if (folder) await rm(folder, { recursive: true, force: true });
  });

  /** The test fails if the file asks for anything else, or logs an error that is not taken out of `errors`. */
  async function open(
    file: string,
    options: BrowserContextOptions = DESKTOP,
  ): Promise<{ page: Page; errors: string[] }> {
    const page = await browser.newPage({ ...options, offline: true });
    const url = pathToFileURL(file.endsWith(".svg") ? file : join(folder, file)).href;
    const requests: string[] = [];
    const errors: string[] = [];
    page.on("request", (request) => requests.push(request.url()));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect({ requests, errors }).toEqual({ requests: [url], errors: [] });
    });
    await page.goto(url);
    return { page, errors };
  }

  async function unfold(page: Page): Promise<void> {
    await page.locator(".question summary").first().click();
    await page.locator(".sample summary").first().click();
    await page.locator(".sample pre").waitFor();
    await page.locator(".fold").evaluateAll((folds) => {
      for (const fold of folds) fold.setAttribute("open", "");
    });
  }

  async function centreOf(point: Locator): Promise<[number, number]> {
    await point.scrollIntoViewIfNeeded();
    const box = await point.boundingBox();
    if (!box) throw new Error("The point is not shown.");
    return [box.x + box.width / 2, box.y + box.height / 2];
  }

  /** Texts that overlap or leave their drawing, as the browser measures them. */
  function misplacedTexts(page: Page): Promise<string[]> {
    return page.locator("figure svg:visible, svg:root").evaluateAll((drawings) =>
      drawings.flatMap((drawing) => {
        const frame = drawing.getBoundingClientRect();
        const texts = [...drawing.querySelectorAll("text")].map((text) => ({
          text: text.textContent,
          box: text.getBoundingClientRect(),
        }));
        return texts.flatMap(({ text, box }, index) => {
          const clipped =
            box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom;
          const hit = texts
            .slice(0, index)
            .find(
              ({ box: other }) =>
                Math.min(box.right, other.right) - Math.max(box.left, other.left) > 1 &&
                Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top) > 2,
            );
          return clipped ? [`${text} is clipped`] : hit ? [`${text} overlaps ${hit.text}`] : [];
        });
      }),
    );
  }

  test("it opens with the verdict, then seven charts", async () => {
    const { page } = await open("plain.html");
    expect(await page.locator("main > :first-child h3").innerText()).toMatch(/^Use adaptive@16/);
    expect(await page.locator("tr.pick").innerText()).toMatch(/adaptive@16.*≈/s);
    expect(await page.locator("td mark").allInnerTexts()).toEqual(["⚠ 8.1%", "⚠ 10"]);
    expect(await page.locator(".chart figure svg:visible").count()).toBe(7);
    expect(await page.locator("#accuracy-vs-tokens .wide .labels text").count()).toBe(24);
    expect(await page.locator("#accuracy-vs-tokens .narrow .labels text").count()).toBe(24);
  });

  test("markup in names, questions and replies stays text", async () => {
    const { page } = await open("awkward.html");
    await unfold(page);
    for (const place of [
      ".verdict",
      "#warnings",
      "#results summary",
      ".legend:has-text('script')",
      ".prompt",
      ".tally",
      ".sample pre",
      "#settings",
    ]) {
      expect(await page.locator(place).first().textContent()).toContain(MARKUP);
    }
    await page.locator("figure").first().press("ArrowRight");
    expect(await page.locator("script, img").count()).toBe(2);
    expect(await page.evaluate("window.injected")).toBeUndefined();
  });

  test("a correction shows its rounds as text, and a search finds what they say", async () => {
    const { page } = await open("awkward.html", PHONE);
    await page.selectOption("#question-strategy", "self-refine");
    await page.fill("#question-search", "not bought");
    await page.locator(".question summary").first().click();
    await page.locator(".round summary").click();
    expect(await page.locator(".round summary").textContent()).toMatch(
      /^self-refine, round 1:41.* → 319 tokensrevised$/,
    );
    expect(await page.locator(".round pre").textContent()).toContain(`not bought.${MARKUP}`);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(360);
  });

  test("the saved charts are well-formed and hold no script", async () => {
    expect(awkwardCharts).toHaveLength(7);
    for (const file of awkwardCharts) {
      const { page } = await open(file);
      expect(await page.locator("parsererror, script, img").count()).toBe(0);
      expect(await page.locator(":root").textContent()).toContain("<script>");
      expect(await page.locator("path > title").count()).toBeGreaterThan(0);
      expect(await misplacedTexts(page)).toEqual([]);
    }
  });

  test("the policy stops a script that is not the page's own", async () => {
    const { page, errors } = await open("plain.html");
    await page.addScriptTag({ content: "window.injected = 1" }).catch(() => undefined);
    expect(await page.evaluate("window.injected")).toBeUndefined();
    await expect.poll(() => errors.length).toBeGreaterThan(0);
    errors.length = 0;
  });

  test.each([
    ["plain.html", DESKTOP],
    ["plain.html", PHONE],
    ["awkward.html", DESKTOP],
    ["awkward.html", PHONE],
  ])("%s fits %j, and no label collides or is clipped", async (file, options) => {
    const { page } = await open(file, options);
    await unfold(page);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(options.viewport.width);
    expect(await misplacedTexts(page)).toEqual([]);
  });

  test.each(["light", "dark"] as const)("the page and its charts follow the %s scheme", async (colorScheme) => {
    const { page } = await open("plain.html", { ...DESKTOP, colorScheme });
    const tones = (selector: string, property: string): Promise<string[]> =>
      page.locator(selector).evaluateAll((elements, name) => {
        const sum = (colour: string): number => (colour.match(/\d+/g) ?? []).reduce((a, b) => a + Number(b), 0);
        const sums = elements.map((element) => sum(getComputedStyle(element).getPropertyValue(name)));
        return [...new Set(sums.map((total) => (total > 375 ? "light" : "dark")))];
      }, property);
    expect(await tones("body", "background-color")).toEqual([colorScheme]);
    expect(await tones(".backdrops path", "fill")).toEqual([colorScheme]);
    expect(await tones("figure text", "fill")).toEqual([colorScheme === "dark" ? "light" : "dark"]);
  });

  test("hovering near a point shows its tooltip, in every chart", async () => {
    const { page } = await open("plain.html");
    for (const figure of await page.locator("figure").all()) {
      const point = figure.locator(".wide .dots [aria-label]").first();
      const [x, y] = await centreOf(point);
      await page.mouse.move(x - 6, y);
      expect(await page.locator("#tooltip:visible").textContent()).toContain(await point.getAttribute("aria-label"));
    }
    await page.mouse.move(1, 1);
    expect(await page.locator("#tooltip").isVisible()).toBe(false);
  });

  test("a tap shows a tooltip that fits the phone, and a tap elsewhere hides it", async () => {
    const { page } = await open("plain.html", PHONE);
    await page.touchscreen.tap(...(await centreOf(page.locator('.narrow [aria-label^="mean@16"]').first())));
    expect(await page.locator("#tooltip:visible").textContent()).toMatch(/^mean@16\nAccuracy/);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(360);
    await page.locator("h1").tap();
    expect(await page.locator("#tooltip").isVisible()).toBe(false);
  });

  test("the arrow keys step through the points", async () => {
    const { page } = await open("plain.html");
    await page.locator("figure").first().focus();
    const headings = [];
    for (const key of ["ArrowRight", "ArrowRight", "ArrowLeft"]) {
      await page.keyboard.press(key);
      headings.push((await page.locator("#tooltip:visible").innerText()).split("\n")[0]);
    }
    expect(headings).toEqual(["direct", "budget@64", "direct"]);
    await page.keyboard.press("Escape");
    expect(await page.locator("#tooltip").isVisible()).toBe(false);
  });

  test("questions can be paged, searched and opened to their samples", async () => {
    const { page } = await open("plain.html");
    await page.getByRole("button", { name: "Show more" }).click();
    expect(await page.locator(".question").count()).toBe(40);
    await page.locator("#question-strategy").selectOption("think@16");
    await page.getByLabel("Search").fill("OF 57 PEARS");
    expect(await page.locator("#question-count").innerText()).toBe("1 of 100 match");
    await unfold(page);
    expect(await page.locator(".sample.kept").count()).toBe(8);
    expect(await page.locator(".sample.dropped").count()).toBe(8);
    const votes = await page.locator(".tally b").allInnerTexts();
    expect(votes.reduce((sum, count) => sum + Number(count), 0)).toBe(8);
    expect(await page.locator(".sample pre").innerText()).toContain("The answer is");
  });

  test("a failed question is shown as failed, never as wrong", async () => {
    const { page } = await open("plain.html");
    await page.locator("#question-strategy").selectOption("rci");
    for (const [filter, count] of [
      ["Wrong", 0],
      ["Right", 90],
      ["Failed", 10],
    ] as const) {
      await page.locator("#question-filter").selectOption(filter);
      expect(await page.locator("#question-count").innerText()).toBe(`${count} of 100 match`);
    }
    await page.locator(".question summary").first().click();
    expect(await page.locator(".question dl").innerText()).toContain("The server did not answer.");
  });
});
