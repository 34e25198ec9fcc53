import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Browser, BrowserContextOptions } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findChromium, launchChromium, NO_CHROMIUM } from "./support/chromium.js";
import { PYTHON, requirePythonClient } from "./support/clients.js";
import { PATIENTLY } from "./support/processes.js";
import { startServing, startUpstream, steerable, streaming } from "./support/served.js";

const skipped = !findChromium() && !process.env.CI;
if (skipped) process.stderr.write(`Skipping the playground's browser tests. ${NO_CHROMIUM}\n`);

const MARKUP = `"'></pre></script><img src="data:," onerror="window.injected=1">&amp;`;
const LONG = `${"Let me see. ".repeat(8)}The answer is: 7`;
const says = (...answers) => answers.map((answer) => `The answer is: ${answer}`);
const DESKTOP = { viewport: { width: 1280, height: 800 } };
const PHONE = { viewport: { width: 320, height: 568 }, colorScheme: "dark", hasTouch: true } as const;

let browser: Browser;
beforeAll(async () => {
  if (!skipped) browser = await launchChromium();
}, 120_000);
afterAll(() => browser?.close());

/** The test fails if the page reaches another origin, breaks its policy, throws, makes an image or grows too wide. */
async function open(url: string, screen: BrowserContextOptions) {
  const page = await browser.newPage({ ...screen, permissions: ["clipboard-read", "clipboard-write"] });
  const faults: string[] = [];
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  page.on("console", (log) => log.type() === "error" && !/^Failed to load/.test(log.text()) && faults.push(log.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  onTestFinished(async () => {
    const seen = await page.evaluate(() => [document.images.length, document.documentElement.scrollWidth]);
    await page.close();
    expect([faults, ...seen]).toEqual([[], 0, screen.viewport?.width]);
  });
  await page.goto(url);
  await page.locator("#question:focus, #key:focus").waitFor();
  const shows = (selector: string) =>
    expect.poll(() => page.locator(`${selector}:visible`).allTextContents(), { ...PATIENTLY, interval: 20 });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  async function ask(spec: string) {
    await page.getByLabel("Spec").fill(spec);
    await page.keyboard.press("Enter");
  }
  return { page, shows, button, ask };
}

describe.skipIf(skipped).for([
  ["a desktop", DESKTOP],
  ["a phone", PHONE],
] as const)("the playground on %s", { timeout: 120_000 }, ([, screen]) => {
  const serve = async (settings) => open((await startServing(settings)).url, screen);

  test("keeps each run with its question, strategy, model and bill", async () => {
    const toy = steerable([LONG, ...says(25), LONG, "So. The answer is: 25"]);
    const priced = { ...steerable(says(3)).named, name: "priced", prices: { prompt: 1e6, generated: 2e6 } };
    toy.allow(2);
    const { page, shows, button, ask } = await serve({ models: [toy.named, priced], maxN: 4 });
    await page.getByLabel("Strategy").selectOption("short@4");
    await button("Ask").click();
    await shows(".growing .own").toEqual(["Let me", "The answer", "Let me", "So. The"]);
    toy.allow(99);
    await shows(".fate").toEqual(["dropped", "finished: 25", "dropped", "finished: 25"]);
    await shows(".score").toEqual(["Others finished first.", "Others finished first."]);
    await page.getByLabel("Question").fill("What is 1 plus 2?");
    await page.getByLabel("Model").selectOption("priced");
    await ask("single");

    await shows(".answer").toEqual(["3", "25"]);
    await shows("h2").toEqual(["Run 2 single", "Run 1 short@4"]);
    await shows(".model").toEqual(["priced", "toy"]);
    await shows(".question").toEqual(["What is 1 plus 2?", expect.stringContaining("A baker")]);
    await shows(".tally li").toEqual(["252 votes"]);
    const [prompt, generated, cost, ...first] = (await page.locator("td").allTextContents()).map(Number);
    expect([cost, first[1]]).toEqual([prompt + 2 * generated, toy.scripted.generatedTokens]);
    await shows(".total").toEqual([
      expect.stringContaining(`${prompt + generated} tokens, cost ${cost}, `),
      expect.stringContaining(`${first[0] + first[1]} tokens, `),
    ]);
    const [newer, older] = await Promise.all((await page.locator(".run").all()).map((run) => run.boundingBox()));
    expect(newer[screen === DESKTOP ? "y" : "x"]).toBe(older[screen === DESKTOP ? "y" : "x"]);
    await button("Remove run 2").dblclick();
    await shows(".run:focus h2").toEqual(["Run 1 short@4"]);
  });

  test("takes choices, and shows a tie", async () => {
    const { page, shows, ask } = await serve({ models: [steerable(says("late, again", "billing", "?")).named] });
    await page.getByLabel("Answer").selectOption("choices");
    await page.getByLabel("Choices").fill("billing\nbilling");
    await ask("cons@3");
    await shows("#error").toEqual(["Give two or more different choices, one on each line."]);
    await page.getByLabel("Choices").fill("billing\n late, again \n");
    await ask("cons@3");
    await shows(".tally li").toEqual(["late, again1 vote", "billing1 vote"]);
    await shows(".tally p").toEqual([expect.stringContaining("A tie between 2"), "1 sample gave no answer."]);
  });

  test("takes a schema, and shows each field's vote", async () => {
    const replies = [3, 4].map((price) => JSON.stringify({ product: MARKUP, price }));
    const { page, shows, ask } = await serve({ models: [steerable(replies).named] });
    await page.getByLabel("Answer").selectOption("schema");
    const example = await page.getByLabel("JSON Schema").inputValue();
    for (const [schema, message] of [
      ["{", "The schema is not JSON"],
      ['{"price": 3}', 'has no "type"'],
    ]) {
      await page.getByLabel("JSON Schema").fill(schema);
      await ask("cons@2");
      await shows("#error").toEqual([expect.stringContaining(message)]);
    }
    await page.getByLabel("JSON Schema").fill(example);
    await ask("cons@2");
    await shows(".field p").toEqual([
      `product: ${JSON.stringify(MARKUP)} 100% of the vote`,
      "price: 3 50% of the vote",
      expect.stringContaining("A tie between 2"),
    ]);
    await shows("h2").toEqual(["Run 1 cons@2"]);
  });

  test("shows the score that dropped a branch", async () => {
    const sure = (selfCertainty) => ["The answer", " is:", " 5"].map((text) => ({ text, selfCertainty }));
    const verifiers = new Map([["mine", ({ steps }) => steps.map(() => 0.25)]]);
    const { shows, ask } = await serve({ models: [steerable([sure(2.0001), sure(2.0004)]).named], verifiers });
    await ask("self-certainty@2:prefix=1");
    await shows(".dropped .score").toEqual(["Self-certainty 2.0001; the lowest that voted had 2.0004."]);
    await ask("best-of@2");
    await shows(".score").toEqual(["Verifier's score 0.25", "Verifier's score 0.25"]);
  });

  test("shows a vote that a correction overruled, its rounds, and the critic's bill", async () => {
    const models = [steerable(says(24, 24, 23, 25)).named];
    const { page, shows, ask } = await serve({ models, critic: steerable([MARKUP]).named });
    await ask("cons@3+rci");
    await shows(".overruled .note").toEqual(["The vote chose 24, and a correction changed that to 25."]);
    await shows(".overruled li").toEqual(["242 votes", "231 vote"]);
    await shows("th[scope=row]").toEqual(["toy", "critic", "All"]);
    await page.getByText("rci 1: revised 24 to 25").click();
    await shows(".rounds pre").toEqual([MARKUP, "The answer is: 25"]);
  });

  test("opens on a policy's cascade, and shows its stages and each choice's probability", async () => {
    const top = Object.entries({ late: 0.7, lost: 0.3 }).map(([token, p]) => ({ token, logprob: Math.log(p) }));
    const logprobs = { content: [{ ...top[0], top_logprobs: top }] };
    const chunk = { choices: [{ index: 0, delta: { content: "late" }, logprobs, finish_reason: "stop" }] };
    const upstream = await startUpstream((_, response) =>
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`),
    );
    const small = { ...upstream.named, name: "small", model: "up" };
    const large = { ...steerable(says("lost")).named, name: "large" };
    const stages = [{ model: "small", strategy: "direct", accept: { probability: 0.9 } }, { model: "large" }];
    const policy = { version: 3, stages, reviewBelow: 0.5, settings: { choices: ["late", "lost"] } };
    const { page, shows, button, ask } = await serve({ models: [small, large], options: { policy } });
    await button("Ask").click();
    await shows(".stages :is(h3, p)").toEqual([
      "Stage 2 gave the answer",
      "direct on small: late",
      "Not sure enough, so it handed on (probability 0.7, needs 0.9)",
      "single on large: lost",
      "Accepted",
    ]);
    await shows("th[scope=row]").toEqual(["small", "large", "All"]);
    await shows(".model").toEqual(["Answered by large"]);
    await shows(".review").toHaveLength(1);
    await page.getByLabel("Model").selectOption("small");
    await expect.poll(() => page.getByLabel("Spec").inputValue(), PATIENTLY).toMatch(/^cons@/);
    await page.getByLabel("Answer").selectOption("choices");
    await page.getByLabel("Choices").fill("lost, late");
    await ask("direct");
    await shows(".distribution li").toEqual(["late70%", "lost30%"]);
  });

  test("offers only what the chosen model can run", async () => {
    const many = Array.from({ length: 13 }, (_, index) => `m${index}`);
    const upstream = await startUpstream(streaming([{ content: says(25)[0] }]), many);
    const named = { ...upstream.named, dialect: { extends: "generic", topLogprobs: 0 } };
    const { page, shows, button } = await serve({ models: [steerable().named], upstream: named, maxN: 3 });
    const offered = () => page.locator("#strategy option:enabled").allTextContents();
    expect(await offered()).toContain("think");
    await page.getByLabel("Strategy").selectOption("think@3");
    await page.getByLabel("Model").selectOption("m12");
    await expect.poll(() => page.getByLabel("Spec").inputValue(), PATIENTLY).toBe("cons@3");
    for (const lacking of ["think", "deepconf", "beam", "rarr", "cascade"])
      expect(await offered()).not.toContain(lacking);
    await button("Ask").click();
    await shows(".answer").toEqual(["25"]);
  });

  test("goes on after a double click, and stops from anywhere with an empty question", async () => {
    const toy = steerable();
    toy.allow(1);
    const { page, shows, button } = await serve({ models: [toy.named] });
    await page.getByLabel("Spec").fill("cons@40");
    await button("Ask").dblclick();
    await shows(".growing").toHaveLength(40);
    await shows("h2").toEqual(["Run 1 cons@40"]);
    await page.getByLabel("Question").fill("");
    const isInReach = (top) => {
      scrollTo(0, top);
      const { x, y, width, height } = document.getElementById("stop").getBoundingClientRect();
      return [y + 1, y + height - 1].every((edge) => document.elementFromPoint(x + width / 2, edge)?.id === "stop");
    };
    for (const top of [0, 1e6]) expect(await page.evaluate(isInReach, top)).toBe(true);
    await button("Stop").dblclick();
    await shows(".stopped").toHaveLength(40);
    await shows(".total").toEqual(["At least 40 generated tokens, and the prompt"]);
    await expect.poll(() => toy.scripted.openBranches, PATIENTLY).toBe(0);
  });

  test("refuses a blank question, and keeps a model's text as text", async () => {
    const { named } = steerable([`${MARKUP}${"W".repeat(200)}`, MARKUP]);
    const { page, shows, ask } = await serve({ models: [{ ...named, name: MARKUP }], maxN: 3 });
    await page.getByLabel("Question").fill(" \n\t\u200b");
    await ask("cons@3");
    await shows("#error").toEqual(["The question is blank. Type one."]);
    await page.locator("#question[aria-invalid=true]:focus").fill(`Write a poem. ${MARKUP}`);
    await ask("cons@9");
    await shows("#error").toEqual([expect.stringContaining("this server allows 3")]);
    await ask("cons@3");
    await shows(".answer").toEqual([expect.stringContaining(MARKUP)]);
    const paper = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect(paper).toBe(screen === PHONE ? "rgb(18, 23, 28)" : "rgb(255, 255, 255)");
  });

  test("says what to do when the server has gone, and goes on when it is back", async () => {
    const toy = steerable();
    toy.allow(1);
    const { server, url } = await startServing({ models: [toy.named] });
    const { shows, ask } = await open(url, screen);
    const advice = [expect.stringMatching(/does not answer.*"thinkfold serve".*press Ask/)];
    await ask("cons@2");
    await shows(".growing").toHaveLength(2);
    server.cut();
    await server.drain();
    await shows("#error").toEqual(advice);
    await ask("cons@2");
    await shows("#error").toEqual(advice);
    await startServing({ port: Number(new URL(url).port) });
    await ask("cons@3");
    await shows(".answer").toEqual(["42", "It failed before it had an answer."]);
    await shows("#error").toEqual([]);
  });

  test("says so while the server is silent, and goes on when it speaks", async () => {
    const toy = steerable();
    toy.allow(1);
    const { page, shows, ask } = await serve({ models: [toy.named], keepAlive: 3600 });
    await page.clock.install();
    await ask("cons@3");
    await shows(".growing .own").toEqual(Array(3).fill(expect.stringMatching(/\S/)));
    await page.clock.fastForward(21_000);
    await shows("#silence").toEqual([expect.stringMatching(/sent nothing for 20 seconds.*press Stop/)]);
    toy.allow(99);
    await shows(".answer").toEqual(["42"]);
    await shows("#silence").toEqual([]);
  });

  test("works by keyboard with a key, and Escape stops the generation", async () => {
    const toy = steerable();
    toy.allow(1);
    const { page, shows } = await serve({ models: [toy.named], apiKey: "right", maxN: 2 });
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
});

describe.skipIf(skipped)("the playground's copied code", { timeout: 120_000 }, () => {
  const KEY = "key-of-the-test";
  const AWKWARD = `It's "$HOME" \`echo no\` $(echo no) \${x} \\n !! é😀\u2028\u007f ${MARKUP}\nEOF\nnull,\n"__proto__": true`;
  const SCHEMA = '{"type": "object", "additionalProperties": true, "default": {"__proto__": null, "it\'s": [false]}}';
  const NODE = [process.execPath, "--input-type=module", "-e"];
  const RUNNERS = { curl: ["sh", "-c"], "OpenAI for Node": NODE, "solve()": NODE, "OpenAI for Python": [PYTHON, "-c"] };

  /** It repeats the run if the model's server gets the same requests, and it prints the same answer. */
  async function expectRepeats(forms: string[], screen, kind: "choices" | "schema") {
    const reply = kind === "schema" ? '{"team": "billing"}' : says("billing")[0];
    const upstream = await startUpstream(streaming([{ content: reply }]));
    const options = { temperature: 0.3, maxTokens: 99, system: "Be brief." };
    const { url } = await startServing({ upstream: upstream.named, apiKey: KEY, options });
    const { page, shows, button, ask } = await open(url, screen);
    await page.keyboard.type(`${KEY}\n`);
    await page.locator("#question:focus").fill(AWKWARD);
    await page.getByLabel("Answer").selectOption(kind);
    await page.locator(`#${kind}`).fill(kind === "schema" ? SCHEMA : "billing, it's $5");
    await ask("cons@2");
    await shows(".answer").toEqual([expect.stringContaining("billing")]);
    const takeRequests = () =>
      upstream.seen
        .splice(0)
        .map(({ body }) => body)
        .sort((a, b) => a.seed - b.seed);
    const original = takeRequests();
    expect(original).toMatchObject(Array(2).fill({ seed: expect.any(Number), temperature: 0.3 }));
    expect(original[0].messages.at(-1).content).toContain(AWKWARD);

    const settings = { THINKFOLD_API_KEY: KEY, MODEL_BASE_URL: upstream.named.baseUrl, SYSTEM_PROMPT: options.system };
    const env = { ...process.env, ...settings, no_proxy: "127.0.0.1" };
    for (const form of forms) {
      await button(`Copy as ${form}`).click();
      await shows(".copy [role=status]").toEqual([expect.stringContaining(`Copied as ${form}.`)]);
      const code = await page.evaluate(() => navigator.clipboard.readText());
      for (const secret of Object.values(settings)) expect(code).not.toContain(secret);
      const [program, ...flags] = RUNNERS[form];
      const { stdout } = await promisify(execFile)(program, [...flags, code], { env });
      expect(stdout).toContain("billing");
      expect(takeRequests(), form).toEqual(original);
    }
  }

  test.for([
    ["choices", DESKTOP],
    ["schema", PHONE],
  ] as const)("repeats a run with %s", ([kind, screen]) =>
    expectRepeats(["curl", "OpenAI for Node", "solve()"], screen, kind),
  );

  test("repeats a run in Python", async ({ skip }) => {
    requirePythonClient(skip);
    await expectRepeats(["OpenAI for Python"], DESKTOP, "schema");
  });
});
