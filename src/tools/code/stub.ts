import { fencedBlocks } from "../../answers/extractors/code.js";
import type { CodeTask } from "./task.js";

const MAX_CHARACTERS = 100_000;
const STARTS_CODE = /^(?:def \w+\(|import \w|from [\w.]+ import )/m;
const SIGNATURE = /^def (\w+)\([\s\S]{0,2000}?\)(?: ?->[^:\n]{1,200})? ?:/;
const DOCSTRING = /^\s*(?:(?:import|from) .*\n\s*)*[rR]?("""|''')[\s\S]*?\1/;
const PLACEHOLDER = /^(?:#.*|(?:pass|\.\.\.|raise NotImplementedError\b.*)(?: *#.*)?|)$/;

/** The Python function that a question leaves to be written: the last one with no body but a docstring. */
export function findStub(question: string): CodeTask | undefined {
  if (question.length > MAX_CHARACTERS) return undefined;
  const text = question.replace(/\r\n?/g, "\n");
  const blocks = fencedBlocks(text);
  const sources = blocks.length > 0 ? blocks : [text.slice(Math.max(0, text.search(STARTS_CODE)))];
  return sources.map(stubIn).findLast((stub) => stub !== undefined);
}

function stubIn(source: string): CodeTask | undefined {
  const start = [...source.matchAll(/^def \w+\(/gm)].at(-1)?.index;
  const [signature, entryPoint] = (start !== undefined && SIGNATURE.exec(source.slice(start))) || [];
  if (start === undefined || signature === undefined || entryPoint === undefined) return undefined;

  const bodyStart = start + signature.length;
  const end = bodyStart + (DOCSTRING.exec(source.slice(bodyStart))?.[0].length ?? 0);
  const [body = ""] = source.slice(end).split(/\n(?=\S)/, 1);
  if (!body.split("\n").every((line) => PLACEHOLDER.test(line.trim()))) return undefined;
  return { prompt: `${source.slice(0, end)}\n`, entryPoint };
}
