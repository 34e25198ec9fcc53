import type { StrategyDefinition } from "./definition.js";
import { STRATEGIES } from "./registry.js";
import { SAMPLE_OPTIONS } from "./sampler.js";

export function usage({ name, size }: StrategyDefinition<never>): string {
  return size ? `${name}@${size.default}` : name;
}

/** With their defaults. Most strategies take `SAMPLE_OPTIONS`, so those are listed once, apart. */
export function ownOptions({ options }: StrategyDefinition<never>): string[] {
  return Object.entries(options)
    .filter(([key]) => !(key in SAMPLE_OPTIONS))
    .map(([key, option]) => (option.default === undefined ? key : `${key}=${option.default}`));
}

export function strategyHelp(inEvaluation: boolean): string {
  const width = Math.max(...STRATEGIES.map((strategy) => usage(strategy).length));
  const lines = STRATEGIES.filter(({ mark }) => inEvaluation || !mark).flatMap((strategy) => {
    const options = ownOptions(strategy).join(", ");
    const line = `  ${usage(strategy).padEnd(width)}  ${strategy.summary}`;
    return options ? [line, `  ${"".padEnd(width)}    options: ${options}`] : [line];
  });
  return [
    "Strategies, with their defaults:",
    ...lines,
    "Those that sample also take budget=TOKENS and temperature=T: cons@8:budget=128",
    "A correction's @n is its rounds. a+b has b correct the reply of a: cove+rci, cons@8+rci",
  ].join("\n");
}
