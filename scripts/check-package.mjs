// Installs the package from its tarball and from a git URL, and uses it there with a real model.
// node scripts/check-package.mjs
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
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

/** It calls the model as the AI SDK would, since the SDK is an optional peer and must not have been installed. */
const AI_SDK_USER = `
  import { thinkfold } from "thinkfold/ai-sdk";
  import { scriptedModel } from "thinkfold/testing";
  const model = thinkfold(scriptedModel(["The answer is: 41", "The answer is: 42", "The answer is: 42"]), { strategy: "cons@3" });
  const prompt = [{ role: "user", content: [{ type: "text", text: "What is 6 times 7?" }] }];
  console.log(JSON.stringify(await model.doGenerate({ prompt })));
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

function checkAiSdk(project) {
  const reply = JSON.parse(run(project, process.execPath, "--input-type=module", "--eval", AI_SDK_USER));
  assert.deepEqual(reply.content, [{ type: "text", text: "The answer is: 42" }]);
  assert.equal(reply.providerMetadata.thinkfold.confidence, 2 / 3);
  for (const name of ["ai", "@ai-sdk"]) assert.equal(existsSync(join(project, "node_modules", name)), false);
}

// The git URL names a commit, so it leaves out changes that are not committed yet.
const commit = run(ROOT, "git", "rev-parse", "HEAD").trim();
const sources = { "the tarball": pack(), "a git URL": `git+${pathToFileURL(ROOT)}#${commit}` };
for (const [name, source] of Object.entries(sources)) {
  const project = projectWith(source);
  checkLibrary(project);
  checkAiSdk(project);
  console.log(`From ${name}: the library and the AI SDK provider import, and ask says ${checkCommand(project)}.`);
}
