import { sizeOf } from "../../../../storage/disk.js";
import { InputError } from "../../../../support/errors.js";
import { samplingOfGguf } from "../sampling.js";
import type { LocatedModel } from "../types.js";
import { type GgufHeader, readGgufHeader } from "./read-header.js";
import { splitFilesOf } from "./split-names.js";

async function readPart(path: string, index: number, count: number): Promise<GgufHeader> {
  const place = `part ${index + 1} of ${count}`;
  if (count > 1 && (await sizeOf(path)) === undefined) {
    throw new InputError("bad-model", `${path} is missing. It is ${place}; put all the parts in one folder.`);
  }
  const header = await readGgufHeader(path);
  const statedIndex = Number(header.metadata.get("split.no") ?? 0);
  // A file merged from parts states a count of 0.
  const statedCount = Number(header.metadata.get("split.count") || 1);
  if (statedIndex !== index || statedCount !== count) {
    const problem = `holds part ${statedIndex + 1} of ${statedCount}, but its name says ${place}`;
    throw new InputError("bad-model", `${path} ${problem}. Name the parts like model-00001-of-00002.gguf.`);
  }
  return header;
}

function otherContent({ metadata }: GgufHeader, tensorCount: number): string | undefined {
  if (metadata.get("general.architecture") === "clip") return "a vision or audio projector";
  if (metadata.get("general.type") === "adapter") return "a LoRA adapter";
  if (metadata.get("general.type") === "imatrix") return "an importance matrix";
  return tensorCount === 0 ? "no weights" : undefined;
}

/** Checks that `path`, or the split model that it is any part of, is a whole language model. */
export async function inspectGguf(path: string): Promise<LocatedModel> {
  const [firstPath, ...otherPaths] = splitFilesOf(path);
  const count = otherPaths.length + 1;
  const first = await readPart(firstPath, 0, count);
  let bytes = first.fileBytes;
  let tensorCount = first.tensors.length;
  for (const [index, partPath] of otherPaths.entries()) {
    const part = await readPart(partPath, index + 1, count);
    bytes += part.fileBytes;
    tensorCount += part.tensors.length;
  }
  const content = otherContent(first, tensorCount);
  if (content !== undefined) {
    throw new InputError("bad-model", `${firstPath} holds ${content}. Give the language model's own GGUF.`);
  }
  return { path: firstPath, bytes, sampling: samplingOfGguf(first.metadata) };
}
