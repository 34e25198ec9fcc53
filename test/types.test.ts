import { expect, test } from "vitest";
import { startNode } from "./support/processes.js";

test("an answer has the type of its schema or its choices, and is otherwise a string", async () => {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node".split(
    " ",
  );
  const compiled = startNode(["node_modules/typescript/bin/tsc", ...flags, "test/fixtures/types/typed.ts"]);
  expect(await compiled.ended).toMatchObject({ status: 0, stdout: "" });
});
