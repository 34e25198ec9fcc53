import { expect, test } from "vitest";
import { noGpuAdvice } from "./packages.js";

test("a CUDA build that finds no GPU names the version that it links, and the package for the one before", () => {
  expect(noGpuAdvice({ device: "cuda", packageName: "@node-llama-cpp/win-x64-cuda" })).toMatch(
    /CUDA 13.*With CUDA 12, also run: npm install --save-exact @node-llama-cpp\/win-x64-cuda-ext@\d/,
  );
  expect(noGpuAdvice({ device: "vulkan", packageName: "v" })).toBe("It needs a GPU with a Vulkan driver.");
});
