import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { evaluated, sums } from "../../../test/support/evaluations.js";
import { madeUpRow } from "../../../test/support/report-inputs.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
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
