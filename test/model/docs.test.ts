// Runs every shell and JavaScript block of the docs, a page at a time, and the scripts under examples/.
// They run as written, except that a model from the hub is a toy Llama on the real engine, a URL is a mock server on
// loopback, and eval takes ten questions at most. The files that they name are in test/support/docs/files.ts.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, test, vi } from "vitest";
import { messageOf } from "../../src/support/errors.js";
import { blocksIn, filesIn, PAGES, usageOf } from "../support/docs/blocks.js";
import { writeToyModel } from "../support/docs/toy-model.js";
import { Workspace } from "../support/docs/workspace.js";
import { type Asked, loopback } from "../support/loopback.js";
import { ROOT } from "../support/processes.js";
import { freePort } from "../support/real-servers.js";

const ADVICE = `Mend the example. If it names a new file, add that to test/support/docs/files.ts, or show it in an earlier block
that opens with \`\`\`LANGUAGE file=NAME. If it cannot run in CI, put <!-- not run: REASON --> on the line before it.`;

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const pages = [
  ...PAGES.map((path) => ({ path, blocks: blocksIn(read(path)) })),
  ...filesIn("examples", /^examples\/[^/]+\.js$/).map((path) => ({ path, blocks: [usageOf(path, read(path))] })),
];

/** A reward model is asked for one token, and a judge for its verdict. */
const reply = ({ body }: Asked) => ((body.max_tokens ?? body.n_predict) === 1 ? "+" : "2 + 2 = 4\nThe answer is: 4");

const scratch = mkdtempSync(join(tmpdir(), "thinkfold-docs-"));
let model: string;
beforeAll(async () => {
  model = await writeToyModel(scratch);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));
vi.setConfig({ maxConcurrency: 2 });

for (const { path, blocks } of pages) {
  for (const { line, excuse } of blocks) if (excuse) test.skip(`${path}:${line} is not run: ${excuse}`);
  const runnable = blocks.filter(({ excuse }) => !excuse);
  if (runnable.every(({ kind }) => kind === "text")) continue;

  test.concurrent(`the examples of ${path} run`, async ({ expect, onTestFinished }) => {
    const { baseUrl } = await loopback({ dialect: "llama.cpp", reply }, onTestFinished);
    const standIns = { model, upstream: new URL(baseUrl).origin, port: await freePort() };
    const workspace = new Workspace(mkdtempSync(join(scratch, "page-")), standIns);
    onTestFinished(() => workspace.close());
    await workspace.furnish();
    const failures: string[] = [];
    for (const block of runnable) {
      await workspace
        .run(block)
        .catch((error) => failures.push(`${path}:${block.line}\n${block.text}\n${messageOf(error)}`));
    }
    expect(failures.length, `\n${failures.join("\n\n")}\n${ADVICE}\n`).toBe(0);
  });
}
