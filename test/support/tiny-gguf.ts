import { readFile } from "node:fs/promises";
import { encodeGgufHeader, type GgufMetadata } from "../../src/models/embedded/files/gguf/write-header.js";

/** A well-formed GGUF of one tensor. llama.cpp cannot run it. */
export function tinyGguf(metadata: GgufMetadata = {}, weights = 2048): Buffer {
  const tensor = { name: "token_embd.weight", shape: [weights], type: "F32" } as const;
  const data = Buffer.from(Float32Array.from({ length: weights }, (_, index) => index).buffer);
  return Buffer.concat([encodeGgufHeader({ "general.architecture": "llama", ...metadata }, [tensor]), data]);
}

export function tinySplitGguf(stem: string, count: number): Record<string, Buffer> {
  const padded = (number: number) => String(number).padStart(5, "0");
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `${stem}-${padded(index + 1)}-of-${padded(count)}.gguf`,
      tinyGguf({ "split.no": { uint32: index }, "split.count": { uint32: count } }),
    ]),
  );
}

/** Everything in a GGUF of floats. It shares no code with the product's reader or writer, so that it can check them. */
export async function readWholeGguf(path: string) {
  const data = await readFile(path);
  let at = 8;
  const take = (bytes: number) => {
    at += bytes;
    return data.subarray(at - bytes, at);
  };
  const uint32 = () => take(4).readUInt32LE();
  const uint64 = () => Number(take(8).readBigUInt64LE());
  const string = () => take(uint64()).toString();
  const array = (): unknown[] => {
    const read = readers[uint32()];
    return Array.from({ length: uint64() }, () => read());
  };
  const readers: Record<number, () => unknown> = {
    4: uint32,
    5: () => take(4).readInt32LE(),
    6: () => take(4).readFloatLE(),
    7: () => take(1)[0] === 1,
    8: string,
    9: array,
  };
  const [tensorCount, keyCount] = [uint64(), uint64()];
  const metadata = Object.fromEntries(Array.from({ length: keyCount }, () => [string(), readers[uint32()]()]));
  const layouts = Array.from({ length: tensorCount }, () => ({
    name: string(),
    dimensions: Array.from({ length: uint32() }, uint64),
    type: { 0: "F32", 1: "F16", 30: "BF16" }[uint32()],
    offset: uint64(),
  }));
  const dataStart = Math.ceil(at / 32) * 32;
  const tensors = layouts.map(({ name, dimensions, type, offset }) => {
    const bytes = dimensions.reduce((product, size) => product * size, type === "F32" ? 4 : 2);
    return [name, { dimensions, type, data: data.subarray(dataStart + offset, dataStart + offset + bytes) }] as const;
  });
  return { metadata, tensors: Object.fromEntries(tensors) };
}
