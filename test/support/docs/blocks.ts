/** Finds the pages of the documentation, and the fenced blocks in them. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../processes.js";

export interface Block {
  /** Of the opening fence, from 1. */
  line: number;
  /** `text` is only shown. Nothing here can run an `other`. */
  kind: "shell" | "js" | "ts" | "text" | "other";
  text: string;
  /** From `file=NAME` after the language: the block is saved under that name, for later ones. */
  file?: string | undefined;
  /** From `<!-- not run: REASON -->` before the block. */
  excuse?: string | undefined;
}

const KINDS: [RegExp, Block["kind"]][] = [
  [/^(?:sh|bash|shell|console)$/, "shell"],
  [/^(?:m?js|javascript)$/, "js"],
  [/^(?:ts|typescript)$/, "ts"],
  [/^(?:|text|csv|tsv|jsonl?)$/, "text"],
];
const FENCED =
  /^(?:[ \t]*<!-- not run: (?<excuse>.+) -->\n+)?(?<indent>[ \t]*)(?<fence>`{3,}|~{3,})(?<info>.*)\n(?<body>(?:.*\n)*?)[ \t]*\k<fence>[ \t]*$/dgm;
const COMMAND = /^(?:\$ |npx |npm |node |thinkfold [a-z]+ )/m;

export function filesIn(folder: string, name: RegExp): string[] {
  const paths = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" });
  return paths.map((path) => `${folder}/${path.replaceAll("\\", "/")}`).filter((path) => name.test(path));
}

export const PAGES = ["README.md", ...filesIn("docs", /\.md$/), ...filesIn("examples", /\.md$/)];

/** Of a transcript, the lines after a prompt and their continuations. */
function commandsIn(transcript: string): string {
  return [...transcript.matchAll(/^\$ ((?:.*\\\n)*.*\n)/gm)].map(([, command]) => command).join("");
}

export function blocksIn(page: string): Block[] {
  return [...page.matchAll(FENCED)].map(({ groups = {}, indices }) => {
    const { excuse, indent = "", info = "", body = "" } = groups;
    const [language = ""] = info.trim().toLowerCase().split(/\s+/);
    const text = body.replace(new RegExp(`^${indent}`, "gm"), "");
    const [, kind = "other"] = KINDS.find(([names]) => names.test(language)) ?? [];
    return {
      line: page.slice(0, indices?.groups?.fence?.[0]).split("\n").length,
      // A command must not escape by being called text.
      kind: kind === "text" && COMMAND.test(text) ? "other" : kind,
      text: language === "console" ? commandsIn(text) : text,
      file: /\bfile=(\S+)/.exec(info)?.[1],
      excuse,
    };
  });
}

export const withoutBlocks = (page: string): string => page.replace(FENCED, "");

/** A script under examples/ is run as its first line says, without the arguments in brackets. */
export function usageOf(path: string, source: string): Block {
  const [usage = `node ${path}`] = /node examples\/.*/.exec(source.slice(0, source.indexOf("\n"))) ?? [];
  const text = usage.replace(/ \[.*?\]/g, "").replace("BASE_URL", "http://localhost:8000/v1");
  return { line: 1, kind: "shell", text };
}
