import { readList } from "./reading.js";
import { type Review, Unusable } from "./review.js";

/** For each query that the critic writes, the passages found, best first. */
export async function searchForEvidence(review: Review, count: number): Promise<string[][]> {
  const written = await review.ask("query", { count, opening: "1.", stop: [`\n${count + 1}.`, "\n\n"], share: 1 / 4 });
  const queries = readList(written).slice(0, count);
  if (queries.length === 0) throw new Unusable("no search query could be read");
  const found: string[][] = [];
  for (const query of queries) found.push((await review.tool("search", query)).split("\n").filter(Boolean));
  return found;
}

export const nothingFound = (): Unusable => new Unusable("the search found nothing");
