import { expect, test } from "vitest";
import {
  afterThinkTags,
  CHANNELS,
  splitAnyThinking,
  splitThinking,
  THINK_TAGS,
  thinkingFormatOf,
  withThought,
} from "./thinking.js";

test.each([
  ["both tags", "<think>\nhm\n</think>\n\nYes", false, ["hm", "Yes", false]],
  ["the closing tag alone", "hm</think>Yes", true, ["hm", "Yes", false]],
  ["a closing tag that nothing opened", "hm</think>Yes", false, ["hm", "Yes", false]],
  ["an empty thought", "<think>\n\n</think>\n\nYes", false, ["", "Yes", false]],
  ["an unclosed thought", "\n<think>hm", false, ["hm", "", true]],
  ["an unclosed thought that the prompt opened", "hm", true, ["hm", "", true]],
  ["a thought that is closed twice", "hm</think> wait</think>Yes", true, ["hm wait", "Yes", false]],
  ["a tag in a JSON string", '<think>hm</think>{"end":"</think>"}', false, ["hm", '{"end":"</think>"}', false]],
  ["a string that is still being written", 'hm</think>{"end":"</think>', true, ["hm", '{"end":"</think>', false]],
  ["a tag in the reply's words", "hm</think>Write </think> last", true, ["hm", "Write </think> last", false]],
  ["a pair of tags in the reply", "hm</think>So: <think>a</think>", true, ["hm", "So: <think>a</think>", false]],
  ["a tag that the thought quotes", 'Is "</think>" it?</think>Yes', true, ['Is "" it?', "Yes", false]],
  ["a stray quote in the thought", 'He is 5" tall</think>"Yes"', true, ['He is 5" tall', '"Yes"', false]],
  ["no tags", "Yes", false, ["", "Yes", false]],
  ["a reply that mentions the opening tag", "Write <think> first", false, ["", "Write <think> first", false]],
])("splits %s", (_, text, startsInThought, [thinking, reply, inThought]) => {
  expect(splitThinking(text, THINK_TAGS, startsInThought)).toEqual({ thinking, reply, inThought });
});

test.each([
  ["<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Yes", ["hm", "Yes", false]],
  ["<|channel|>analysis<|message|>hm", ["hm", "", true]],
  ["<|channel|>final<|message|>Yes", ["", "Yes", false]],
])("splits the channels of %s", (text, [thinking, reply, inThought]) => {
  expect(splitThinking(text, CHANNELS, false)).toEqual({ thinking, reply, inThought });
});

test.each([
  ["{{ content.split('</think>')[-1] }}", "<think>"],
  ["[THINK]{{ thought }}[/THINK]", "[THINK]"],
  ["<|channel|>analysis<|message|>", "<|channel|>analysis"],
  ["<|turn>user\nHi<turn|>\n<|turn>model\n", "<|channel>thought"],
  ["{% set begin = '<mm:think>' %}", "<mm:think>"],
  ["<|CHATBOT_TOKEN|><|START_THINKING|>", "<|START_THINKING|>"],
  ["<|START_THINKING|>{{ message.tool_plan }}<|END_THINKING|>", undefined],
  ["Think, then give your analysis.", undefined],
])("the template %s opens a thought with %s", (template, open) => {
  expect(thinkingFormatOf(template)?.open).toBe(open);
});

test.each([
  "The answer is 36. No, redo it.</think> It makes 42.",
  "<think>36?</think>\n\nIt makes 42.",
  "[THINK]36?[/THINK]It makes 42.",
  "◁think▷36?◁/think▷It makes 42.",
  "<|channel>thought\n36?<channel|>It makes 42.",
  "<mm:think>36?</mm:think>It makes 42.",
  "36?<|END_THINKING|><|START_TEXT|>It makes 42.<|END_TEXT|>",
  "36?\n</seed:think>It makes 42.",
  "<|channel|>analysis<|message|>36?<|end|><|start|>assistant<|channel|>final<|message|>It makes 42.",
])("finds the thought of an unknown model in %j", (text) => {
  expect(splitAnyThinking(text)).toMatchObject({ thinking: expect.stringContaining("36"), reply: "It makes 42." });
});

test.each([
  "  indented\n\n",
  '{"tip": "close it with </think> at the end"}',
  "The tags are `<think>` and `</think>`.",
  "A thought ends with </think> and the reply follows.",
  "The closing tag is </think>",
  "Like so:\n```\nhm\n</think>\n```\n",
  "Gemma ends a thought with <channel|>, and Cohere a reply with <|END_TEXT|>.",
  "Here are my reasoning steps: add them.",
  "text.split('</think>')",
  "Write <think>a thought</think> first.",
  "<reasoning>As you asked.</reasoning> Yes.",
])("leaves %j whole", (text) => {
  expect(splitAnyThinking(text)).toEqual({ thinking: "", reply: text, inThought: false });
});

test.each([
  ["<thinking>5</thinking>\n8", "8"],
  ["Well.\n<reasoning>5</reasoning>8", "Well.\n\n8"],
  ["8\n<think>or 5", "8\n"],
  ["Use `<think>` for 8", "Use `<think>` for 8"],
])("%j without its thoughts is %j", (text, visible) => {
  expect(afterThinkTags(text)).toBe(visible);
});

test.each([
  ["<|turn>", false, "<|channel>thought\nhm\n<channel|>Yes"],
  ["<|turn>", true, "hm<channel|>Yes<channel|>"],
  ["<|turn>", true, "hm<channel|>Yes<|channel>thought\n<channel|>"],
  [
    "<|open|>",
    true,
    "hm<|close|>think<|sep|><|open|>response<|sep|>Yes<|close|>response<|sep|><|close|>message<|sep|>",
  ],
  ["<|START_THINKING|>", true, "hm<|END_THINKING|><|START_RESPONSE|>Yes<|END_RESPONSE|>"],
  [
    "[BEGIN FINAL RESPONSE]",
    false,
    "Here are my reasoning steps:\nhm\n[BEGIN FINAL RESPONSE]\nYes[END FINAL RESPONSE]",
  ],
])("after a prompt with %s, the marks around a reply are no part of it", (prompt, isOpen, text) => {
  expect(splitThinking(text, thinkingFormatOf(prompt), isOpen)).toEqual({
    thinking: "hm",
    reply: "Yes",
    inThought: false,
  });
});

test("a closing tag that Gemma 4 writes after a reply with no thought does not make it one", () => {
  expect(splitThinking("Yes<channel|>", thinkingFormatOf("<|turn>"), false).reply).toBe("Yes");
});

test("a thought that the prompt opened as an element is closed as one", () => {
  const prompt = "<|open|>think<|sep|>";
  expect(withThought(prompt, thinkingFormatOf(prompt), "none")).toBe(
    `${prompt}<|close|>think<|sep|><|open|>response<|sep|>`,
  );
});
