import { expect, test } from "vitest";
import { chooseGguf } from "./choose.js";

test.each([
  [["eagle3-m-Q8_0.gguf", "m-MXFP4.gguf"], undefined, "m-MXFP4.gguf"],
  [["MTP/mtp-m-Q8_0.gguf", "dflash-m-Q8_0.gguf", "dspark-m-Q8_0.gguf", "m-Q8_0.gguf"], "Q8_0", "m-Q8_0.gguf"],
  [["m-mtp-Q8_0.gguf", "m-mtp-Q4_0.gguf"], undefined, "m-mtp-Q4_0.gguf"],
  [["m-Q8_0.gguf", "m-MXFP4_MOE.gguf"], "MXFP4_MOE", "m-MXFP4_MOE.gguf"],
  [["m-Q8_0.gguf", "m-MXFP4_MOE.gguf"], "MXFP4", "m-MXFP4_MOE.gguf"],
])("of %j, %s takes %s", (paths, variant, chosen) => {
  const files = new Map(paths.map((path) => [path, 1]));
  expect(chooseGguf({ label: "a/b", files }, variant).parts).toEqual([chosen]);
});
