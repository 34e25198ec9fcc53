import { expect, test } from "vitest";
import { QUESTION, taskOf } from "../../test/support/runs.js";
import { EXAMPLES } from "./examples.js";
import { buildTask } from "./task.js";

const SHORT_FORMATS = {
  number: { type: "number" },
  math: { type: "math" },
  letter: { type: "choice", choices: ["A", "B", "C", "D"] },
  label: { type: "choice", choices: ["bird", "fish", "urgent", "routine"] },
  text: { type: "text" },
};

const withExamples = (format, ...messages) => buildTask(messages, { format, examples: true });
const user = (content) => ({ role: "user", content });

test.each(Object.keys(SHORT_FORMATS))("the %s examples end in answers that the task itself can read", (kind) => {
  const task = withExamples(SHORT_FORMATS[kind], user(QUESTION));
  for (const { messages } of [task.prompt, task.directPrompt]) {
    const replies = messages.filter(({ role }) => role === "assistant");
    expect(replies.map(({ content }) => task.key(task.extract(content)))).toEqual(
      EXAMPLES[kind].map(({ answer }) => task.key(answer)),
    );
  }
});

test.each(Object.keys(SHORT_FORMATS))("the %s instruction follows the question and names the cue", (kind) => {
  const { question, prompt, directPrompt, cue } = taskOf(SHORT_FORMATS[kind]);
  expect(question).toBe(QUESTION);
  for (const { messages } of [prompt, directPrompt]) {
    expect(messages).toEqual([user(expect.stringContaining(cue.text))]);
    expect(messages[0].content.startsWith(QUESTION)).toBe(true);
  }
  expect(directPrompt.messages).not.toEqual(prompt.messages);
});

test("with examples, questions differ only in their last message, so the rest can be cached", () => {
  const [first, second] = ["One?", "Two?"].map((text) => withExamples({ type: "number" }, user(text)).prompt.messages);
  expect(first.slice(0, -1)).toEqual(second.slice(0, -1));
  expect(first.at(-1)).toEqual(user("One?"));
});

test("the caller's system text opens the one system message", () => {
  const { messages } = withExamples({ type: "number" }, { role: "system", content: "Be kind." }, user(QUESTION)).prompt;
  expect(messages[0].content).toMatch(/^Be kind\.\n\n./);
  expect(messages.findLastIndex(({ role }) => role === "system")).toBe(0);
});

test("the direct prompt's examples show no reasoning", () => {
  const { messages } = withExamples({ type: "number" }, user(QUESTION)).directPrompt;
  expect(messages.find(({ role }) => role === "assistant").content).toMatch(/^The answer is: \d+$/);
});

test("labels are listed for the model, and letters are not", () => {
  expect(taskOf(SHORT_FORMATS.label).prompt.messages[0].content).toContain("bird, fish, urgent, routine");
  expect(taskOf(SHORT_FORMATS.letter).prompt.messages[0].content).not.toContain("A, B");
});

test("a free question is sent untouched, and its whole reply is the answer", () => {
  const task = withExamples({ type: "free" }, user(QUESTION));
  expect([task.prompt.messages, task.directPrompt.messages]).toEqual([[user(QUESTION)], [user(QUESTION)]]);
  expect([task.cue, task.extract("So. The answer is 4")]).toEqual([undefined, "So. The answer is 4"]);
});

test.each(["code", "json"])("%s is asked for in a fenced block, with no cue", (type) => {
  const { prompt, cue } = taskOf({ type });
  expect([prompt.messages, cue]).toEqual([[user(expect.stringContaining("fenced code block"))], undefined]);
});
