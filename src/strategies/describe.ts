import type { NumberOption, StrategyDefinition, WordOption } from "./definition.js";
import { STRATEGIES } from "./registry.js";
import { SAMPLE_OPTIONS } from "./sampler.js";

function usage({ name, size }: StrategyDefinition<never>): string {
  return size ? `${name}@${size.default}` : name;
}

function optionUsage([key, option]: [string, NumberOption | WordOption]): string {
  return option.default === undefined ? key : `${key}=${option.default}`;
}

/** Most strategies take these, so they are listed once. */
const ownOptions = ({ options }: StrategyDefinition<never>): [string, NumberOption | WordOption][] =>
  Object.entries(options).filter(([key]) => !(key in SAMPLE_OPTIONS));

export function strategyHelp(inEvaluation: boolean): string {
  const width = Math.max(...STRATEGIES.map((strategy) => usage(strategy).length));
  const lines = STRATEGIES.filter(({ mark }) => inEvaluation || !mark).flatMap((strategy) => {
    const options = ownOptions(strategy).map(optionUsage).join(", ");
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

/** The table in docs/strategies.md; a test keeps the two alike. */
export function strategyTable(): string {
  const rows = STRATEGIES.map((strategy) => {
    const options = ownOptions(strategy).map((option) => `\`${optionUsage(option)}\``);
    return `| \`${usage(strategy)}\` | ${strategy.summary} | ${options.join(", ")} |`;
  });
  return ["| Strategy | What it does | Options |", "|---|---|---|", ...rows].join("\n");
}
