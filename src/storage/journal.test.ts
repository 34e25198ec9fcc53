import { truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import { holds } from "../../test/support/seeded.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { Journal, recordsOf } from "./journal.js";

test("cut at any byte, a journal keeps every whole record and takes new ones", async () => {
  const folder = await temporaryFolder();
  const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.constant("é\n".repeat(40_000)));
  let files = 0;
  await holds(
    fc.asyncProperty(fc.array(text, { minLength: 1, maxLength: 4 }), fc.nat(), async (texts, cut) => {
      const journal = new Journal(join(folder, `${files++}.jsonl`));
      const ends = texts.map((one) => journal.append({ text: one })).map(({ offset, bytes }) => offset + bytes);
      journal.close();
      const size = cut % (ends.at(-1) + 2);
      truncateSync(journal.path, size);
      journal.append({ text: "new" });
      journal.close();
      const read = [];
      for await (const { record } of recordsOf(journal.path, z.object({ text: z.string() }))) read.push(record.text);
      expect(read).toEqual([...texts.filter((_, index) => ends[index] <= size), "new"]);
    }),
  );
});
