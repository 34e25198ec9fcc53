// How closely the engine follows PyTorch on SmolLM2-135M-Instruct.
// node bench/parity [QUANTISATION]
import { LocalModel } from "../dist/models/local/local-model.js";
import { lensMeasures } from "../test/support/lens.js";
import { PARITY, signalsFor } from "../test/support/parity.js";
import { mean } from "./support/statistics.js";

const model = new LocalModel(`${PARITY.model}:${process.argv[2] ?? "Q8_0"}`);
(await model.connect({})).close();
const { engine, template, info } = model.current;

let samePrompts = 0;
const errors = { logprob: [], selfCertainty: [], divergence: [] };
const sameFlags = [];
await engine.call("openLens", null);
for (const reference of PARITY.cases) {
  const { parts } = template.render({ messages: [{ role: "user", content: reference.question }] });
  const tokens = await engine.call("tokenise", { parts, startsText: true });
  if (tokens.join() === reference.promptTokens.join()) samePrompts++;
  for (const [index, signals] of (await signalsFor(engine, reference, { measures: lensMeasures(true) })).entries()) {
    for (const [name, all] of Object.entries(errors)) {
      const expected = [reference[name][index]].flat();
      all.push(...[signals[name]].flat().map((value, layer) => Math.abs(value - expected[layer])));
    }
    sameFlags.push(Number(signals.deep === reference.settlingDepth[index] >= Math.ceil(PARITY.rho * PARITY.layers)));
  }
}
console.log(`${model.name} on ${info.gpus.join(", ") || "the CPU"}, ${errors.logprob.length} tokens`);
console.log(`same prompt token ids: ${samePrompts} of ${PARITY.cases.length}`);
for (const [name, values] of Object.entries(errors)) console.log(`mean ${name} error: ${mean(values).toFixed(4)}`);
console.log(`same deep flag: ${(100 * mean(sameFlags)).toFixed(1)}%`);
