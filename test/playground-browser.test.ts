import type { Browser, BrowserContextOptions } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findChromium, launchChromium, NO_CHROMIUM } from "./support/chromium.js";
import { PATIENTLY } from "./support/processes.js";
import { startServing, steerable } from "./support/served.js";

const skipped = !findChromium() && !process.env.CI;
if (skipped) process.stderr.write(`Skipping the playground's browser tests. ${NO_CHROMIUM}\n`);

const MARKUP = `"'></pre></script><img src="data:," onerror="window.injected=1">&amp;`;
const LONG = `${"Let me see. ".repeat(8)}The answer is: 7`;

describe.skipIf(skipped)("the playground", { timeout: 120_000 }, () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  }, 120_000);
  afterAll(() => browser?.close());

  /** The test fails if the page reaches another origin, breaks its policy or throws. */
  async function open(url: string, options: BrowserContextOptions = {}) {
    const page = await browser.newPage(options);
    const faults: string[] = [];
    page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
    page.on(
      "console",
      (log) => log.type() === "error" && !log.text().includes("status of 4") && faults.push(log.text()),
    );
    page.on("pageerror", (error) => faults.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    const shows = (selector: string) =>
      expect.poll(() => page.locator(`${selector}:visible`).allTextContents(), PATIENTLY);
    return { page, shows };
  }

  test("shows branches grow and be dropped, and then the tally and the bill", async () => {
    const toy = steerable([LONG, "The answer is: 25", LONG, "So. The answer is: 25"]);
    toy.allow(2);
    const { page, shows } = await open((await startServing({ models: [toy.named], maxN: 4 })).url);
    await page.getByLabel("Strategy").selectOption("short@4");
    await page.getByRole("button", { name: "Ask" }).click();
    await shows(".growing .own").toEqual(["Let me", "The answer", "Let me", "So. The"]);
    toy.allow(99);
    await shows("#answer").toEqual(["25"]);
    await shows(".fate").toEqual(["dropped", "finished: 25", "dropped", "finished: 25"]);
    await shows("#tally li").toEqual(["252 votes"]);
    await shows("#bill dd:first-of-type").toEqual([String(toy.scripted.generatedTokens)]);
  });

  test("shows a correction's rounds as text", async () => {
    const { named } = steerable(["The answer is: 24", MARKUP, "The answer is: 25"]);
    const { page, shows } = await open((await startServing({ models: [named] })).url);
    await page.getByLabel("Strategy").selectOption("rci@1");
    await page.getByRole("button", { name: "Ask" }).click();
    await shows("#answer").toEqual(["25"]);
    await shows(".fate").toEqual(["dropped", "remark", "finished: 25"]);
    await page.getByText("rci 1: revised 24 to 25").click();
    await shows("#rounds pre").toEqual([MARKUP, "The answer is: 25"]);
  });

  test("works by keyboard with a key, and Escape stops the generation", async () => {
    const toy = steerable();
    toy.allow(1);
    const { page, shows } = await open((await startServing({ models: [toy.named], apiKey: "right", maxN: 2 })).url);
    await page.locator("#key:focus").pressSequentially("wrong\n");
    await shows("#error").toEqual(["That key is wrong."]);
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.type("right\n");
    await page.locator("#question:focus").press("Control+Enter");
    await shows(".fate").toEqual(["growing", "growing"]);
    await page.keyboard.press("Escape");
    await shows(".fate").toEqual(["stopped", "stopped"]);
    await expect.poll(() => toy.scripted.openBranches, PATIENTLY).toBe(0);
  });

  test("keeps a model's text as text, and fits a dark phone", async () => {
    const { named } = steerable([`${MARKUP}${"W".repeat(200)}`, MARKUP]);
    const { url } = await startServing({ models: [{ ...named, name: MARKUP }], maxN: 3 });
    const { page, shows } = await open(url, { viewport: { width: 320, height: 640 }, colorScheme: "dark" });
    await page.getByLabel("Question").fill("Write a poem.");
    await page.getByLabel("Spec").fill("cons@9");
    await page.keyboard.press("Enter");
    await shows("#error").toEqual([expect.stringContaining("this server allows 3")]);
    await page.getByLabel("Spec").fill("cons@3");
    await page.keyboard.press("Enter");
    await shows("#answer").toEqual([expect.stringContaining(MARKUP)]);
    expect(
      await page.evaluate(() => ({
        images: document.images.length,
        width: document.documentElement.scrollWidth,
        paper: getComputedStyle(document.body).backgroundColor,
      })),
    ).toEqual({ images: 0, width: 320, paper: "rgb(18, 23, 28)" });
  });
});
