/** The file that `tune` writes and `auto`, `direct` or `cascade` follows. docs/formats.md describes it. */

import * as z from "zod/mini";
import { BOOLEAN, between, type Rule, wholeNumber } from "../options/rules.js";
import { refuseNewerFormat } from "../storage/format-version.js";
import {
  CONFIDENCE_FEATURES,
  DEFAULT_POLICY,
  MAX_COEFFICIENT,
  POLICY_SIGNALS,
  type Policy,
  TUNED_ON,
  type TunedOn,
} from "../strategies/auto/policy.js";
import { MAX_SAMPLES } from "../strategies/definition.js";
import type { PolicyFile } from "../strategies/policy-content.js";
import { InputError } from "../support/errors.js";
import { isObject } from "../support/json-value.js";
import { omit } from "../support/pick.js";
import { quote } from "../support/suggest.js";
import { readSmallJson } from "../tables/small-file.js";
import { CASCADE_FIELDS, checkedCascade, labelCorrection } from "./cascade-file.js";

export const POLICY_VERSION = 3;
const MAX_BYTES = 1_000_000;

/** A schema, and what it accepts in words. */
type FieldCheck = [z.ZodMiniType, string];

const by = ({ accepts, wanted }: Rule): FieldCheck => [z.custom(accepts), wanted];

function coefficients(fields: readonly string[]): FieldCheck {
  const [number, range] = by(between(-MAX_COEFFICIENT, MAX_COEFFICIENT));
  const schema = z.strictObject(Object.fromEntries(fields.map((name) => [name, number])));
  return [schema, `an object with ${range} for each of ${fields.join(", ")}`];
}

const RULES: Record<Exclude<keyof Policy, symbol | "labels" | "cascade">, FieldCheck> = {
  effort: by(between(0, 1)),
  samples: by(wholeNumber(1, MAX_SAMPLES)),
  weights: coefficients(POLICY_SIGNALS),
  readsLayers: by(BOOLEAN),
  confidence: coefficients(CONFIDENCE_FEATURES),
  usual: [
    z.strictObject({ tokens: by(between(1, 1e8))[0], selfCertainty: by(between(-1e6, 1e6))[0] }),
    "an object with tokens, at least 1, and selfCertainty",
  ],
};

const LABELS: FieldCheck = [labelCorrection, "an object with a scale above 0, and a bias for each label"];

const names = z.array(z.string().check(z.minLength(1)));
const tunedOn = z.strictObject({ models: names, tasks: names });
const aboutInVersion1 = z.object({ pools: z.array(z.object({ model: z.string() })) });

/** Version 1 has only its notes to tell by, where a pool that names no model is called "recorded". */
function tunedOnIn(file: Record<string, unknown>): TunedOn | undefined {
  if (file.version !== 1) return tunedOn.safeParse(file.tunedOn).data;
  const { pools = [] } = aboutInVersion1.safeParse(file.about).data ?? {};
  return { models: [...new Set(pools.map(({ model }) => model))].filter((model) => model !== "recorded") };
}

/** Its fields come back in one order, so that equal policies have equal digests. */
function checked(value: unknown, name: string): Policy {
  const bad = (problem: string): InputError => new InputError("bad-file", `${name} ${problem}`);
  refuseNewerFormat(name, value, POLICY_VERSION);
  const parts = ["weights", ...(isObject(value) && value.version === POLICY_VERSION ? ["labels", "stages"] : [])];
  if (
    !isObject(value) ||
    ![1, 2, POLICY_VERSION].includes(value.version as number) ||
    !parts.some((part) => part in value)
  )
    throw bad(
      `is not a policy. Name a file that thinkfold tune wrote, or write { "version": ${POLICY_VERSION}, "stages": [...] }.`,
    );
  const isCascade = parts.includes("stages") && "stages" in value;
  const own = isCascade ? [...CASCADE_FIELDS, "certificate"] : value.version === 1 ? [] : ["tunedOn"];
  const fields: Record<string, unknown> = omit(value, ["version", "about", ...own]);
  const known = isCascade ? [] : [...("weights" in value ? Object.keys(RULES) : []), ...parts];
  const stray = Object.keys(fields).find((field) => !known.includes(field));
  if (stray !== undefined) throw bad(`has the unknown field ${quote(stray)}. Remove it.`);
  if (isCascade) return { ...DEFAULT_POLICY, cascade: checkedCascade(value, bad) };
  const rules = { ...("weights" in value && RULES), ...("labels" in value && { labels: LABELS }) };
  const entries = Object.entries(rules).map(([field, [schema, wanted]]) => {
    const parsed = schema.safeParse(fields[field]);
    if (!parsed.success) throw bad(`needs ${field} to be ${wanted}. Mend it, or tune again.`);
    return [field, parsed.data];
  });
  const scope = tunedOnIn(value);
  if (!scope)
    throw bad("needs tunedOn to be an object with two lists of names, models and tasks. Mend it, or tune again.");
  return { ...DEFAULT_POLICY, ...Object.fromEntries(entries), [TUNED_ON]: scope };
}

/** Reads a path, or checks a file's content. It is small, and a bad one must be refused before any download. */
export function policyOf(given: string | PolicyFile | undefined): Policy | undefined {
  if (given === undefined) return undefined;
  return typeof given === "string"
    ? checked(readSmallJson(given, MAX_BYTES), given)
    : checked(given, "The option policy");
}
