import type { NumberOption, StrategyDefinition, WordOption } from "./definition.js";
import { STRATEGIES } from "./registry.js";

function usage({ name, size }: StrategyDefinition<never>): string {
  return size ? `${name}@${size.default}` : name;
}

function optionUsage([key, option]: [string, NumberOption | WordOption]): string {
  return option.default === undefined ? key : `${key}=${option.default}`;
}

export function strategyHelp(): string {
  const width = Math.max(...STRATEGIES.map((strategy) => usage(strategy).length));
  const lines = STRATEGIES.flatMap((strategy) => {
    const options = Object.entries(strategy.options).map(optionUsage).join(", ");
    const line = `  ${usage(strategy).padEnd(width)}  ${strategy.summary}`;
    return options ? [line, `  ${"".padEnd(width)}    options: ${options}`] : [line];
  });
  return ["Strategies, with their defaults:", ...lines].join("\n");
}

/** The table in docs/strategies.md; a test keeps the two alike. */
export function strategyTable(): string {
  const rows = STRATEGIES.map((strategy) => {
    const options = Object.entries(strategy.options).map((option) => `\`${optionUsage(option)}\``);
    return `| \`${usage(strategy)}\` | ${strategy.summary} | ${options.join(", ")} |`;
  });
  return ["| Strategy | What it does | Options |", "|---|---|---|", ...rows].join("\n");
}
