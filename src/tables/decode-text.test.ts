import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../test/support/seeded.js";
import { decodeText } from "./decode-text.js";

const hex = (digits) => Buffer.from(digits, "hex");
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["windows-1251", hex("cceef1eae2e0"), "Москва"],
  ["windows-1250", hex("a3f3649f"), "Łódź"],
  ["Shift_JIS", hex("938c8b9e955c"), "東京表"],
  ["gbk", hex("b1b1bea9"), "北京"],
  ["cp1252", hex("8020936f6b9420969f"), "€ “ok” –Ÿ"],
  ["utf-16le", utf16("id,answer"), "id,answer"],
  ["utf-16be", utf16("вопрос,ответ").swap16(), "вопрос,ответ"],
])("%s is read when it is named, and refused with the flag's name when it is not", (name, bytes, text) => {
  expect(decodeText(bytes, name)).toBe(text);
  expect(() => decodeText(bytes)).toThrow(/not UTF-8 text.*--encoding/);
});

test("a byte-order mark overrules the name", () => {
  for (const bytes of [Buffer.from("\ufeffЖук"), utf16("\ufeffЖук"), utf16("\ufeffЖук").swap16()]) {
    expect(decodeText(bytes, "windows-1251")).toBe("Жук");
  }
});

test("a name is obeyed even where the bytes would pass for UTF-8", () => {
  expect(decodeText(hex("d2bb"), "gbk")).toBe("一");
});

test("bytes that the named encoding lacks, a torn last character and an unknown name are refused", () => {
  expect(() => decodeText(hex("610d0a620d0a938c8b"), "shift_jis")).toThrow(
    expect.objectContaining({ line: 3, message: expect.stringContaining("not SHIFT_JIS text") }),
  );
  expect(() => decodeText(hex("504b030414000000"), "windows-1252")).toThrow(/Save it as text/);
  expect(() => decodeText(hex("fffe000061000000"))).toThrow(/not UTF-16LE text/);
  expect(() => decodeText(hex("61"), "klingon")).toThrow(/"klingon" is not an encoding's name/);
});

test("any bytes give the text that they spell in UTF-8, or a message that names the flag", () => {
  const piece = fc.oneof(
    fc.constantFrom("é", "€", "😀").map((text) => Buffer.from(text)),
    fc.uint8Array({ min: 32, maxLength: 2 }),
  );
  holds(
    fc.property(fc.array(piece, { maxLength: 4 }), (pieces) => {
      const bytes = Buffer.concat([hex("61"), ...pieces]);
      if (Buffer.from(bytes.toString()).equals(bytes)) expect(decodeText(bytes)).toBe(bytes.toString());
      else expect(() => decodeText(bytes)).toThrow("--encoding");
    }),
  );
});
