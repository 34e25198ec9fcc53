// Loaded into every process of an example. Two pages run at once, and engines that share cores slow each other badly.
require("node:os").availableParallelism = () => 1;
require("node:module").syncBuiltinESMExports();
