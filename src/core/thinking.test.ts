import { expect, test } from "vitest";
import { CHANNELS, splitThinking, THINK_TAGS, thinkingFormatOf } from "./thinking.js";

test.each([
  ["both tags", "<think>\nhm\n</think>\n\nYes", false, ["hm", "Yes", false]],
  ["the closing tag alone", "hm</think>Yes", true, ["hm", "Yes", false]],
  ["a closing tag that nothing opened", "hm</think>Yes", false, ["hm", "Yes", false]],
  ["an empty thought", "<think>\n\n</think>\n\nYes", false, ["", "Yes", false]],
  ["an unclosed thought", "\n<think>hm", false, ["hm", "", true]],
  ["an unclosed thought that the prompt opened", "hm", true, ["hm", "", true]],
  ["a thought that is closed twice", "hm</think> wait</think>Yes", true, ["hm wait", "Yes", false]],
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
  ["Think, then give your analysis.", undefined],
])("the template %s opens a thought with %s", (template, open) => {
  expect(thinkingFormatOf(template)?.open).toBe(open);
});
