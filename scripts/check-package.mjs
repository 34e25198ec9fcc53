// Installs the package from its tarball and from a git URL, and uses it there with a real model.
// node scripts/check-package.mjs
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { pack, projectWith, ROOT, run } from "./install.mjs";

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const QUESTION = "What is the capital of France?";

const LIBRARY_USER = `
  import { solve } from "thinkfold";
  import { scriptedModel } from "thinkfold/testing";
  const model = scriptedModel(["The answer is: 42", "The answer is: 41", "The answer is: 42"]);
  console.log(JSON.stringify(await solve("What is 6 times 7?", { model, strategy: "cons@3" })));
`;

function checkCommand(project) {
  const options = ["--model", MODEL, "--strategy", "cons@5", "--seed", "1", "--json"];
  // With --no, a broken install fails here and npx does not fetch a package of the same name.
  const result = JSON.parse(run(project, "npx", "--no", "--", "thinkfold", "ask", QUESTION, ...options));
  const tokens = result.candidates.reduce((sum, candidate) => sum + candidate.tokens, 0);
  assert.match(String(result.answer), /Paris/);
  assert.equal(result.tally[0].answer, result.answer);
  assert.equal(result.candidates.length, 5);
  assert.equal(result.usage.generatedTokens, tokens);
  assert.equal(result.stopReason, "done");
  return `${result.answer}, with ${result.tally[0].count} of 5 votes`;
}

function checkLibrary(project) {
  const result = JSON.parse(run(project, process.execPath, "--input-type=module", "--eval", LIBRARY_USER));
  assert.equal(result.answer, "42");
  assert.equal(result.confidence, 2 / 3);
}

// The git URL names a commit, so it leaves out changes that are not committed yet.
const commit = run(ROOT, "git", "rev-parse", "HEAD").trim();
const sources = { "the tarball": pack(), "a git URL": `git+${pathToFileURL(ROOT)}#${commit}` };
for (const [name, source] of Object.entries(sources)) {
  const project = projectWith(source);
  checkLibrary(project);
  console.log(`From ${name}: the library imports, and ask says ${checkCommand(project)}.`);
}
