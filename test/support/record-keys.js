/**
 * Makes the fixtures that `test/fixtures/keys-v1` lacks, and leaves the others as they are:
 *
 *   mkdir RELEASE && git archive ca7dfcd | tar -x -C RELEASE && (cd RELEASE && npm ci)
 *   node test/support/record-keys.js RELEASE
 */
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { EVALUATIONS, runEvaluation, startServer, writeInputs } from "./released-keys.js";

const FIXTURES = fileURLToPath(new URL("../fixtures/keys-v1", import.meta.url));
const RESULTS = join(FIXTURES, "results.json");
const dist = resolve(process.argv[2], "dist");
const load = (file) => import(pathToFileURL(join(dist, file)));
const release = { ...(await load("index.js")), ...(await load("testing.js")) };
const results = existsSync(RESULTS) ? JSON.parse(readFileSync(RESULTS, "utf8")) : {};

/** These hold nothing that was paid for, and each run writes them afresh. */
const isKept = (path) => !/(report\.html|report-charts|measurements\.jsonl)$/.test(path);

async function record(name, run) {
  if (name in results) return;
  results[name] = await run();
  cpSync(name, join(FIXTURES, name), { recursive: true, filter: isKept });
  writeFileSync(RESULTS, `${JSON.stringify(results, null, 1)}\n`);
}

const folder = mkdtempSync(join(tmpdir(), "thinkfold-keys-"));
const server = await startServer();
try {
  process.chdir(folder);
  writeInputs(folder);
  for (const name of Object.keys(EVALUATIONS))
    await record(name, async () => (await runEvaluation(release, name)).results);
} finally {
  server.close();
  process.chdir(tmpdir());
  rmSync(folder, { recursive: true });
}
