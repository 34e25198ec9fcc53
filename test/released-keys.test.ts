// Stored work is found by hashes of the options that made it. Release 0.1.0 made these fixtures, by the calls in
// support/released-keys.js: see support/record-keys.js. Never change one. A failure here means that users would pay
// again for what they have stored, or that their folder would be refused.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { evaluate } from "../src/index.js";
import { scriptedModel } from "../src/testing.js";
import { scratchFolder } from "./support/data-files.js";
import { ROOT } from "./support/processes.js";
import { EVALUATIONS, runEvaluation, startServer, writeInputs } from "./support/released-keys.js";

const FIXTURES = join(ROOT, "test/fixtures/keys-v1");
const RESULTS = JSON.parse(readFileSync(join(FIXTURES, "results.json"), "utf8"));

let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server?.close());

/** Works in a copy of the fixture, since the calls name their files by relative paths. */
function enter(name: string): void {
  const folder = scratchFolder();
  cpSync(join(FIXTURES, name), join(folder, name), { recursive: true });
  writeInputs(folder);
  process.chdir(folder);
  onTestFinished(() => process.chdir(ROOT));
  server.calls.length = 0;
}

describe("evaluate()", () => {
  const resume = (name: string, changes = {}) => runEvaluation({ evaluate, scriptedModel }, name, changes);

  test.each(Object.keys(EVALUATIONS))("%s resumes with no call", async (name) => {
    enter(name);
    expect({ ...(await resume(name)), calls: server.calls }).toEqual({
      results: RESULTS[name],
      generatedTokens: 0,
      calls: [],
    });
  });

  // The fingerprint of a model's prompts and sampling is compared only when the model is needed.
  test.each(Object.keys(EVALUATIONS))("%s takes another question", async (name) => {
    enter(name);
    const { questions = 1 } = EVALUATIONS[name];
    const { results, generatedTokens } = await resume(name, { questions: 2 * questions, limit: undefined });
    expect(generatedTokens + server.calls.length).toBeGreaterThan(0);
    expect(results).toHaveLength(RESULTS[name].length);
  });
});
