/** The file that `tune` writes and `auto` follows. docs/formats.md describes it. */
import { closeSync, openSync, readSync } from "node:fs";
import * as z from "zod/mini";
import { isObject } from "../answers/json-value.js";
import { InputError, messageOf } from "../core/errors.js";
import { unreadable } from "../core/file-errors.js";
import { refuseNewerFormat } from "../core/format-version.js";
import { omit } from "../core/pick.js";
import { quote } from "../core/suggest.js";
import { CLUES, MOST_COEFFICIENT, type Policy, SIGNALS } from "../strategies/auto/policy.js";
import { MOST_SAMPLES } from "../strategies/definition.js";
import { between, flag, type Rule, whole } from "./check.js";

export const POLICY_VERSION = 1;
const MOST_BYTES = 1_000_000;
const FIX = "Name a file that thinkfold tune wrote.";

/** The content of a policy file. */
export interface PolicyFile extends Policy {
  version: number;
  /** What it was tuned on, for people to read. */
  about?: unknown;
}

function coefficients(names: readonly string[]): Rule {
  const [number, range] = between(-MOST_COEFFICIENT, MOST_COEFFICIENT);
  const schema = z.strictObject(Object.fromEntries(names.map((name) => [name, number])));
  return [schema, `an object with ${range} for each of ${names.join(", ")}`];
}

const RULES: Record<keyof Policy, Rule> = {
  effort: between(0, 1),
  samples: whole(1, MOST_SAMPLES),
  weights: coefficients(SIGNALS),
  readsLayers: flag,
  confidence: coefficients(CLUES),
  usual: [
    z.strictObject({ tokens: between(1, 1e8)[0], selfCertainty: between(-1e6, 1e6)[0] }),
    "an object with tokens, at least 1, and selfCertainty",
  ],
};

/** Its fields come back in one order, so that equal policies have equal digests. */
function checked(value: unknown, name: string): Policy {
  const bad = (problem: string): InputError => new InputError("bad-file", `${name} ${problem}`);
  refuseNewerFormat(name, value, POLICY_VERSION);
  if (!isObject(value) || value.version !== POLICY_VERSION || !("weights" in value))
    throw bad(`is not a policy. ${FIX}`);
  const fields = omit(value, ["version", "about"]);
  const stray = Object.keys(fields).find((field) => !Object.hasOwn(RULES, field));
  if (stray !== undefined) throw bad(`has the unknown field ${quote(stray)}. Remove it.`);
  const entries = Object.entries(RULES).map(([field, [schema, wanted]]) => {
    const parsed = schema.safeParse(fields[field]);
    if (!parsed.success) throw bad(`needs ${field} to be ${wanted}. Mend it, or tune again.`);
    return [field, parsed.data];
  });
  return Object.fromEntries(entries) as Policy;
}

function readStart(path: string): Buffer {
  const descriptor = openSync(path, "r");
  try {
    const bytes = Buffer.allocUnsafe(MOST_BYTES + 1);
    let length = 0;
    for (let read = 1; read > 0 && length < bytes.length; length += read) {
      read = readSync(descriptor, bytes, length, bytes.length - length, null);
    }
    return bytes.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

function readJson(path: string): unknown {
  let bytes: Buffer;
  try {
    bytes = readStart(path);
  } catch (error) {
    throw unreadable(path, error);
  }
  if (bytes.length > MOST_BYTES) throw new InputError("bad-file", `${path} is too large for a policy. ${FIX}`);
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new InputError("bad-file", `${path} is not JSON in UTF-8 (${messageOf(error)}). Mend it, or tune again.`);
  }
}

/** Reads a path, or checks a file's content. It is small, and `plan` must refuse a bad one before any download. */
export function policyOf(given: string | PolicyFile | undefined): Policy | undefined {
  if (given === undefined) return undefined;
  return typeof given === "string" ? checked(readJson(given), given) : checked(given, "The option policy");
}

/** The option with its file read, for a caller that plans many questions and must not see the file change. */
export function loadedPolicy(given: string | PolicyFile | undefined): PolicyFile | undefined {
  const policy = policyOf(given);
  return policy && { version: POLICY_VERSION, ...policy };
}
