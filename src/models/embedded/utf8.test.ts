import fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf } from "../../../test/support/fake-engine.js";
import { holds } from "../../../test/support/seeded.js";
import { decodeWhole } from "./utf8.js";

function decodeInPieces(bytes, pieceLength) {
  let decoded = { text: "", rest: "" };
  for (let at = 0; at < bytes.length; at += pieceLength) {
    const { text, rest } = decodeWhole(decoded.rest + bytes.slice(at, at + pieceLength));
    decoded = { text: decoded.text + text, rest };
  }
  return decoded;
}

const pieceLengths = fc.integer({ min: 1, max: 5 });

test("text comes out whole however its bytes are cut", () => {
  holds(
    fc.property(fc.string({ unit: "binary" }), pieceLengths, (text, pieceLength) => {
      expect(decodeInPieces(bytesOf(`é€${text}`), pieceLength)).toEqual({ text: `é€${text}`, rest: "" });
    }),
  );
});

test("bytes that are not UTF-8 are replaced as they would be in one piece", () => {
  holds(
    fc.property(fc.uint8Array({ maxLength: 30 }), pieceLengths, (values, pieceLength) => {
      const bytes = Buffer.from([...values, 0x2e]);
      expect(decodeInPieces(bytes.toString("latin1"), pieceLength)).toEqual({ text: bytes.toString(), rest: "" });
    }),
  );
});

test("only the unfinished character is held back", () => {
  expect(decodeWhole(bytesOf("é😀").slice(0, -1))).toEqual({ text: "é", rest: "\xf0\x9f\x98" });
});
