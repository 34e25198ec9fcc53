// What version 1 of `verifier train` stored. Never change the fixture: a later format must still open it.
import { join } from "node:path";
import { expect, test } from "vitest";
import { sortFolders } from "../src/report/annotation/read.js";
import { readSolutions } from "../src/training/data/read-solutions.js";
import { readProbe } from "../src/verifiers/probe/probe-file.js";
import { ROOT } from "./support/processes.js";

const FOLDER = join(ROOT, "test/fixtures/training-v1");

test("its probe opens whole, under the id that stored scores are kept by", async () => {
  const { id, backbone, target, heads } = await readProbe(join(FOLDER, "probe.safetensors"));
  expect([id, target, heads.weights.length]).toEqual(["2db99ae56b11dc10ab45ec49", "step", 4624]);
  expect(backbone).toMatchObject({ quantisation: "Q8_0", layers: [16, 23], width: 576, prompt: "examples" });
  expect([...heads.biases]).toEqual([4.837152004241943, -4.242295742034912]);
});

test("its curves and its labelled rows open", async () => {
  const [{ curves }] = (await sortFolders([FOLDER])).trainings;
  expect(curves.map(({ points }) => points[0].tokens)).toEqual([693, 693, 693]);
  const { rows } = await readSolutions(join(FOLDER, "labelled.jsonl"));
  expect(rows.filter(({ label }) => label !== undefined)).toHaveLength(15);
});
