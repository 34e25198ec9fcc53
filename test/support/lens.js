export const lensMeasures = (everyLayer, g = 0.5, rho = 0.85) => ({
  lens: { g, rho, everyLayerUntil: everyLayer ? Number.MAX_SAFE_INTEGER : 0 },
});

let nextId = 2e9;

/** Runs one branch for each of `starts` on the engine itself, for `length` tokens, and returns their signals. */
export async function runBranches(engine, tokens, starts, length) {
  const question = nextId++;
  const sampling = { temperature: 0.7, topP: 1, topK: 0, minP: 0 };
  const common = { type: "start", question, tokens, promptLength: tokens.length, sampling, position: 0 };
  const commands = starts.map((start) => ({ ...common, branch: nextId++, ...start }));
  const signals = new Map(commands.map(({ branch }) => [branch, []]));
  for (let left = starts.length; left > 0; ) {
    for (const drawn of await engine.call("step", { commands: commands.splice(0), ready: [question] })) {
      if (signals.get(drawn.branch).push(drawn.signals) < length) continue;
      commands.push({ type: "release", branch: drawn.branch });
      left--;
    }
  }
  await engine.call("step", { commands: [...commands, { type: "close", question }], ready: [] });
  return [...signals.values()];
}

/** Each token's flag by both lenses. Twins with one seed share a slot, so both read the very same states. */
export async function bothLenses(engine, tokens, { samples, length, g, rho }) {
  await engine.call("openLens", null);
  const starts = Array.from({ length: 2 * samples }, (_, index) => ({
    seed: index >> 1,
    measures: lensMeasures(index % 2 === 1, g, rho),
  }));
  const branches = await runBranches(engine, tokens, starts, length);
  const flags = (parity) =>
    branches.filter((_, index) => index % 2 === parity).flatMap((all) => all.map((s) => s.deep));
  return { fast: flags(0), naive: flags(1) };
}
