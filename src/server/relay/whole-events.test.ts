import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { WholeEvents } from "./whole-events.js";

test("however a stream is cut, it is passed on unchanged, in whole events", () => {
  const events = fc.array(fc.array(fc.constantFrom("data: é😀", ": ping", "data: {}"), { minLength: 1, maxLength: 2 }));
  holds(
    fc.property(events, fc.constantFrom("\n", "\r\n"), fc.integer({ min: 1, max: 30 }), (all, end, size) => {
      const stream = Buffer.from(all.map((lines) => lines.join(end) + end + end).join(""));
      const splitter = new WholeEvents();
      const passed: string[] = [];
      for (let at = 0; at < stream.length; at += size)
        passed.push(splitter.push(stream.subarray(at, at + size)).toString());
      expect(passed.join("")).toBe(stream.toString());
      expect(passed.filter((piece) => piece !== "" && !piece.endsWith(end + end))).toEqual([]);
    }),
  );
});
