/** A stored probe holds a digest of its model's file, so a conversion must give the file that version 0.1.0 gave. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryCaches, temporaryFolder } from "../../../../../test/support/tiny-files.js";
import { writeTinyLlama } from "../../../../../test/support/tiny-llama.js";
import { RELEASED_MODELS } from "../../../../../test/support/tiny-references.js";
import { FILE_TYPES, QUANTISATIONS, withQuantisers } from "../../quantise.js";
import { resolveModel } from "../resolve.js";

const hashOf = (path) => createHash("sha256").update(readFileSync(path)).digest("hex").slice(0, 16);

async function converter(name) {
  const folder = await writeTinyLlama(join(await temporaryFolder(), name), RELEASED_MODELS[name]);
  const env = await temporaryCaches();
  return async (type) => (await resolveModel(`${folder}:${type}`, { env })).path;
}

test.each([
  ["deep", { BF16: "8d89f9c3dedbe9aa", F32: "96bdcc8edf06e0d2" }],
  ["wide", { BF16: "8ac5e750e7fe2402", F16: "bac384ec884ba03f", F32: "cc87fe949f1f60a4" }],
])("the %s model in floats has the hashes that version 0.1.0 gave it", async (name, hashes) => {
  const convert = await converter(name);
  for (const [type, hash] of Object.entries(hashes)) expect(hashOf(await convert(type)), type).toBe(hash);
});

// Processors may round differently, so these are made here as that version made them, and not frozen.
test.each([
  ["deep", "BF16", ["F16", "Q8_0", "Q4_0", "Q4_K_M"]],
  ["wide", "F16", QUANTISATIONS.filter((type) => type.includes("Q"))],
])("the %s model is quantised as llama.cpp quantises its whole %s file", async (name, stored, types) => {
  const convert = await converter(name);
  const [input, output] = [await convert(stored), join(await temporaryFolder(), "whole.gguf")];
  await withQuantisers(1, undefined, async (engine) => {
    for (const type of types) {
      await engine.call("quantise", { input, output, fileType: FILE_TYPES[type] });
      expect(hashOf(await convert(type)), type).toBe(hashOf(output));
    }
  });
});
