import { expect, test } from "vitest";
import { DEFAULT_MODEL, SMALLER_MODEL } from "../session/defaults.js";
import { Progress } from "./progress.js";

/** The finished lines, without what a terminal would have drawn over. */
function linesFor(model, isTTY) {
  let text = "";
  const write = (more) => {
    text += more;
  };
  const progress = new Progress({ isTTY, columns: 40, write });
  progress.onEvent({ type: "download", file: "tokenizer.json", done: 9e6, total: 9e6 });
  progress.onEvent({ type: "fetch", model, bytes: 6.15e9 + 1 });
  const lines = text.split("\n").slice(0, -1);
  return lines.map((line) => line.split("\r\x1b[K").at(-1)).filter((line) => !line.includes("tokenizer.json"));
}

test.each([true, false])("a download's size is told on a line of its own (terminal: %s)", (isTTY) => {
  expect(linesFor("a/b", isTTY)).toEqual(["Downloading 6.2 GB for a/b. It is kept for later runs."]);
  expect(linesFor(DEFAULT_MODEL, isTTY)).toEqual([
    expect.stringContaining(`6.2 GB for ${DEFAULT_MODEL}`),
    expect.stringContaining(`--model ${SMALLER_MODEL}`),
  ]);
});
