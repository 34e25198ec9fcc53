import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { ReplyScanner } from "./reply-scanner.js";

const textOf = (minLength) => fc.string({ unit: fc.constantFrom("a", "b", "c"), minLength, maxLength: 4 });

test("it ends where a search of the whole text after each token would", () => {
  const stops = fc.array(textOf(1), { maxLength: 3 });
  holds(
    fc.property(fc.array(textOf(0), { minLength: 1 }), stops, (tokens, stop) => {
      const scanner = new ReplyScanner({ stop, maxTokens: tokens.length });
      let text = "";
      for (const [index, token] of tokens.entries()) {
        text += token;
        const ending = scanner.push(token, false);
        const [stopString] = stop
          .filter((each) => text.includes(each))
          .sort((a, b) => text.indexOf(a) - text.indexOf(b));
        if (stopString !== undefined) {
          expect(ending).toEqual({ finish: "stop", stopString, textLength: text.indexOf(stopString) });
          return;
        }
        expect(ending).toEqual(index === tokens.length - 1 ? { finish: "length" } : undefined);
      }
    }),
    400,
  );
});

test("the end of the text on the last allowed token is not a cut", () => {
  expect(new ReplyScanner({ stop: [], maxTokens: 1 }).push("", true)).toEqual({ finish: "end" });
});
