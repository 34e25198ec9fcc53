/** The command and the line of code that run a row's strategy as the evaluation did. */

import { DEFAULT_DRAFTER } from "../../strategies/spec.js";
import { omit } from "../../support/pick.js";
import { printable } from "../../support/printable.js";
import { asFlag } from "../../support/suggest.js";
import { UNNAMED_MODEL } from "../measure/replayer.js";
import { RECORDED_SETTINGS } from "../plan/setup.js";
import { DRAFT } from "../plan/sweep.js";
import type { Cell, Setup } from "../store/records.js";
import { isOwnFunction } from "./row-spec.js";
import type { Deployment, Match, Row } from "./summary.js";
import { fullName } from "./wording.js";

type Options = Setup["options"];

const CORRECTION_OPTIONS = ["critic", "corpus", "search", "prompts"];
const TOLERANCE = 0.05;

/** One word of a POSIX shell. Characters that cannot be shown are spelled out, in the quotes that read them back. */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text)) return text;
  if (printable(text) === text) return `'${text.replaceAll("'", "'\\''")}'`;
  return `$'${printable(text.replace(/[\\']/g, "\\$&"))}'`;
}

function flagText([name, value]: [string, Options[string]]): string {
  const text = typeof value === "boolean" ? (value ? "on" : "off") : String(value);
  return `${asFlag(name)}${text.startsWith("-") ? "=" : " "}${shellWord(text)}`;
}

function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object" || value === null) return printable(JSON.stringify(value));
  const members = Object.entries(value).map(([name, member]) => `${name}: ${literal(member)}`);
  return `{ ${members.join(", ")} }`;
}

/** The run's options that only its other strategies use. */
function unusedBy({ strategy, family, verifierTokens }: Row, { policyFor = [] }: Setup): string[] {
  return [
    ...(policyFor.includes(strategy) ? [] : ["policy"]),
    ...(verifierTokens > 0 || family === "search" ? [] : ["verifier"]),
    ...(family === "correction" ? [] : CORRECTION_OPTIONS),
  ];
}

/** Null for a user's own function, which no spec names. */
export function deploymentOf(row: Row, { model, setup }: Cell): Deployment | null {
  if (row.strategy !== DRAFT && isOwnFunction(row)) return null;
  const strategy = row.strategy === DRAFT ? DEFAULT_DRAFTER : row.strategy;
  const known: Setup = setup ?? { options: model === UNNAMED_MODEL ? {} : { model }, unlisted: [RECORDED_SETTINGS] };
  const unused = unusedBy(row, known);
  const options = { strategy, ...omit<Options, string>(known.options, unused) };
  const models = row.stages && setup?.models;
  return {
    command: ["npx thinkfold serve", ...Object.entries(options).map(flagText)].join(" "),
    code: `await solve(question, ${literal({ ...options, ...(models && { models }) })});`,
    alsoNeeds: known.unlisted.filter((name) => !unused.includes(name)),
  };
}

/** What turns a run under `--match` into a certified policy. */
export function matchCommand(runs: readonly string[], match: Match): string {
  const paths = runs.map((run) => shellWord(run.startsWith("-") ? `./${run}` : run));
  const flags = Object.entries({ match: fullName(match), tolerance: TOLERANCE, out: "policy.json" }).map(flagText);
  return ["npx thinkfold tune", ...paths, ...flags].join(" ");
}
