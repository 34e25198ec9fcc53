/** A probe on disk: a safetensors file whose metadata names the format's version and the backbone. */

import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import * as z from "zod/mini";
import { InputError } from "../../support/errors.js";
import { unreadable } from "../../support/file-errors.js";
import { parseJson } from "../../support/json-value.js";
import { type Backbone, PROMPT_STYLES, stateLengthOf } from "./backbone.js";
import type { Heads, SpreadRange } from "./heads.js";
import { featureLength } from "./pooling.js";

const FORMAT = "thinkfold-probe";
const VERSION = 2;
const LENGTH_BYTES = 8;
const MAX_BYTES = 256 * 2 ** 20;

/** `outcome`: the chance that the reply will end right. `step`: that a step is sound, if those before it are. */
const TARGETS = ["outcome", "step"] as const;
export type ProbeTarget = (typeof TARGETS)[number];

export interface Probe {
  backbone: Backbone;
  target: ProbeTarget;
  heads: Heads;
  /** Absent in version 1, and where there were too few problems to validate on. */
  spreads?: SpreadRange | undefined;
}

const count = z.int().check(z.gte(0));
const digits = z.string().check(z.regex(/^\d{1,9}$/));
const tensor = z.object({ dtype: z.literal("F32"), shape: z.array(count), data_offsets: z.tuple([count, count]) });
const stamp = z.object({ __metadata__: z.object({ format: z.literal(FORMAT), version: digits }) });
const header = z.object({
  __metadata__: z.object({
    model: z.string().check(z.minLength(1)),
    quantisation: z.string(),
    digest: z.string(),
    layers: z.string().check(z.regex(/^\d{1,4}(,\d{1,4})*$/)),
    width: digits,
    prompt: z.enum(PROMPT_STYLES),
    target: z.enum(TARGETS),
    spreads: z.optional(z.string().check(z.regex(/^\d+\.\d+,\d+\.\d+$/))),
    sha256: z.string(),
  }),
  weights: tensor,
  biases: tensor,
});

const bytesOf = (values: Float32Array): Buffer => Buffer.from(values.buffer, values.byteOffset, values.byteLength);

const textOf = (spreads: SpreadRange): string => spreads.map((spread) => spread.toFixed(4)).join();

/** Covers the metadata as well as the weights. */
function checksumOf({ backbone, target, heads, spreads }: Probe): string {
  const { model, quantisation, digest, layers, width, prompt } = backbone;
  const metadata = [model, quantisation, digest, layers, width, prompt, target, ...(spreads ? [textOf(spreads)] : [])];
  return createHash("sha256")
    .update(JSON.stringify(metadata))
    .update(bytesOf(heads.weights))
    .update(bytesOf(heads.biases))
    .digest("hex");
}

export function encodeProbe(probe: Probe): Buffer {
  const { backbone, target, heads, spreads } = probe;
  const [weights, biases] = [bytesOf(heads.weights), bytesOf(heads.biases)];
  const text = JSON.stringify({
    __metadata__: {
      ...{ format: FORMAT, version: String(VERSION), ...backbone },
      ...{ layers: backbone.layers.join(), width: String(backbone.width), target },
      ...{ spreads: spreads && textOf(spreads), sha256: checksumOf(probe) },
    },
    weights: {
      dtype: "F32",
      shape: [heads.biases.length, heads.weights.length / heads.biases.length],
      data_offsets: [0, weights.length],
    },
    biases: {
      dtype: "F32",
      shape: [heads.biases.length],
      data_offsets: [weights.length, weights.length + biases.length],
    },
  });
  // Other readers want the numbers to begin at a multiple of eight bytes.
  const padded = Buffer.from(text + " ".repeat(-Buffer.byteLength(text) & 7));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeBigUInt64LE(BigInt(padded.length));
  return Buffer.concat([length, padded, weights, biases]);
}

function parsedHeader(bytes: Buffer): { json: unknown; data: Buffer } | undefined {
  if (bytes.length < LENGTH_BYTES) return undefined;
  const end = LENGTH_BYTES + Number(bytes.readBigUInt64LE());
  const json = parseJson(bytes.toString("utf8", LENGTH_BYTES, Math.min(end, bytes.length)));
  return json === undefined ? undefined : { json, data: bytes.subarray(end) };
}

/** `id` changes with anything that changes its scores. */
export function decodeProbe(bytes: Buffer, path: string): Probe & { id: string } {
  const refuse = (problem: string): InputError => new InputError("bad-file", `${path} ${problem}`);
  const damaged = (how: string): InputError => refuse(`is damaged: ${how}. Copy it again, or train it again.`);
  const file = parsedHeader(bytes);
  if (!file) throw refuse("is not a safetensors file, or is cut off. Give a probe from thinkfold verifier train.");
  const version = stamp.safeParse(file.json).data?.__metadata__.version;
  if (version === undefined) throw refuse("is not a probe. Give a file from thinkfold verifier train.");
  if (Number(version) > VERSION) throw refuse(`is a probe of version ${version}. Upgrade thinkfold to open it.`);
  const parsed = header.safeParse(file.json);
  if (!parsed.success) throw damaged(`${parsed.error.issues[0]?.path.at(-1)?.toString()} is missing or wrong`);

  const { layers, width, target, spreads, sha256, ...names } = parsed.data.__metadata__;
  const backbone: Backbone = { ...names, layers: layers.split(",").map(Number), width: Number(width) };
  const [size = 0] = parsed.data.biases.shape;
  const floats = (name: "weights" | "biases", shape: number[]): Float32Array => {
    const { shape: stated, data_offsets: offsets } = parsed.data[name];
    const stored = file.data.subarray(...offsets);
    const wanted = shape.reduce((product, side) => product * side, Float32Array.BYTES_PER_ELEMENT);
    if (wanted === 0 || stored.length !== wanted || String(stated) !== String(shape)) {
      throw damaged(`its ${name} are cut off, or of the wrong shape`);
    }
    const values = new Float32Array(Uint8Array.from(stored).buffer);
    if (!values.every(Number.isFinite)) throw damaged(`its ${name} are not all numbers`);
    return values;
  };
  const weights = floats("weights", [size, featureLength(stateLengthOf(backbone))]);
  const heads = { weights, biases: floats("biases", [size]) };
  const probe = { backbone, target, heads, spreads: spreads?.split(",").map(Number) as SpreadRange | undefined };
  if (checksumOf(probe) !== sha256) throw damaged("its checksum does not match");
  return { ...probe, id: sha256.slice(0, 24) };
}

export async function readProbe(path: string): Promise<Probe & { id: string }> {
  const refuse = (cause: unknown): never => {
    throw unreadable(path, cause);
  };
  if ((await stat(path).catch(refuse)).size > MAX_BYTES) {
    throw new InputError(
      "bad-file",
      `${path} is over 256 MB, and so is not a probe. For a reward model, use prm:MODEL.`,
    );
  }
  return decodeProbe(await readFile(path).catch(refuse), path);
}
