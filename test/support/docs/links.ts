/** Finds a page's links into the repository, and the anchors that they may name. */
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ROOT } from "../processes.js";
import { withoutBlocks } from "./blocks.js";

/** `page` and each `path` are relative to the repository's root. */
export function linksIn(page: string): { path: string; anchor: string | undefined }[] {
  const prose = withoutBlocks(readFileSync(join(ROOT, page), "utf8"));
  return [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, file, anchor]) => ({
    path: file ? posix.join(posix.dirname(page), file) : page,
    anchor,
  }));
}

/** As GitHub makes them: lower case, no punctuation, a hyphen for each space, and a number on a repeat. */
export function anchorsIn(text: string): string[] {
  const slugs = [...withoutBlocks(text).matchAll(/^#{1,6} +(.*\S)/gm)].map(([, heading = ""]) =>
    heading
      .replace(/\]\([^)]*\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}
