/** The embedded model whose hidden states a probe belongs to. */
import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { guessAnswerFormat } from "../../answers/guess.js";
import type { ModelTraits, Weights } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";
import { buildTask } from "../../task/task.js";
import { reviewPrompt } from "./review-prompt.js";

/**
 * The prompt before a solution. The backbone's own solutions follow the generation prompt (`examples` or
 * `instruction`), and other models' follow a request to `review` them. Probes of version 1 use `plain`, the bare
 * question.
 */
export const PROMPT_STYLES = ["examples", "instruction", "review", "plain"] as const;
export type PromptStyle = (typeof PROMPT_STYLES)[number];

/** Whether this is a generation prompt, under which hidden states need no extra forward pass. */
export const isOwnStyle = (style: PromptStyle): boolean => style === "examples" || style === "instruction";

export interface Backbone {
  /** As `--model` takes it. */
  model: string;
  quantisation: string;
  /** Tells its weights from those of another model of the same shape, such as a fine-tune. */
  digest: string;
  /** Counted from 0. */
  layers: number[];
  width: number;
  prompt: PromptStyle;
}

export const stateLengthOf = ({ layers, width }: Backbone): number => layers.length * width;

/** The middle layers hold more of what a verifier needs than the last, which is busy with the next token. */
export function defaultLayers(depth: number, style: PromptStyle): number[] {
  // A review runs the model only up to the deepest layer read, so shallower layers are cheaper.
  const shares = style === "review" ? [0.53, 0.58] : [0.54, 0.75];
  return [...new Set(shares.map((share) => Math.min(depth - 1, Math.round(share * depth))))];
}

export function promptFor(question: string, style: PromptStyle): Prompt {
  if (style === "review") return reviewPrompt(question);
  const messages = [{ role: "user" as const, content: question }];
  if (style === "plain") return { messages, thinking: false };
  return buildTask(messages, { format: guessAnswerFormat(question), examples: style === "examples" }).prompt;
}

const PIECES = 64;
const PIECE_BYTES = 4096;
/** Pieces are counted from the file's end, where the tensors are, so that its metadata may differ. */
const STRIDE_SHARE = 0.8 / PIECES;

const digests = new WeakMap<Weights, string>();

function sampleFile({ path }: Weights, weightBytes: number): string {
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const hash = createHash("sha256").update(String(weightBytes));
    const stride = Math.floor(Math.min(size, weightBytes) * STRIDE_SHARE);
    const buffer = Buffer.alloc(PIECE_BYTES);
    for (let piece = 0; piece < PIECES; piece++) {
      const position = Math.max(0, size - PIECE_BYTES - piece * stride);
      hash.update(buffer.subarray(0, readSync(file, buffer, 0, PIECE_BYTES, position)));
    }
    return hash.digest("hex").slice(0, 16);
  } finally {
    closeSync(file);
  }
}

/** A hash of pieces spread over the weights: hashing gigabytes would delay every start. */
export function digestOf(weights: Weights, weightBytes = 0): string {
  const digest = digests.get(weights) ?? sampleFile(weights, weightBytes);
  digests.set(weights, digest);
  return digest;
}

/** How a model differs from the backbone, or undefined when it is that model. */
export function mismatchOf(backbone: Backbone, { name, weights, weightBytes }: ModelTraits): string | undefined {
  if (!weights) return `${name} is not an embedded model`;
  if (weights.width !== backbone.width || backbone.layers.some((layer) => layer >= weights.layers)) {
    return `${name} has another shape`;
  }
  if (weights.quantisation !== backbone.quantisation) return `${name} is ${weights.quantisation}`;
  return digestOf(weights, weightBytes) === backbone.digest ? undefined : `${name} has other weights`;
}
