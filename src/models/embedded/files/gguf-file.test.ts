import { truncate } from "node:fs/promises";
import { basename, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { temporaryCaches, temporaryFolder, writeFiles } from "../../../../test/support/tiny-files.js";
import { tinyGguf, tinySplitGguf } from "../../../../test/support/tiny-gguf.js";
import { InputError } from "../../../support/errors.js";
import { encodeGgufHeader } from "./gguf/write-header.js";
import { findCachedModel, resolveModel } from "./resolve.js";

const resolve = async (name: string) => resolveModel(name, { env: await temporaryCaches() });
const resolveFile = async (content: Buffer | string) =>
  resolve(join(await temporaryFolder({ "m.gguf": content }), "m.gguf"));

async function expectInputError(result: Promise<unknown>, message: RegExp) {
  await expect(result).rejects.toThrow(InputError);
  await expect(result).rejects.toThrow(message);
}

describe("a name", () => {
  test.each([
    ["", /empty/],
    ["llama", /no model called "llama".*owner\/name/],
    ["./no/such/folder", /no file or folder "\.\/no\/such\/folder"/],
    ["./no/such/folder:Q8_0", /no file or folder "\.\/no\/such\/folder"/],
    ["models/missing.gguf", /no file or folder "models\/missing.gguf"/],
    ["C:\\models\\missing.gguf", /no file or folder "C:/],
    ["owner/..no", /no file or folder/],
    ["a\0b", /no model called/],
    ["http://127.0.0.1/owner/name", /cannot be a URL/],
  ])("%j is refused", (name, message) => expectInputError(resolve(name), message));

  test("of a file takes no quantisation, and cannot be bare weights", async () => {
    const folder = await temporaryFolder({ "m.gguf": tinyGguf(), "model.safetensors": "" });
    await expectInputError(resolve(join(folder, "m.gguf:Q8_0")), /Leave out ":Q8_0"/);
    await expectInputError(resolve(join(folder, "model.safetensors")), /Give the folder/);
  });

  test("of a folder with no model is refused", async () => {
    await expectInputError(resolve(await temporaryFolder({ "notes.txt": "" })), /holds no model/);
  });
});

describe("a GGUF file", () => {
  test("is used where it lies, whatever its extension", async () => {
    const path = join(await temporaryFolder({ "sha256-abc": tinyGguf() }), "sha256-abc");
    const expected = { name: path, path, bytes: tinyGguf().length, sampling: {} };
    expect(await resolve(path)).toStrictEqual(expected);
    expect(await findCachedModel(path, await temporaryCaches())).toStrictEqual(expected);
  });

  test("takes sampling from generation_config.json first, then from its own keys", async () => {
    const gguf = tinyGguf({
      "general.sampling.temp": { float32: 0.6 },
      "general.sampling.top_p": { float32: 0.95 },
      "general.sampling.top_k": { int32: 20 },
      "general.sampling.min_p": { float32: 7 },
    });
    expect((await resolveFile(gguf)).sampling).toStrictEqual({ temperature: 0.6, topP: 0.95, topK: 20 });
    const folder = await temporaryFolder({
      "m.gguf": gguf,
      "generation_config.json": '{"temperature":1,"top_k":null}',
    });
    expect((await resolve(join(folder, "m.gguf"))).sampling).toStrictEqual({ temperature: 1, topP: 0.95, topK: 20 });
  });

  test.each([
    ["empty", "", /is empty/],
    ["text", "hello, this is a text file and nothing more", /is not a GGUF/],
    ["short", "GG", /is not a GGUF/],
    ["an LFS pointer", "version https://git-lfs.github.com/spec/v1\n", /Git LFS pointer/],
    ["of a future version", Buffer.from("GGUF\x09\0\0\0"), /version 9/],
    ["cut in the header", tinyGguf().subarray(0, 50), /cut off inside its header/],
    ["one byte short", tinyGguf().subarray(0, -1), /cut off: it has \d+ of \d+ bytes/],
    ["a vocabulary only", encodeGgufHeader({}, []), /no weights/],
    ["a projector", tinyGguf({ "general.architecture": "clip" }), /projector/],
    ["an adapter", tinyGguf({ "general.type": "adapter" }), /LoRA/],
    ["badly aligned", tinyGguf({ "general.alignment": { uint32: 0 } }), /alignment/],
  ])("that is %s is refused", (_, content, message) => expectInputError(resolveFile(content), message));

  test.each([
    ["tensor count", 8, 2n ** 60n],
    ["key count", 16, 2n ** 40n],
    ["key length", 24, 2n ** 63n],
    ["string count", "words", 2n ** 31n],
  ])("with an absurd %s is refused at once, however large the file", async (_, place, count) => {
    const gguf = tinyGguf({ words: ["a"] });
    gguf.writeBigUInt64LE(count, typeof place === "number" ? place : gguf.indexOf(place) + place.length + 8);
    const path = join(await temporaryFolder({ "m.gguf": gguf }), "m.gguf");
    await truncate(path, 300e6);
    await expectInputError(resolve(path), /is corrupt/);
  });

  test("with any bytes of its header changed is either read or refused", async () => {
    const [folder, env] = [await temporaryFolder(), await temporaryCaches()];
    const edits = fc.array(fc.tuple(fc.nat(200), fc.nat(255)), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(edits, async (changes) => {
      const gguf = tinyGguf({ words: ["a", "bc"], types: { int32s: [1, 2] } });
      for (const [place, byte] of changes) gguf[place] = byte;
      await writeFiles(folder, { "m.gguf": gguf });
      const outcome = await resolveModel(join(folder, "m.gguf"), { env }).catch((error) => error);
      expect(outcome.code ?? "bad-model").toBe("bad-model");
      expect(outcome instanceof InputError || outcome.bytes === gguf.length).toBe(true);
    });
    await fc.assert(property, { numRuns: 300 });
  });

  test("with 150,000 tokens and as many merges is checked quickly", async () => {
    const words = Array.from({ length: 150_000 }, (_, id) => `token ${id}`);
    const folder = await temporaryFolder({ "m.gguf": tinyGguf({ tokens: words, merges: words }) });
    const start = performance.now();
    await resolve(join(folder, "m.gguf"));
    expect(performance.now() - start).toBeLessThan(300);
  });
});

describe("a split GGUF", () => {
  const parts = tinySplitGguf("m", 3);

  test.each(Object.keys(parts))("is found from %s", async (part) => {
    const folder = await temporaryFolder(parts);
    const bytes = Buffer.concat(Object.values(parts)).length;
    expect(await resolve(join(folder, part))).toMatchObject({ path: join(folder, "m-00001-of-00003.gguf"), bytes });
  });

  test("names a part that is missing or cut off", async () => {
    const { "m-00002-of-00003.gguf": second, ...others } = parts;
    const folder = await temporaryFolder(others);
    await expectInputError(resolve(join(folder, "m-00003-of-00003.gguf")), /m-00002-of-00003.gguf is missing/);
    await expectInputError(resolve(folder), /lacks the part m-00002-of-00003.gguf/);
    await writeFiles(folder, { "m-00002-of-00003.gguf": second.subarray(0, 500) });
    await expectInputError(resolve(folder), /m-00002-of-00003.gguf is cut off/);
  });

  test("is refused when a part was renamed", () =>
    expectInputError(resolveFile(parts["m-00001-of-00003.gguf"]), /holds part 1 of 3/));
});

describe("a folder of GGUFs", () => {
  const folderOf = (names: string[]) => temporaryFolder(Object.fromEntries(names.map((name) => [name, tinyGguf()])));

  test.each([
    [["m-Q8_0.gguf", "m-Q4_0.gguf", "m-Q4_K_M.gguf"], "", "m-Q4_K_M.gguf"],
    [["m-Q8_0.gguf", "m.q4_0.gguf", "m-f16.gguf"], "", "m.q4_0.gguf"],
    [["m-Q8_0.gguf", "m-Q2_K.gguf", "mmproj-m-Q4_K_M.gguf"], "", "m-Q8_0.gguf"],
    [["m-Q4_0_4_4.gguf", "m-IQ4_XS.gguf"], "", "m-IQ4_XS.gguf"],
    [["model.gguf", "imatrix.gguf"], "", "model.gguf"],
    [["m-BF16.gguf", "m-fp16.gguf"], ":f16", "m-fp16.gguf"],
    [["m-Q6_K.gguf", "m-Q6_K_L.gguf"], ":q6_k", "m-Q6_K.gguf"],
    [["m-UD-Q4_K_XL.gguf", "m-Q4_K_M.gguf"], ":UD-Q4_K_XL", "m-UD-Q4_K_XL.gguf"],
    [["Q8_0/model.gguf", "Q5_K_M/other.gguf"], ":Q5_K_M", "other.gguf"],
    [["a-Q4_0.gguf", "b-1.5-Q4_0.gguf"], ":b-1.5-q4_0.gguf", "b-1.5-Q4_0.gguf"],
  ])("%j with %j gives %s", async (names, suffix, expected) => {
    expect(basename((await resolve((await folderOf(names)) + suffix)).path)).toBe(expected);
  });

  test("prefers a whole file to the same one in parts", async () => {
    const folder = await temporaryFolder({ ...tinySplitGguf("m-q4_0", 2), "m-q4_0.gguf": tinyGguf() });
    expect(basename((await resolve(folder)).path)).toBe("m-q4_0.gguf");
  });

  test("lists what it has when asked for something else, or when the choice is unclear", async () => {
    const folder = await folderOf(["a-Q4_0.gguf", "b-Q4_0.gguf", "a-Q8_0.gguf", "mmproj-F16.gguf"]);
    await expectInputError(resolve(`${folder}:Q2_K`), /no Q2_K GGUF\. Use one of: Q4_0, Q8_0\.$/);
    await expectInputError(resolve(folder), /several models.*a-Q4_0, b-Q4_0/);
  });
});
