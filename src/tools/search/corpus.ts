import { createHash } from "node:crypto";
import { InputError } from "../../support/errors.js";
import { type FindPassages, indexTexts } from "./bm25.js";
import { type CorpusFile, corpusTooLarge, listCorpus, MAX_CORPUS_BYTES } from "./corpus-files.js";
import type { Passage } from "./passages.js";
import { readTexts } from "./read-texts.js";

export interface Corpus {
  /** A hash of the titles and texts, which does not depend on their paths. */
  hash: string;
  index(): Promise<FindPassages>;
}

const MAX_CACHED = 2;
/** Keyed by their paths, least recently used first. */
const cache = new Map<string, { stamp: string; corpus: Promise<Corpus> }>();

/** A corpus is read and indexed once, and again when one of its files is added, changed or removed. */
export async function openCorpus(paths: readonly string[], encoding?: string): Promise<Corpus> {
  const files = await listCorpus(paths);
  const [key, stamp] = [JSON.stringify([paths, encoding]), files.map((file) => file.stamp).join("\n")];
  const known = cache.get(key);
  const entry = known?.stamp === stamp ? known : { stamp, corpus: readCorpus(files, paths, encoding) };
  cache.delete(key);
  cache.set(key, entry);
  for (const old of [...cache.keys()].slice(0, -MAX_CACHED)) cache.delete(old);
  return entry.corpus.catch((error: unknown) => {
    if (cache.get(key) === entry) cache.delete(key);
    throw error;
  });
}

async function readCorpus(files: readonly CorpusFile[], paths: readonly string[], encoding?: string): Promise<Corpus> {
  const texts: Passage[] = [];
  const hash = createHash("sha256");
  let size = 0;
  for (const { path } of files) {
    for (const passage of await readTexts(path, encoding)) {
      // A compressed file's size says little.
      size += Buffer.byteLength(passage.text);
      if (size > MAX_CORPUS_BYTES) throw corpusTooLarge();
      hash.update(JSON.stringify(passage));
      texts.push(passage);
    }
  }
  if (texts.length === 0) {
    throw new InputError("bad-file", `The corpus ${paths.join(", ")} holds no text. Name files that do.`);
  }
  let index: Promise<FindPassages> | undefined;
  return { hash: hash.digest("hex").slice(0, 12), index: () => (index ??= indexTexts(texts)) };
}
