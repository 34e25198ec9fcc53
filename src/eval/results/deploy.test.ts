import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { evaluated, sums } from "../../../test/support/evaluations.js";
import { madeUpRow } from "../../../test/support/report-inputs.js";
import { startUpstream, streaming } from "../../../test/support/served.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { solve } from "../../index.js";
import { bareNames } from "../../session/named-model.js";
import { setupOf } from "../plan/setup.js";
import { readReport } from "../store/stored-report.js";
import { deploymentOf } from "./deploy.js";

const AWKWARD = ["it's", 'say "$HOME" `id` $(id) !!', "a\nb\t'c'\\n", "~/*.gguf; ls", "=ls", "数学 #1", ""];
const deployed = (row, options) =>
  deploymentOf(madeUpRow(row), { setup: { options, policyFor: ["auto"], unlisted: [] } });
const optionsIn = (code) => new Function("solve", "question", code.replace("await", "return"))((_, given) => given);

test.skipIf(process.platform === "win32").each(AWKWARD)("%j reaches the command and the code unchanged", (system) => {
  const { command, code } = deployed({ strategy: "cons@4" }, { system, model: "-m" });
  const words = execFileSync("bash", ["-c", `npx() { printf '%s\\0' "$@"; }; ${command}`], { encoding: "utf8" });
  expect(words.split("\0")).toEqual([
    "thinkfold",
    "serve",
    "--strategy",
    "cons@4",
    "--system",
    system,
    "--model=-m",
    "",
  ]);
  expect(optionsIn(code)).toEqual({ strategy: "cons@4", system, model: "-m" });
});

test("a strategy gets only the options that it uses, and a function gets no command", () => {
  const options = { policy: "p.json", verifier: "self", critic: "big", thinking: false, choices: ["a", "b"] };
  expect(deployed({ strategy: "cons@4" }, options).command).toBe(
    "npx thinkfold serve --strategy cons@4 --thinking off --choices a,b",
  );
  expect(deployed({ strategy: "auto", verifierTokens: 9 }, options).command).toContain(
    "--policy p.json --verifier self",
  );
  expect(deployed({ strategy: "myOwn" }, options)).toBeNull();
});

test("a list reaches serve as it was, or is left to the requests", () => {
  const corrected = deployed({ strategy: "rarr", family: "correction" }, { corpus: ["a,b", "c"] });
  expect(corrected.command).toContain("--corpus a,b --corpus c");
  const { command, code, alsoNeeds } = deployed(
    { strategy: "single" },
    { model: "a/b", choices: ["late, again", "b"] },
  );
  expect(command).not.toContain("--choices");
  expect(optionsIn(code).choices).toEqual(["late, again", "b"]);
  expect(alsoNeeds).toEqual([expect.stringContaining("thinkfold.choices")]);
});

test.each([
  [{}, ["the model (--model, and --base-url for a server)"]],
  [{ model: "gpt-4o" }, ["the model's server (--base-url)"]],
  [{ model: "gpt-4o", baseUrl: "https://example.com/v1" }, []],
  [{ model: "own.gguf" }, []],
])("the lines for %j say what they lack to reach the model", (options, needs) => {
  expect(deployed({ strategy: "single" }, options).alsoNeeds).toEqual(needs);
});

test("a cascade's lines call its models by the names that its policy has, and the code runs", async () => {
  const { named, seen } = await startUpstream(streaming([{ content: "The answer is: 4" }]), ["mini", "maxi"]);
  const [small, large] = Object.entries({ small: "mini", large: "maxi" }).map(([name, model]) => ({
    ...{ name, model },
    baseUrl: named.baseUrl,
  }));
  const policy = join(await temporaryFolder(), "policy.json");
  const stages = [{ model: "small", strategy: "cons@2", accept: { agreement: 1 } }, { model: "large" }];
  writeFileSync(policy, JSON.stringify({ version: 3, stages }));
  const options = { model: "maxi", baseUrl: named.baseUrl, policy };
  const { command, code, alsoNeeds } = deploymentOf(madeUpRow({ strategy: "cascade", stages: [1, 0] }), {
    model: "large",
    setup: { options, models: [small, large], policyFor: ["cascade"], unlisted: [] },
  });
  expect(command).toMatch(/^npx thinkfold serve --strategy cascade --policy \S+ --model large$/);
  expect(alsoNeeds).toEqual(["the thinkfold.json that defines small, large (for serve)"]);
  expect(await solve("What is 2 plus 2?", optionsIn(code))).toMatchObject({ answer: "4", stage: 1 });
  expect(seen.at(-1).body.model).toBe("mini");
});

test("no key is kept, and what cannot be written out is named", () => {
  const named = { name: "big", model: "b", baseUrl: "https://me:secret@example.com/v1?key=secret", apiKey: "secret" };
  expect(setupOf({ ...named, sampling: { topP: 0.5 } }, { apiKey: "secret", schema: {} }, [], bareNames({}))).toEqual({
    options: { model: "b", baseUrl: "https://example.com/v1", topP: 0.5 },
    unlisted: ["schema"],
  });
});

test("a run's verdict repeats its options, from its folder too", async () => {
  const folder = await temporaryFolder();
  const { verdicts } = await evaluated(sums(4), { strategies: ["single", "cons@4"], temperature: 0.9 }, folder);
  expect(optionsIn(verdicts[0].deploy.code)).toMatchObject({ strategy: verdicts[0].pick, temperature: 0.9 });
  expect((await readReport([folder])).summary.verdicts).toEqual(verdicts);
});
