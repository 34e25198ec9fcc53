/**
 * Makes the fixtures that `test/fixtures/keys-v1` lacks, and leaves the others as they are:
 *
 *   mkdir RELEASE && git archive ca7dfcd | tar -x -C RELEASE && (cd RELEASE && npm ci)
 *   node test/support/record-keys.js RELEASE
 */
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { runnerImport } from "vite";
import {
  BATCHES,
  batchArguments,
  COMMANDS,
  commandArguments,
  EVALUATIONS,
  OTHER_EVALUATIONS,
  runEvaluation,
  startServer,
  thinkfold,
  writeInputs,
} from "./released-keys.js";

const FIXTURES = fileURLToPath(new URL("../fixtures/keys-v1", import.meta.url));
const RESULTS = join(FIXTURES, "results.json");
const dist = resolve(process.argv[2], "dist");
const load = (file) => import(pathToFileURL(join(dist, file)));
const release = { ...(await load("index.js")), ...(await load("testing.js")) };
const cli = join(dist, "cli.js");
const { writeTinyLlama } = (await runnerImport(fileURLToPath(new URL("tiny-llama.ts", import.meta.url)))).module;
const results = existsSync(RESULTS) ? JSON.parse(readFileSync(RESULTS, "utf8")) : {};

/** These hold nothing that was paid for. A replay's list of evaluations also holds an absolute path. */
const isKept = (path) => !/(report\.html|report-charts|measurements\.jsonl|^replay.evaluations\.jsonl)$/.test(path);

async function record(name, run) {
  if (name in results) return cpSync(join(FIXTURES, name), name, { recursive: true });
  results[name] = await run();
  cpSync(name, join(FIXTURES, name), { recursive: true, filter: isKept });
  writeFileSync(RESULTS, `${JSON.stringify(results, null, 1)}\n`);
}

const folder = mkdtempSync(join(tmpdir(), "thinkfold-keys-"));
const server = await startServer();
try {
  process.chdir(folder);
  writeInputs(folder);
  await writeTinyLlama("tiny");
  for (const name of Object.keys({ ...EVALUATIONS, ...OTHER_EVALUATIONS })) {
    await record(name, async () => (await runEvaluation(release, name)).results);
  }
  for (const name of Object.keys(BATCHES)) {
    await record(name, async () => {
      mkdirSync(name);
      await thinkfold(cli, batchArguments(name));
      return JSON.parse(readFileSync(join(name, "out.jsonl"), "utf8"));
    });
  }
  for (const [name, [, compared]] of Object.entries(COMMANDS)) {
    await record(name, async () => compared(JSON.parse(await thinkfold(cli, commandArguments(name)))));
  }
} finally {
  server.close();
  process.chdir(tmpdir());
  rmSync(folder, { recursive: true });
}
