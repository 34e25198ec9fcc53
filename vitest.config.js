import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// Engines that share cores slow each other down many times over. So files that run side by side get one thread each,
// as do the programs that they start, and those that test several threads run alone afterwards.
const ONE_THREAD = fileURLToPath(new URL("test/support/one-thread.cjs", import.meta.url));
const ON_EVERY_CORE = ["test/model/repeat.test.ts", "test/model/concurrent.test.ts"];

const sideBySide = {
  maxWorkers: Math.max(2, availableParallelism() - 1),
  execArgv: ["--require", ONE_THREAD],
  env: { NODE_OPTIONS: `--require ${JSON.stringify(ONE_THREAD)}` },
};
const patient = { testTimeout: 300_000, hookTimeout: 600_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["src/**/*.test.ts", "test/*.test.ts"], testTimeout: 60_000, ...sideBySide } },
      { test: { name: "model", include: ["test/model/*.test.ts"], exclude: ON_EVERY_CORE, ...patient, ...sideBySide } },
      {
        test: {
          name: "threads",
          include: ON_EVERY_CORE,
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          ...patient,
        },
      },
    ],
  },
});
