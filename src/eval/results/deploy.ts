/** The command and the line of code that run a row's strategy as the evaluation did. */

import { SERVER_OPTIONS } from "../../models/remote/options.js";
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
/** A repository of the hub, or a file. */
const IS_LOADABLE = /[/\\]|\.gguf$/i;

const UNLISTED: Record<string, string> = {
  schema: "your schema (for serve, in each request's response_format)",
  fields: "your fields (for serve, in each request's thinkfold.fields)",
  [RECORDED_SETTINGS]: RECORDED_SETTINGS,
};

/** One word of a POSIX shell. Characters that cannot be shown are spelled out, in the quotes that read them back. */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text)) return text;
  if (printable(text) === text) return `'${text.replaceAll("'", "'\\''")}'`;
  return `$'${printable(text.replace(/[\\']/g, "\\$&"))}'`;
}

function flagText([name, value]: [string, Options[string]]): string {
  // Its flag is given once for each path.
  if (name === "corpus" && Array.isArray(value)) return value.map((path) => flagText([name, path])).join(" ");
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

/** `--choices` is split at its commas, and each part is trimmed. */
const fitsFlag = (choices: unknown): boolean =>
  !Array.isArray(choices) || choices.every((choice) => !choice.includes(",") && choice === choice.trim());

/** A pool names its model at most, and without more the lines would load another one, or none. */
function missingPlace({ model, baseUrl }: Options): string | undefined {
  if (baseUrl !== undefined || IS_LOADABLE.test(String(model))) return undefined;
  return model === undefined ? "the model (--model, and --base-url for a server)" : "the model's server (--base-url)";
}

/** Null for a user's own function, which no spec names. */
export function deploymentOf(row: Row, { model, setup }: Cell): Deployment | null {
  if (row.strategy !== DRAFT && isOwnFunction(row)) return null;
  const strategy = row.strategy === DRAFT ? DEFAULT_DRAFTER : row.strategy;
  const known: Setup = setup ?? { options: model === UNNAMED_MODEL ? {} : { model }, unlisted: [RECORDED_SETTINGS] };
  const unused = unusedBy(row, known);
  const used: Options = { strategy, ...omit<Options, string>(known.options, unused) };
  const models = row.stages && known.models;
  const configured = models?.filter((one) => one.name !== one.model).map(({ name }) => name) ?? [];
  // A policy knows a model by the name that the run gave it. `solve()` finds its last one among `models`.
  const isByName = configured.includes(model);
  const options = isByName ? omit<Options, string>(used, ["model", ...SERVER_OPTIONS]) : used;
  const flags = {
    ...omit<Options, string>(options, fitsFlag(used.choices) ? [] : ["choices"]),
    ...(isByName && { model }),
  };
  const alsoNeeds = [
    !isByName && missingPlace(used),
    configured.length > 0 && `the thinkfold.json that defines ${configured.join(", ")} (for serve)`,
    !fitsFlag(used.choices) && "your choices (for serve, in each request's thinkfold.choices)",
    ...known.unlisted.filter((name) => !unused.includes(name)).map((name) => UNLISTED[name] ?? `your option ${name}`),
  ];
  return {
    command: ["npx thinkfold serve", ...Object.entries(flags).map(flagText)].join(" "),
    code: `await solve(question, ${literal({ ...options, ...(models && { models }) })});`,
    alsoNeeds: alsoNeeds.filter((need) => typeof need === "string"),
  };
}

/** What turns a run under `--match` into a certified policy. */
export function matchCommand(runs: readonly string[], match: Match): string {
  const paths = runs.map((run) => shellWord(run.startsWith("-") ? `./${run}` : run));
  const flags = Object.entries({ match: fullName(match), tolerance: TOLERANCE, out: "policy.json" }).map(flagText);
  return ["npx thinkfold tune", ...paths, ...flags].join(" ");
}
