import fc from "fast-check";
import { expect, it } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { cutIntoPassages, passageLine } from "./passages.js";

it("cuts any text into bounded lines that lose nothing and split no character", () => {
  const unit = fc.constantFrom("word", " ", ". ", "\n", "\u2028", "。", "字", "😀", "x".repeat(300));
  holds(
    fc.property(fc.string({ unit, maxLength: 600, size: "max" }), (text) => {
      const lines = cutIntoPassages({ text }).map(passageLine);
      for (const line of lines) expect(line).toMatch(/^\P{Cs}+$/u);
      for (const line of lines) expect(line).toMatch(/^.{1,500}$/);
      expect(lines.join("").replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
    }),
  );
});

it("cuts between sentences, and not after an initial", () => {
  const sentence = "The mill was built by J. Smith on the left bank.";
  const passages = cutIntoPassages({ title: "Mill", text: `${sentence} `.repeat(30) });
  expect(passages).toHaveLength(3);
  for (const passage of passages) expect(passageLine(passage)).toMatch(/^Mill: The mill .* bank\.$/);
});
