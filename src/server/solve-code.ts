/** The program that repeats a request through `solve()`, with this server's settings written out. */

import { namesIn } from "../options/row.js";
import { CRITIC } from "../runtime/branch.js";
import type { Result } from "../runtime/result.js";
import { SAMPLING_ROWS } from "../session/options/model-rows.js";
import { CEILINGS } from "../session/options/table.js";
import type { Plan } from "../session/plan.js";
import { partsOf } from "../strategies/spec.js";
import { isObject } from "../support/json-value.js";
import { pick } from "../support/pick.js";
import { IS_PLACE, type Served } from "./catalogue.js";
import type { ChatTarget } from "./target.js";

/** The options whose values a client may know. */
const SHOWN = [...namesIn(SAMPLING_ROWS), ...CEILINGS, "thinking", "reasoningEffort", "examples", "prices"] as const;

/** A terminal or an editor acts on these, or hides them. */
const UNPRINTABLE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/** A setting that the server keeps from its clients. The program reads it from a variable. */
class Withheld {
  constructor(
    readonly variable: string,
    readonly meaning: string,
    readonly isJson = false,
  ) {}
}

function keyOf(key: string): string {
  // Written any other way, it would set the object's prototype.
  if (key === "__proto__") return '["__proto__"]';
  return /^[a-z_$][\w$]*$/i.test(key) ? key : literal(key, []);
}

/** Adds to `withheld` those that it meets. */
function literal(value: unknown, withheld: Withheld[], indent = ""): string {
  if (value instanceof Withheld) {
    withheld.push(value);
    return value.isJson ? `JSON.parse(setting("${value.variable}"))` : `setting("${value.variable}")`;
  }
  if (Array.isArray(value)) return `[${value.map((item) => literal(item, withheld, indent)).join(", ")}]`;
  if (isObject(value)) {
    const inner = `${indent}  `;
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    const lines = entries.map(([key, item]) => `${inner}${keyOf(key)}: ${literal(item, withheld, inner)},\n`);
    return `{\n${lines.join("")}${indent}}`;
  }
  return JSON.stringify(value).replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `role` begins the names of its variables. */
function modelOptions({ name, origin, remote, sampling, prices }: Served, role: string): Record<string, unknown> {
  const model = (remote?.name ?? origin.model) || name;
  const isPrivate = model !== name && IS_PLACE.test(model);
  return {
    model: isPrivate ? new Withheld(`${role}_PATH`, "where that model's file is") : model,
    baseUrl: remote && new Withheld(`${role}_BASE_URL`, "that model's server. If it wants a key, add apiKeyEnv too"),
    dialect: isObject(origin.dialect)
      ? new Withheld(`${role}_DIALECT`, "that model's dialect, as JSON", true)
      : origin.dialect,
    lensModel: origin.lensModel && new Withheld(`${role}_LENS`, "the server's --lens-model"),
    sampling,
    prices,
  };
}

function modelsOf({ served, others }: ChatTarget, { session }: Plan): Record<string, unknown> {
  const named = (model: Served, role: string): object => ({ name: model.name, ...modelOptions(model, role) });
  const generator = { ...served, prices: session.generator.prices };
  const own = modelOptions(generator, "MODEL");
  const critic = others.get(CRITIC);
  const rest = [...others].filter(([key]) => key !== CRITIC && key !== served.name).map(([, model]) => model);
  return {
    ...(own.model === served.name && !served.sampling && !served.prices ? own : { model: named(generator, "MODEL") }),
    models: rest.length > 0 ? rest.map((model, index) => named(model, `MODEL_${index + 1}`)) : undefined,
    critic: critic && named(critic, "CRITIC"),
  };
}

function withheldOptions({ session, strategy }: Plan): Record<string, Withheld | undefined> {
  const parts = partsOf(strategy);
  const comesWithPolicy = strategy.stages && session.system === strategy.policy?.cascade?.settings?.system;
  const given = (isUsed: unknown, ...setting: ConstructorParameters<typeof Withheld>): Withheld | undefined =>
    isUsed ? new Withheld(...setting) : undefined;
  return {
    system: given(session.system && !comesWithPolicy, "SYSTEM_PROMPT", "the server's --system"),
    policy: given(session.policy && parts.some(({ policy }) => policy), "POLICY", "the server's --policy"),
    corpus: given(
      session.search && parts.some(({ definition }) => definition?.tools),
      "CORPUS",
      "the server's --corpus. If it has --search instead, rename the option",
    ),
    prompts: given(session.prompts && strategy.drafter, "PROMPTS", "the JSON in the server's --prompts", true),
  };
}

function settingsReader(withheld: readonly Withheld[]): string[] {
  if (withheld.length === 0) return [];
  return [
    "// The server keeps these settings to itself. Set them as environment variables.",
    ...withheld.map(({ variable, meaning }) => `//   ${variable}: ${meaning}.`),
    "function setting(name) {",
    '  if (!process.env[name]) throw new Error("Set the environment variable " + name);',
    "  return process.env[name];",
    "}",
    "",
  ];
}

/** `verifier` is the name of the one that the plan uses. */
export function solveCode(plan: Plan, target: ChatTarget, verifier: string | undefined, { seed }: Result): string {
  const { session, schema, strategy } = plan;
  const messages = plan.messages.slice(session.system ? 1 : 0);
  const options = {
    ...modelsOf(target, plan),
    strategy: strategy.spec,
    seed,
    ...(schema ? { schema: schema.json } : pick(session, ["answerType", "choices"])),
    ...pick(session, SHOWN),
    verifier,
    ...withheldOptions(plan),
  };
  const withheld: Withheld[] = [];
  const question = literal(messages.length === 1 ? messages[0]?.content : messages, withheld);
  const call = `const result = await solve(${question}, ${literal(options, withheld)});`;
  return [
    'import { solve } from "thinkfold";',
    "",
    ...settingsReader(withheld),
    call,
    "console.log(result.answer, result.tally);",
    "",
  ].join("\n");
}
