import { readFileSync } from "node:fs";

export const PARITY = JSON.parse(
  readFileSync(new URL("../fixtures/parity-smollm2-135m.json", import.meta.url), "utf8"),
);

/** Feeds a reference's tokens to the engine one by one and returns each one's signals. */
export async function signalsFor(engine, { promptTokens, greedyTokens }, extra = {}) {
  const id = 1e9;
  const sampling = { temperature: 0, topP: 1, topK: 0, minP: 0 };
  const start = { type: "start", branch: id, question: id, tokens: promptTokens, promptLength: promptTokens.length };
  const commands = [{ ...start, sampling, seed: 0, position: 0, given: greedyTokens, ...extra }];
  const signals = [];
  while (signals.length < greedyTokens.length) {
    const drawn = await engine.call("step", { commands: commands.splice(0), ready: [id] });
    signals.push(...drawn.map((token) => token.signals));
  }
  const end = [
    { type: "release", branch: id },
    { type: "close", question: id },
  ];
  await engine.call("step", { commands: end, ready: [] });
  return signals;
}
