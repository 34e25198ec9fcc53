const CODE_LINE =
  /^[ \t]{0,40}(?:def \w|class \w|import \w|from [\w.]{1,80} import|return\b|function\b|(?:const|let|var|fn|func) \w|#include|SELECT |print\(|\w{1,40} = )|[;{]$/m;

/** The last fenced block, or the whole reply when it is code without a fence. */
export function extractCode(reply: string): string | null {
  return fencedBlocks(reply).at(-1) ?? (CODE_LINE.test(reply) ? trimBlankLines(reply) : null);
}

/** The contents of the non-empty fenced blocks. A block that is never closed runs to the end. */
export function fencedBlocks(reply: string): string[] {
  const blocks: string[][] = [];
  let fence: string | undefined;
  for (const line of reply.split(/\r?\n/)) {
    const bare = line.trim();
    if (fence === undefined) {
      fence = /(?:^|: ?)(`{3,8}|~{3,8}) ?[\w+#-]{0,30}$/.exec(bare)?.[1];
      if (fence) blocks.push([]);
    } else if (bare.startsWith(fence) && !/[^`~]/.test(bare)) fence = undefined;
    else blocks.at(-1)?.push(line);
  }
  return blocks.map((lines) => trimBlankLines(lines.join("\n"))).filter((block) => block !== "");
}

/** Keeps the first line's indentation, which matters in a function body. */
function trimBlankLines(code: string): string {
  const firstCharacter = code.length - code.trimStart().length;
  return code.slice(code.lastIndexOf("\n", firstCharacter) + 1).trimEnd();
}
