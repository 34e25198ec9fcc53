const CODE_LINE =
  /^[ \t]{0,40}(?:def \w|class \w|import \w|from [\w.]{1,80} import|return\b|function\b|(?:const|let|var|fn|func) \w|#include|SELECT |print\(|\w{1,40} = )|[;{]$/m;

const DEFINITION =
  /^(?:export |async |pub |public |static |default ){0,4}(?:(?:def|class|function|fn|func|struct|interface) (\w{1,80})|(?:(?:const|let|var) )?(\w{1,80}) = (?:async )?(?:function|lambda|\([^()\n]{0,200}\) =>|\w{1,40} =>)|(?:int|void|bool|boolean|double|float|long|String) (\w{1,80})\()/gm;
const TEST_NAME = /^(?:test|main$|check$|demo|example|run_?tests)/i;
const NOT_A_PROGRAM = /^(?:bash|sh|shell|zsh|console|terminal|cmd|powershell|text|plaintext|txt|output|json)$/i;
const MAX_BLOCKS = 50;

interface Block {
  language: string;
  code: string;
}

/** The code in the last fenced block that is no example of its use, or the whole reply when it is code without a fence. */
export function extractCode(reply: string): string | null {
  const [first, ...later] = blocksOf(reply).slice(-MAX_BLOCKS);
  if (!first) return CODE_LINE.test(reply) ? trimBlankLines(reply) : null;
  return later.reduce(nextVersion, first).code;
}

/** A later block corrects the code so far, builds on it, or only shows how to run and test it. */
function nextVersion(current: Block, next: Block): Block {
  if (NOT_A_PROGRAM.test(next.language) && !NOT_A_PROGRAM.test(current.language)) return current;
  const [known, defined] = [namesIn(current.code), namesIn(next.code)];
  if (known.length === 0)
    return next.language === "" && current.language !== "" && !CODE_LINE.test(next.code) ? current : next;
  if (defined.some((name) => known.includes(name))) return next;
  // An indented block is the body of a function that the earlier one quoted.
  if (defined.length === 0) return /^[ \t]/.test(next.code) ? next : current;
  const words = new Set(next.code.match(/\w+/g));
  return known.some((name) => words.has(name)) ? { ...next, code: `${current.code}\n\n${next.code}` } : next;
}

function namesIn(code: string): string[] {
  return [...code.matchAll(DEFINITION)].map(([, a, b, c]) => a ?? b ?? c ?? "").filter((name) => !TEST_NAME.test(name));
}

/** The contents of the non-empty fenced blocks. A block that is never closed runs to the end. */
export function fencedBlocks(reply: string): string[] {
  return blocksOf(reply).map(({ code }) => code);
}

function blocksOf(reply: string): Block[] {
  const blocks: { language: string; lines: string[] }[] = [];
  let fence: string | undefined;
  for (const line of reply.split(/\r?\n/)) {
    const bare = line.trim();
    if (fence === undefined) {
      const [, marks, language = ""] = /(?:^|: ?)(`{3,8}|~{3,8}) ?([\w+#-]{0,30})$/.exec(bare) ?? [];
      fence = marks;
      if (fence) blocks.push({ language, lines: [] });
    } else if (bare.startsWith(fence) && !/[^`~]/.test(bare)) fence = undefined;
    else blocks.at(-1)?.lines.push(line);
  }
  return blocks
    .map(({ language, lines }) => ({ language, code: trimBlankLines(lines.join("\n")) }))
    .filter(({ code }) => code !== "");
}

/** Keeps the first line's indentation, which matters in a function body. */
function trimBlankLines(code: string): string {
  const firstCharacter = code.length - code.trimStart().length;
  return code.slice(code.lastIndexOf("\n", firstCharacter) + 1).trimEnd();
}
