import { posix } from "node:path";
import { InputError } from "../../../../support/errors.js";
import type { ModelFiles } from "../types.js";
import { splitFilesOf, stemOf } from "./split-names.js";

/** One model among a source's GGUF files. */
export interface GgufChoice {
  /** The file name without folder, part number and extension. */
  name: string;
  quantisation?: string;
  parts: [string, ...string[]];
}

/** Good and quick first, then near-exact but large, then small and poor. */
const PREFERRED = [
  ...["Q4_K_M", "Q4_0", "Q8_0", "Q5_K_M", "Q6_K", "Q4_K_S", "Q4_K", "Q4_K_XL", "Q5_K_S", "Q5_0", "IQ4_XS", "IQ4_NL"],
  ...["Q4_1", "Q5_1", "MXFP4", "F16", "BF16", "F32", "Q3_K_L", "Q3_K_M", "Q3_K_S", "Q2_K"],
];
const QUANTISATION = /(?<![A-Z\d])(?:[IT]?Q\d(?:_(?:\d|K|X{0,2}[SML]|NL))*|BF16|FP?16|FP?32|(?:MX|NV)FP4)(?![A-Z\d])/g;
/** Heads for speculative decoding, which cannot run alone, by the marks that llama.cpp knows them by. */
const DRAFT_HEAD = /(?:mtp|eagle3|dflash|dspark)-/;
const MAX_LISTED = 30;

function quantisationIn(text: string): string | undefined {
  return text.toUpperCase().match(QUANTISATION)?.at(-1)?.replace(/^FP/, "F");
}

/** The models in a source's GGUF files; of two copies of one, the unsplit and the less deeply nested comes first. */
export function ggufChoices(source: ModelFiles): GgufChoice[] {
  const choices = new Map<string, GgufChoice>();
  for (const path of source.files.keys()) {
    if (!/\.gguf$/i.test(path) || /mmproj/i.test(path)) continue;
    const parts = splitFilesOf(path);
    const quantisation = quantisationIn(stemOf(path));
    if (quantisation === undefined && /imatrix/i.test(path)) continue;
    choices.set(parts[0], { name: posix.basename(stemOf(path)), quantisation, parts });
  }
  const depth = (choice: GgufChoice): number => choice.parts[0].split("/").length;
  const all = [...choices.values()];
  const models = all.filter(({ name }) => !DRAFT_HEAD.test(name));
  // Where every file has such a mark, it is part of the model's own name.
  return (models.length > 0 ? models : all).sort((a, b) => a.parts.length - b.parts.length || depth(a) - depth(b));
}

/** The different models that fit `variant`, or with none given, that have the most preferred quantisation. */
export function matchingChoices(choices: readonly GgufChoice[], variant: string | undefined): GgufChoice[] {
  let matches: GgufChoice[];
  if (variant === undefined) {
    const present = choices.map((choice) => choice.quantisation);
    const best = PREFERRED.find((type) => present.includes(type)) ?? present.find((type) => type !== undefined);
    matches = choices.filter((choice) => choice.quantisation === best);
  } else {
    const wanted = variant.replace(/\.GGUF$/, "");
    matches = choices.filter((choice) => choice.name.toUpperCase() === wanted);
    // Unsloth's files, and so their users, put "UD-" before the quantisation.
    const type = wanted
      .replace(/^UD-/, "")
      .replace(/^FP/, "F")
      .replace(/^MXFP4_MOE$/, "MXFP4");
    if (matches.length === 0) matches = choices.filter((choice) => choice.quantisation === type);
  }
  return matches.filter((choice, index) => matches.findIndex((other) => other.name === choice.name) === index);
}

function listed(words: readonly string[]): string {
  const distinct = [...new Set(words)].sort();
  return distinct.slice(0, MAX_LISTED).join(", ") + (distinct.length > MAX_LISTED ? ", …" : "");
}

export function chooseGguf(source: ModelFiles, variant: string | undefined): GgufChoice {
  const choices = ggufChoices(source);
  const matches = matchingChoices(choices, variant);
  const [choice] = matches;
  if (choice === undefined) {
    const available = listed(choices.map(({ quantisation, name }) => quantisation ?? name));
    throw new InputError("unknown-model", `${source.label} has no ${variant} GGUF. Use one of: ${available}.`);
  }
  if (matches.length > 1) {
    const names = listed(matches.map(({ name }) => name));
    throw new InputError("unknown-model", `${source.label} has several models. Name one after a colon: ${names}.`);
  }
  const missing = choice.parts.find((path) => !source.files.has(path));
  if (missing !== undefined) {
    throw new InputError("bad-model", `${source.label} lacks the part ${missing}. Add it, or use another GGUF.`);
  }
  return choice;
}
