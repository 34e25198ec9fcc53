// Makes a process see one core, so that its engine takes one thread. vitest.config.js says why.
require("node:os").availableParallelism = () => 1;
require("node:module").syncBuiltinESMExports();
