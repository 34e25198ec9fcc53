// How closely the engine follows PyTorch. bench/support/parity_reference.py makes a reference.
// node bench/parity [--reference FILE] [--model MODEL]
// By default, the reference is SmolLM2-135M-Instruct's, and the model is the reference's at Q8_0.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { EmbeddedModel } from "../dist/models/embedded/embedded-model.js";
import { shareInterval } from "../dist/stats/score-interval.js";
import { percent, percentRange } from "../dist/support/format.js";
import { lensMeasures } from "../test/support/lens.js";
import { PARITY, signalsFor } from "../test/support/parity.js";
import { margin, mean } from "./support/statistics.js";

const { values: flags } = parseArgs({ options: { reference: { type: "string" }, model: { type: "string" } } });
const { cases, date, g, rho, layers, ...made } = flags.reference ? JSON.parse(readFileSync(flags.reference)) : PARITY;
const model = new EmbeddedModel(flags.model ?? `${made.model}:Q8_0`, { cacheTokens: 2048 });
(await model.connect({})).close();
const { engine, template, info } = model.current;

/** A template may write today's date, so it is given the reference's. */
function promptOf({ question, messages = [{ role: "user", content: question }], thinking }) {
  const { parts } = template.render({ messages, thinking, date: date && new Date(`${date}T12:00`) });
  return engine.call("tokenise", { parts, isPrompt: true });
}

let samePrompts = 0;
const errors = { logprob: [], selfCertainty: [], divergence: [] };
const sameFlags = [];
let deepTokens = 0;
await engine.call("openLens", null);
for (const [number, reference] of cases.entries()) {
  const { promptTokens, greedyTokens } = reference;
  const tokens = await promptOf(reference);
  // With thinking on, the engine writes the thought's opening tag, with which the reference's reply begins.
  const opening = reference.thinking ? greedyTokens.slice(0, Math.max(0, tokens.length - promptTokens.length)) : [];
  const expected = [...promptTokens, ...opening];
  if (tokens.join() === expected.join()) samePrompts++;
  else
    console.log(`prompt ${number + 1} differs at token ${[...expected, -1].findIndex((id, at) => id !== tokens[at])}`);

  const measures = lensMeasures(true, g, rho);
  for (const [index, signals] of (await signalsFor(engine, reference, { measures })).entries()) {
    for (const [name, all] of Object.entries(errors)) {
      const values = [reference[name][index]].flat();
      all.push(mean([signals[name]].flat().map((value, layer) => Math.abs(value - values[layer]))));
    }
    const isDeep = reference.settlingDepth[index] >= Math.ceil(rho * layers);
    deepTokens += Number(isDeep);
    sameFlags.push(Number(signals.deep === isDeep));
  }
}
console.log(`${model.name} on ${info.gpus.join(", ") || "the CPU"}, against ${made.source}`);
console.log(`${sameFlags.length} tokens, ${deepTokens} of them deep; 95% intervals over tokens`);
console.log(`same prompt token ids: ${samePrompts} of ${cases.length}`);
for (const [name, values] of Object.entries(errors)) {
  console.log(`mean ${name} error: ${mean(values).toFixed(4)} ± ${margin(values).toFixed(4)}`);
}
const agreement = shareInterval(mean(sameFlags), sameFlags.length);
console.log(`same deep flag: ${percent(agreement.value)} (${percentRange(agreement)})`);
