import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../../test/support/tiny-files.js";
import { withQuantisers } from "../quantise.js";

test.skipIf(!existsSync("/dev/full"))("a disk that fills is reported with its cache and variable", async () => {
  const input = join(await temporaryFolder({ rows: Buffer.alloc(128) }), "rows");
  const job = {
    ...{ name: "x", input, output: "/dev/full", store: { folder: "my-cache", variable: "THINKFOLD_CACHE" } },
    ...{ from: { type: "F32", offset: 0 }, to: { type: "Q8_0", offset: 0 }, rows: 1, columns: 32 },
  };
  const failure = { code: "disk-full", message: expect.stringMatching(/my-cache is full.*THINKFOLD_CACHE/) };
  await expect(withQuantisers(2, undefined, (engine) => engine.call("convertRows", job))).rejects.toMatchObject(
    failure,
  );
});
