import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { png, pngUrl, scratchFolder } from "../../test/support/data-files.js";
import { loopback } from "../../test/support/loopback.js";
import { loadDataset } from "../datasets/load.js";
import { evaluate } from "../evaluate.js";
import { bareNames } from "../session/named-model.js";
import { solve } from "../session/solve.js";
import { answerRows } from "./batch/answer-rows.js";
import { worstBill } from "./plan/worst-bill.js";

const QUESTION = "How many dots are there?";
const asking = (...parts) => [{ role: "user", content: [{ type: "text", text: QUESTION }, ...parts] }];
const pictured = (mark) => [{ id: "a", question: QUESTION, answer: 1, image: png(mark) }];
const sent = (mark) => ({ type: "image_url", image_url: { url: pngUrl(mark) } });

async function server() {
  const { baseUrl, seen } = await loopback({ reply: "The answer is: 1" });
  return { baseUrl, chats: () => seen.flatMap(({ body }) => (body?.messages ? [body.messages] : [])) };
}

test("solve sends bytes and data URLs as images, under the type that their bytes show", async () => {
  const { baseUrl, chats } = await server();
  const mislabelled = { url: pngUrl("b").replace("image/png", "image/jpeg"), detail: "low" };
  const question = asking({ type: "image", image: png("a") }, { type: "image_url", image_url: mislabelled });
  expect((await solve(question, { baseUrl, strategy: "single" })).answer).toBe("1");
  expect(chats()[0].at(-1).content).toEqual([
    { type: "text", text: expect.stringContaining(QUESTION) },
    sent("a"),
    { type: "image_url", image_url: { url: pngUrl("b"), detail: "low" } },
  ]);
});

test.each([
  [asking({ type: "image", image: Buffer.from("text") }), "is not a PNG"],
  [asking({ type: "image", image: "photo.png" }), "is not a data URL"],
  [asking({ type: "audio" }), "text and image parts"],
  [[{ ...asking({ type: "image", image: png() })[0], role: "system" }, ...asking()], "only a user's may"],
])("solve refuses a part that it cannot send (%#)", async (question, problem) => {
  await expect(solve(question)).rejects.toMatchObject({
    code: "bad-question",
    message: expect.stringContaining(problem),
  });
});

test("an embedded model is refused before it is looked for, also as the critic or the second model", async () => {
  const { baseUrl, chats } = await server();
  const [model, question] = ["./absent.gguf", asking({ type: "image", image: png() })];
  const refusal = "./absent.gguf would run on the embedded engine, which reads text only";
  await expect(solve(question, { model })).rejects.toThrow(refusal);
  await expect(solve(question, { baseUrl, critic: model, strategy: "rci" })).rejects.toThrow(refusal);
  const models = [{ name: "remote", model: "", baseUrl }, model];
  await expect(evaluate(pictured("a"), { models, imageColumn: "image" })).rejects.toThrow(refusal);
  expect(chats()).toEqual([]);
});

test("an evaluation sends the conversation without its gold answer", async () => {
  const { baseUrl, chats } = await server();
  const earlier = [
    { role: "system", content: "Be brief." },
    { role: "user", content: "Here is a dot." },
    { role: "assistant", content: "I see it." },
  ];
  const messages = [...earlier, ...asking(), { role: "assistant", content: "There is just 1 dot." }];
  const { rows } = await evaluate([{ messages }], { baseUrl, strategies: ["single"] });
  expect(rows[0].accuracy).toBe(1);
  expect(chats()).toEqual([[...earlier, { role: "user", content: expect.stringContaining(QUESTION) }]]);
});

test("a run folder keeps an image's hash, resumes with the same image and refuses another", async () => {
  const { baseUrl, chats } = await server();
  const out = scratchFolder();
  const run = (mark) =>
    evaluate(pictured(mark), { baseUrl, out, imageColumn: "image", strategies: ["single", "greedy"] });
  await run("a");
  await run("a");
  expect(chats().map((messages) => messages.at(-1).content[1])).toEqual([sent("a"), sent("a")]);
  const pool = readFileSync(join(out, "pools", readdirSync(join(out, "pools"))[0]), "utf8");
  expect([pool.includes('"context":'), pool.includes("base64")]).toEqual([true, false]);
  await expect(run("b")).rejects.toThrow('Question "a" had another conversation or image');
});

test("a row whose image changed is asked again, and not given its stored answer", async () => {
  const { baseUrl, chats } = await server();
  const options = {
    ...{ model: { name: "remote", model: "", baseUrl }, strategy: "single", overwrite: true },
    ...{ out: join(scratchFolder(), "out.csv"), render: () => Buffer.from("rows"), isVersion1Output: () => false },
  };
  for (const mark of ["a", "a", "b"]) {
    await answerRows(await loadDataset(pictured(mark), { imageColumn: "image", withoutAnswers: true }), options);
  }
  expect(chats().map((messages) => messages.at(-1).content[1])).toEqual([sent("a"), sent("b")]);
});

test("cove answers its checks with the conversation's images in view", async () => {
  const reply = ({ index }) => (index === 1 ? "1. Is the dot red?" : "The answer is: 1");
  const { baseUrl, seen } = await loopback({ reply });
  const question = [...asking({ type: "image", image: png("a") }), { role: "assistant", content: "Two." }, ...asking()];
  await solve(question, { baseUrl, strategy: "cove" });
  const check = seen.filter(({ body }) => body?.messages)[2].body.messages;
  expect(check).toEqual([
    { role: "user", content: [{ type: "text", text: expect.stringContaining("dot red") }, sent("a")] },
  ]);
});

test("a verifier and a judge say that they are not shown the image", async () => {
  const { baseUrl } = await loopback({ reply: "Verdict: correct\nThe answer is: 1" });
  const verifier = ({ steps }) => steps.map(() => 0.5);
  const unseen = ({ warnings }) =>
    warnings.flatMap((warning) => /(\w+) is shown only the text/.exec(warning)?.[1] ?? []);
  const solved = (question) => solve(question, { baseUrl, verifier, strategy: "weighted@2", system: "Be brief." });
  expect(unseen(await solved(asking({ type: "image", image: png() })))).toEqual(["verifier"]);
  expect(unseen(await solved(asking()))).toEqual([]);
  const options = { baseUrl, verifier, imageColumn: "image", strategies: ["weighted@2"], scorer: "judge:model" };
  expect(unseen(await evaluate(pictured("a"), options))).toEqual(["judge", "verifier"]);
});

test("the worst bill counts images, and is then no bound", async () => {
  const options = { baseUrl: (await server()).baseUrl, strategies: ["single"] };
  const billWith = async (imageColumn) =>
    worstBill([await loadDataset(pictured("a"), { imageColumn })], options, bareNames(options));
  const [without, withImage] = [await billWith(undefined), await billWith("image")];
  expect([without.kind, withImage.kind]).toEqual(["bound", "estimate"]);
  expect(withImage.promptTokens - without.promptTokens).toBeGreaterThanOrEqual(8192);
});
