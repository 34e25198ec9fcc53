import MiniSearch from "minisearch";
import { cutIntoPassages, MAX_PASSAGES, type Passage } from "./passages.js";
import { termsOf } from "./terms.js";

const MAX_QUERY_TERMS = 64;

export type FindPassages = (query: string) => Passage[];

/** Ranks the texts' passages by BM25. The index is built in chunks, so that a server goes on answering. */
export async function indexTexts(texts: readonly Passage[]): Promise<FindPassages> {
  const passages = distinct(texts.flatMap(cutIntoPassages));
  const index = new MiniSearch<Passage & { id: number }>({
    fields: ["title", "text"],
    tokenize: termsOf,
    processTerm: (term) => term,
    searchOptions: { tokenize: (query) => [...new Set(termsOf(query))].slice(0, MAX_QUERY_TERMS) },
  });
  await index.addAllAsync(
    passages.map((passage, id) => ({ ...passage, id })),
    { chunkSize: 500 },
  );
  return (query) =>
    index
      .search(query)
      .slice(0, MAX_PASSAGES)
      .map(({ id }) => passages[id] as Passage);
}

function distinct(passages: readonly Passage[]): Passage[] {
  return [...new Map(passages.map((passage) => [`${passage.title ?? ""}\n${passage.text}`, passage])).values()];
}
