import { expect, test } from "vitest";
import { jsonLines, png, pngUrl, saveFile } from "../../../test/support/data-files.js";
import { loadDataset } from "../load.js";

const [system, user, assistant] = ["system", "user", "assistant"].map((role) => (content) => ({ role, content }));
const load = async (rows, options) => (await loadDataset(saveFile("chat.jsonl", jsonLines(rows)), options)).questions;
const TALK = [system("Be brief."), user("I have 3 figs."), assistant("Nice."), user("How many figs?")];
const EARLIER = TALK.slice(0, 3);

test.each([
  ["OpenAI's", { messages: [...TALK, assistant("3")] }],
  ["a sentence around the gold answer", { messages: [...TALK, assistant("So you have 3.")] }],
  ["a thought before the gold answer", { messages: [...TALK, assistant("<think>Is it 4?</think>\n3")] }],
  ["Anthropic's", { system: "Be brief.", messages: [...TALK.slice(1), assistant([{ type: "text", text: "3" }])] }],
  [
    "Anthropic's system blocks",
    { system: [{ type: "text", text: "Be brief." }], messages: [...TALK.slice(1), assistant("3")] },
  ],
  ["TRL's", { prompt: TALK, completion: [assistant("3")] }],
  ["a gold column of messages", { messages: [...TALK, assistant("It is 4.")], answer: [...TALK, assistant("3")] }],
  ["a reply in two messages", { messages: [...TALK, assistant("3"), assistant("Anything else?")] }],
  ["a note that gives the reply away", { messages: [...TALK, assistant("3"), system("Closed with: 3")] }],
  ["a gold column beside a logged reply", { messages: [...TALK, assistant("4")], expected: 3 }],
  ["a label beside the gold reply", { messages: [...TALK, assistant("3")], label: true, task: "sums" }],
  ["OpenAI evals'", { input: TALK, ideal: "3" }],
  ["a prompt beside the whole conversation", { prompt: "I have 3 figs.", messages: [...TALK, assistant("3")] }],
  [
    "ShareGPT's",
    {
      conversations: [...TALK, assistant("3")].map(({ role, content }) => ({
        from: { user: "human", assistant: "gpt" }[role] ?? role,
        value: content,
      })),
    },
  ],
])("a conversation is read with its gold answer: %s", async (_, row) => {
  expect(await load([row])).toMatchObject([{ earlier: EARLIER, question: "How many figs?", answer: "3" }]);
});

test("a gold answer that is picked from several numbers is warned of", async () => {
  const replies = ["3 and 4 make 7. The answer is 7.", "You have 7.", "You have 7, and more cost $2 each. Call 555."];
  const { warnings } = await loadDataset(replies.map((reply) => ({ messages: [...TALK, assistant(reply)] })));
  expect(warnings).toEqual([expect.stringContaining("several numbers and states no answer in 1 of 3 rows: row 3")]);
});

test("a system message that sets a task keeps a ticket from being taken for a sum", async () => {
  const ticket = user("I paid $20 twice. How many dollars do I get back?");
  const typeUnder = async (task) =>
    (await load([{ messages: [system(task), ticket, assistant("billing")] }]))[0].format.type;
  expect([await typeUnder("Be brief."), await typeUnder("Label the ticket: billing or bug.")]).toEqual([
    "number",
    "text",
  ]);
});

test("without answers, the last user message is asked again", async () => {
  const rows = [{ messages: [...TALK, assistant("4")] }, { messages: TALK }];
  const asked = { earlier: EARLIER, question: "How many figs?", answer: "" };
  expect(await load(rows, { withoutAnswers: true })).toMatchObject([asked, asked]);
});

test("plain questions and answers beside a conversation are read as before", async () => {
  const [only] = await load([{ question: "Why?", answer: "So", messages: [...TALK, assistant("3")] }]);
  expect([only.question, only.answer, only.earlier]).toEqual(["Why?", "So", undefined]);
});

test("a lone question has the id that it has in any table, and another conversation gives another", async () => {
  const ending = [user("How many figs?"), assistant("3")];
  const chats = await load([[], [system("A")], [system("B")]].map((before) => ({ messages: [...before, ...ending] })));
  const [plain] = await load([{ question: "How many figs?", answer: 3 }]);
  expect(chats[0].id).toBe(plain.id);
  expect(new Set(chats.map(({ id }) => id.slice(0, 12))).size).toBe(3);
});

test("images are read from the parts of each API", async () => {
  const parts = [
    { type: "image_url", image_url: { url: pngUrl("a") } },
    { type: "input_image", image_url: pngUrl("b") },
    { type: "image", source: { type: "base64", media_type: "image/png", data: png("c").toString("base64") } },
  ];
  const [only] = await load([{ messages: [user([...parts, { type: "text", text: "What?" }]), assistant("Dots")] }]);
  expect(only.images.map(({ bytes }) => bytes())).toEqual(["a", "b", "c"].map((mark) => png(mark)));
});

test.each([
  [TALK, "does not end with an assistant's message"],
  [[assistant("Hello")], "needs a last user message"],
  [[user("Go"), { role: "assistant", tool_calls: [{}] }], "Message 2 is a tool's call or result"],
  [[{ role: "narrator", content: "Go" }], "Message 1 needs the role"],
  [[user(null)], "Message 1 has no text"],
  [[user([{ type: "input_audio" }])], 'Message 1 has a part of type "input_audio"'],
  [[user([{ type: "image" }, { type: "text", text: "What?" }]), assistant("Dots")], "marks the place of an image"],
  ["Go", "holds no array of messages"],
])("the messages %j are refused with their line", async (messages, problem) => {
  const rows = [{ messages: [...TALK, assistant("3")] }, { messages }];
  await expect(load(rows)).rejects.toThrow(new RegExp(`line 2: .*${problem}`));
});
