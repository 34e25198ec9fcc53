import { InputError } from "../support/errors.js";
import { nearest, quote, suggestion } from "../support/suggest.js";

const REWARD_FORMATS = ["pooling", "signs"] as const;
export type RewardFormat = (typeof REWARD_FORMATS)[number];

export type VerifierSpec =
  | { kind: "self" }
  | { kind: "reader" | "judge"; model: string }
  | { kind: "prm"; model: string; format: RewardFormat | undefined }
  | { kind: "probe" | "module"; file: string };

const WORDS = ["self", "judge", "prm"];
const FORMS = "Use self, judge:MODEL, prm:MODEL, a probe's .safetensors file or a JavaScript module.";

/** Needs no model and no file, so a mistyped spec never waits for either. */
export function parseVerifier(spec: string): VerifierSpec {
  const refuse = (problem: string): InputError =>
    new InputError("bad-option", `The verifier ${quote(spec)} ${problem}`);
  const [, typed = "", variant, given] = /^([^@:]*)(?:@([^:]*))?(?::(.*))?$/s.exec(spec.trim()) ?? [];
  const word = typed.toLowerCase();
  if (!WORDS.includes(word)) {
    if (/\.safetensors(@.+)?$/is.test(spec)) return { kind: "probe", file: spec };
    if (/\.[cm]?[jt]s$/i.test(spec)) return { kind: "module", file: spec };
    const near = nearest(word, WORDS);
    throw refuse(`is unknown. ${near === undefined ? "" : `Did you mean "${near}"? `}${FORMS}`);
  }
  if (variant !== undefined && word !== "prm") throw refuse(`takes nothing after @. Write ${word}:MODEL.`);
  if (word === "self" && given === undefined) return { kind: "self" };
  const model = given?.trim();
  if (!model) throw refuse(`lacks a model. Write ${word}:MODEL.`);
  if (word !== "prm") return { kind: word === "self" ? "reader" : "judge", model };
  const format = REWARD_FORMATS.find((known) => known === variant?.toLowerCase());
  if (variant !== undefined && !format) throw refuse(`has an unknown format. ${suggestion(variant, REWARD_FORMATS)}`);
  return { kind: "prm", model, format };
}
