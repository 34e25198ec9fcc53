import { readdir, readFile, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../../test/support/tiny-files.js";
import { PrefixFiles, weightsVersion } from "./prefix-files.js";

const prefixOf = (token) => ({ tokens: [token, 2], exactChunkEnds: [2] });
const STATE = Buffer.from("some keys and values");

/** Returns the path of the file that this adds. */
async function store(files, folder, prefix) {
  const before = await readdir(folder);
  files.write(prefix, STATE);
  await files.written;
  return join(
    folder,
    (await readdir(folder)).find((name) => !before.includes(name)),
  );
}

test("a state is found only for its engine, tokens and chunks", async () => {
  const folder = await temporaryFolder();
  await store(new PrefixFiles(folder, "a"), folder, prefixOf(1));
  const files = new PrefixFiles(folder, "a");
  expect(files.read(prefixOf(1))).toEqual(STATE);
  expect(files.read(prefixOf(3))).toBeUndefined();
  expect(files.read({ ...prefixOf(1), exactChunkEnds: [1, 2] })).toBeUndefined();
  expect(new PrefixFiles(folder, "b").read(prefixOf(1))).toBeUndefined();
});

test("a file that is cut, changed anywhere or another's is ignored, and then replaced", async () => {
  const folder = await temporaryFolder();
  const files = new PrefixFiles(folder, "a");
  const path = await store(files, folder, prefixOf(1));
  const whole = await readFile(path);
  const damaged = [...whole.keys()].flatMap((at) => [whole.subarray(0, at), whole.with(at, whole[at] ^ 1)]);
  for (const content of [...damaged, await readFile(await store(files, folder, prefixOf(3)))]) {
    await writeFile(path, content);
    expect(files.read(prefixOf(1))).toBeUndefined();
  }
  files.write(prefixOf(1), STATE);
  await files.written;
  expect(files.read(prefixOf(1))).toEqual(STATE);
});

test.each([
  { bytes: 110, files: 9 },
  { bytes: 999, files: 2 },
])("beyond %j, old drafts and the least recently used go, and other files stay", async (limits) => {
  const folder = await temporaryFolder();
  const files = new PrefixFiles(folder, "a", limits);
  for (const token of [1, 3]) await utimes(await store(files, folder, prefixOf(token)), token, token);
  for (const name of ["notes.txt", `.${crypto.randomUUID()}.tmp`]) {
    await writeFile(join(folder, name), STATE);
    await utimes(join(folder, name), 0, 0);
  }
  files.read(prefixOf(1));
  await store(files, folder, prefixOf(4));
  expect([1, 3, 4].map((token) => files.read(prefixOf(token)))).toEqual([STATE, undefined, STATE]);
  expect((await readdir(folder)).filter((name) => !name.endsWith(".kv"))).toEqual(["notes.txt"]);
});

test("a cache that cannot be written is no error", async () => {
  const inTheWay = join(await temporaryFolder(), "file");
  await writeFile(inTheWay, "");
  const files = new PrefixFiles(join(inTheWay, "prefixes"), "a");
  files.write(prefixOf(1), STATE);
  await files.written;
  expect(files.read(prefixOf(1))).toBeUndefined();
});

test("weights have a new version when any of their parts is rewritten", async () => {
  const folder = await temporaryFolder();
  const [first, second] = [1, 2].map((part) => join(folder, `model-0000${part}-of-00002.gguf`));
  for (const part of [first, second]) await writeFile(part, "old");
  await utimes(second, 1, 1);
  const before = weightsVersion(first);
  expect(weightsVersion(first)).toEqual(before);
  await writeFile(second, "new");
  expect(weightsVersion(first)).not.toEqual(before);
});
