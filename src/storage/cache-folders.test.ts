import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { cacheFolder, hubFolder } from "./cache-folders.js";

afterEach(() => vi.restoreAllMocks());

test.each([
  ["linux", {}, join(homedir(), ".cache", "thinkfold")],
  ["linux", { XDG_CACHE_HOME: "/xdg" }, resolve("/xdg/thinkfold")],
  ["darwin", {}, join(homedir(), "Library", "Caches", "thinkfold")],
  ["win32", { LOCALAPPDATA: "/local" }, resolve("/local/thinkfold")],
  ["linux", { THINKFOLD_CACHE: "~/models" }, join(homedir(), "models")],
  ["linux", { THINKFOLD_CACHE: "here" }, resolve("here")],
  ["linux", { THINKFOLD_CACHE: "" }, join(homedir(), ".cache", "thinkfold")],
] as const)("the cache on %s with %o", (platform, env, expected) => {
  vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  expect(cacheFolder(env)).toBe(expected);
});

test.each([
  [{}, join(homedir(), ".cache", "huggingface", "hub")],
  [{ XDG_CACHE_HOME: "/xdg" }, resolve("/xdg/huggingface/hub")],
  [{ XDG_CACHE_HOME: "/xdg", HF_HOME: "/hf" }, resolve("/hf/hub")],
  [{ HF_HOME: "/hf", HF_HUB_CACHE: "/hub" }, resolve("/hub")],
])("the Hugging Face cache with %o", (env, expected) => {
  expect(hubFolder(env)).toBe(expected);
});
