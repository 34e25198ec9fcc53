import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { LiveText } from "./live-text.js";
import { CHANNELS, THINK_TAGS, thinkingFormatOf } from "./thinking.js";
import { splitVerbatim } from "./verbatim.js";

vi.mock("./verbatim.js", { spy: true });

const words = fc.array(fc.constantFrom("one", " ", "\n", "<", "ST", "STOP", "two.")).map((all) => all.join(""));

const MARKED = ["<|turn>", "<|open|>", "<|START_THINKING|>", "[BEGIN FINAL RESPONSE]"];

test("however a reply is cut into tokens, what is sent adds up to its thought and its text", () => {
  const formats = fc.constantFrom(THINK_TAGS, CHANNELS, ...MARKED.map(thinkingFormatOf));
  const starts = fc.constantFrom("open", "ahead", "none");
  holds(
    fc.property(
      formats,
      starts,
      words,
      words,
      fc.integer({ min: 1, max: 9 }),
      (format, start, thought, reply, size) => {
        const raw =
          { open: thought + format.closing, ahead: format.opening + thought + format.closing, none: "" }[start] +
          [format.replyMarks?.at(-2), reply, format.replyMarks?.at(-1)].join("");
        const kept = raw.split("STOP")[0] as string;
        const { thinking, reply: text } = splitVerbatim(kept, format, start);
        const live = new LiveText(["STOP"], format, start);
        const sent = [];
        for (let at = 0; at < raw.length; at += size) sent.push(live.push(raw.slice(at, at + size)));
        sent.push(live.rest({ thinking, reply: text }));
        expect(sent.map((part) => part.thinking).join("")).toBe(thinking);
        expect(sent.map((part) => part.reply).join("")).toBe(text);
      },
    ),
    500,
  );
});

test("a long thought and a long reply are sent token by token, and read whole only near a tag", () => {
  const many = Array.from({ length: 2000 }, () => " word");
  const live = new LiveText([], THINK_TAGS, "ahead");
  vi.mocked(splitVerbatim).mockClear();
  const sent = ["<think>", "a <", " b", ...many, "\n</", "think>\n\n", "So", ...many].map((token) => live.push(token));
  expect(sent.filter(({ thinking }) => thinking === " word")).toHaveLength(many.length);
  expect(sent.filter(({ reply }) => reply === " word")).toHaveLength(many.length);
  expect(vi.mocked(splitVerbatim).mock.calls.length).toBeLessThan(10);
});
