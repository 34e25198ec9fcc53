import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { onFixedDate } from "../../runtime/prompt.js";
import { ChatTemplate } from "./chat-template.js";

const eachMessage = (body) => `{% for message in messages %}${body}{% endfor %}`;
const CHATML = `${eachMessage("<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n")}<|im_start|>assistant{{ '\\n' }}`;
const R1_TURNS = `{{ bos_token }}${eachMessage("<｜User｜>{{ message.content.split('</think>')[-1] }}")}<｜Assistant｜>`;

const FORMS = {
  qwen3: `${CHATML}{% if enable_thinking is defined and not enable_thinking %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}`,
  r1: `${R1_TURNS}{{ '<think>\\n' }}`,
  "early r1": R1_TURNS,
  "gpt-oss": `{# Channels: analysis, final. <|channel|> #}${eachMessage("<|start|>{{ message.role }}<|message|>{{ message.content }}<|end|>")}<|start|>assistant`,
  gemma4: `{% if enable_thinking | default(false) %}<|think|>{% endif %}${eachMessage("<|turn>user\n{{ message.content }}<turn|>")}`,
  granite: `{% if thinking %}Think between <think></think>.{% endif %}${CHATML}`,
  "llama.cpp's qwq": `${CHATML}<think>{% if not enable_thinking %}</think>{% endif %}`,
  hy3: `{% if reasoning_effort is not defined %}{% set reasoning_effort = 'no_think' %}{% endif %}{% set tag = ':opensource' %}${CHATML}{{ '<think{}>'.format(tag) }}{% if reasoning_effort == 'no_think' %}{{ '</think{}>'.format(tag) }}{% endif %}`,
  plain: CHATML,
};

const CONTROLS = ["<|im_start|>", "<|im_end|>", "<｜User｜>", "<s>", "</s>"];
const templateOf = (template, name) =>
  new ChatTemplate({ template, bosText: "<s>", eosText: "</s>", controlTexts: CONTROLS }, { name });
const user = (content) => ({ role: "user", content });

test.each([
  ["qwen3", undefined, "<|im_end|>\n<|im_start|>assistant\n", false],
  ["qwen3", true, "<|im_end|>\n<|im_start|>assistant\n<think>\n", true],
  ["qwen3", false, "<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n", false],
  ["r1", undefined, "<｜Assistant｜><think>\n", true],
  ["r1", true, "<｜Assistant｜><think>\n", true],
  ["r1", false, "<｜Assistant｜><think>\n\n</think>\n\n", false],
  ["early r1", undefined, "<｜Assistant｜>", false],
  ["early r1", true, "<｜Assistant｜><think>\n", true],
  ["early r1", false, "<｜Assistant｜><think>\n\n</think>\n\n", false],
  ["gpt-oss", undefined, "<|end|><|start|>assistant", false],
  ["gpt-oss", true, "<|end|><|start|>assistant<|channel|>analysis<|message|>", true],
  ["gpt-oss", false, "<|end|><|start|>assistant<|channel|>final<|message|>", false],
  ["gemma4", undefined, "<turn|>", false],
  ["gemma4", true, "<turn|><|channel>thought\n", true],
  ["gemma4", false, "<turn|>", false],
  ["granite", true, "<|im_end|>\n<|im_start|>assistant\n<think>\n", true],
  ["granite", false, "<|im_end|>\n<|im_start|>assistant\n", false],
  ["llama.cpp's qwq", undefined, "<|im_end|>\n<|im_start|>assistant\n<think>", true],
  ["llama.cpp's qwq", false, "<|im_end|>\n<|im_start|>assistant\n<think></think>", false],
  ["hy3", undefined, "<|im_end|>\n<|im_start|>assistant\n<think:opensource></think:opensource>", false],
  ["hy3", true, "<|im_end|>\n<|im_start|>assistant\n<think:opensource>", true],
  ["plain", true, "<|im_end|>\n<|im_start|>assistant\n", false],
  ["plain", false, "<|im_end|>\n<|im_start|>assistant\n", false],
])("the %s form with thinking %s", (form, thinking, ending, inThought) => {
  const { parts, thought } = templateOf(FORMS[form]).render({ messages: [user("Why?")], thinking });
  expect([parts.join("").split("Why?")[1], thought === "open"]).toEqual([ending, inThought]);
});

test.each([
  ["early r1", "a/R1-Distill-GGUF", "thinks"],
  ["early r1", "instruct/r1.gguf", "thinks"],
  ["early r1", "a/Qwen3-4B-Instruct-2507-GGUF:Q4_0", "does not think"],
  ["r1", "a/b-instruct", "thinks"],
  ["qwen3", "a/b-instruct", "thinks"],
  ["granite", "a/granite-instruct", "thinks on request"],
  ["gemma4", "a/gemma-it", "thinks on request"],
  ["llama.cpp's qwq", "a/QwQ", "thinks"],
])("with the %s form, %s %s", (form, name, expected) => {
  const { thinking, thinksOnRequest } = templateOf(FORMS[form], name);
  expect(!thinking ? "does not think" : thinksOnRequest ? "thinks on request" : "thinks").toBe(expected);
});

test.each([
  ["loops over tools that are not there", "{% for tool in tools %}{{ tool }}{% endfor %}{{ messages[0].content }}"],
  ["counts tools that are not there", "{% if tools | length > 0 %}Tools{% endif %}{{ messages[0].content }}"],
  ["takes content in parts", "{% for part in messages[0].content %}{{ part.text }}{% endfor %}"],
  ["tests with sameas", "{% if tools is not sameas false %}{{ messages[0].content }}{% endif %}"],
  [
    "has a table of numbers",
    "{% set gears = { 0: 1, 512: 7 } %}{% for k, v in gears | dictsort %}{% if k + v == 519 %}{{ messages[0].content }}{% endif %}{% endfor %}",
  ],
])("a template that %s renders", (_, template) => {
  expect(templateOf(template).render({ messages: [user("Hi")] }).parts).toEqual(["Hi"]);
});

test("the template gets the model's own special texts", () => {
  expect(templateOf("{{ bos_token }}|{{ eos_token }}").render({ messages: [user("Hi")] }).parts).toEqual(["<s>|</s>"]);
});

test("control tokens in a message reach the model as text", () => {
  const pieces = fc.constantFrom(...CONTROLS, "<", "<|im_", "end|>", "s>", "\uFDD0", "a", "\n");
  const template = templateOf(CHATML);
  holds(
    fc.property(fc.string({ unit: pieces }), (content) => {
      const { parts } = template.render({ messages: [user(content)] });
      // A tokeniser finds a control token only where one part spells all of it.
      const found = parts.flatMap((part) => part.match(/<\|im_start\|>|<\|im_end\|>|<｜User｜>|<\/?s>/g) ?? []);
      expect(found).toEqual(["<|im_start|>", "<|im_end|>", "<|im_start|>"]);
      expect(parts.join("")).toContain(`user\n${content.replaceAll("\uFDD0", "")}<|im_end|>`);
    }),
  );
});

test("template syntax in a message is not run", () => {
  expect(templateOf(CHATML).render({ messages: [user("{{ 6 * 7 }}")] }).parts[0]).toContain("{{ 6 * 7 }}");
});

test("a system message that the template refuses opens the first user message", () => {
  const template = templateOf(
    eachMessage("{% if message.role == 'system' %}{{ raise_exception('no') }}{% endif %}[{{ message.content }}]"),
  );
  const messages = [
    { role: "system", content: "Be brief." },
    user("A"),
    { role: "assistant", content: "B" },
    user("C"),
  ];
  expect(template.render({ messages }).parts).toEqual(["[Be brief.\n\nA][B][C]"]);
});

test("a model without a template gets ChatML and a warning", () => {
  const template = templateOf(null);
  expect(template.render({ messages: [user("Hi")] }).parts).toEqual([
    "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n",
  ]);
  expect(template.warnings).toEqual([expect.stringContaining("no chat template")]);
});

test("a broken template is the model's fault, and a refused conversation the question's", () => {
  expect(() => templateOf("{% for %}")).toThrow(expect.objectContaining({ code: "bad-model" }));
  const refusal = (template, ...messages) => {
    try {
      templateOf(template).render({ messages });
    } catch ({ code, message }) {
      return `${code}: ${message}`;
    }
  };
  expect(refusal("{{ dict(a=1) }}", user("Hi"))).toMatch(/^bad-model: thinkfold cannot run.*llama-server/);
  const picky = `{% if messages | length > 1 %}{{ raise_exception('One only') }}{% endif %}${CHATML}`;
  expect(refusal(picky, user("A"), user("B"))).toMatch(/^bad-question: .*One only.*Alternate/);
  expect(refusal(picky, user("A"), { role: "assistant", content: "B" }, user("C"))).toMatch(/\(One only\)\.$/);
});

test("a reasoning effort reaches a template that reads it", () => {
  const template = templateOf("Reasoning: {{ reasoning_effort | default('medium') }}");
  const messages = [{ role: "user", content: "Why?" }];
  expect(template.takesEffort).toBe(true);
  expect(template.render({ messages }).parts).toEqual(["Reasoning: medium"]);
  expect(template.render({ messages, reasoningEffort: "high" }).parts).toEqual(["Reasoning: high"]);
});

/** It has its own switch, and shows no system message but a leading one. */
const SWITCHED =
  "{% set system = messages[0].content if messages[0].role == 'system' else '' %}[{{ system }}]" +
  eachMessage("{% if message.role != 'system' %}({{ message.content }}){% endif %}") +
  "{% if enable_thinking is defined and not enable_thinking and '/think' not in system %}<think></think>{% endif %}";
const system = (content) => ({ role: "system", content });

test.each([
  [{}, "none"],
  [{ thinking: true }, "open"],
  [{ reasoningEffort: "low" }, "ahead"],
  [{ reasoningEffort: "low", thinking: false }, "none"],
  [{ messages: [system("/think"), user("Why?")] }, "ahead"],
  [{ messages: [system("/think"), user("Why?")], thinking: false }, "none"],
])("a model that thinks on request, asked %j, has the thought %s", (asked, thought) => {
  const template = new ChatTemplate(
    { template: SWITCHED, bosText: "", eosText: "", controlTexts: [] },
    { thinksOnRequest: true },
  );
  expect(template.render({ messages: [user("Why?")], ...asked }).thought).toBe(thought);
});

test("a later system message joins the first only where the template would drop it", () => {
  const messages = [system("A"), user("Why?"), system("B")];
  expect(templateOf(SWITCHED).render({ messages }).parts).toEqual(["[A\n\nB](Why?)"]);
  expect(templateOf(eachMessage("({{ message.content }})")).render({ messages }).parts).toEqual(["(A)(Why?)(B)"]);
});

test("a template is told today's date, or on any day the fixed one", () => {
  vi.useFakeTimers({ now: new Date(2031, 2, 4, 5, 6) });
  onTestFinished(() => void vi.useRealTimers());
  const template = templateOf('{{ strftime_now("%A %d %B %Y, %b, %m, %H:%M, 100%%") }}');
  const prompt = { messages: [user("When?")] };
  expect(template.render(prompt).parts).toEqual(["Tuesday 04 March 2031, Mar, 03, 05:06, 100%"]);
  expect(template.render(onFixedDate(prompt)).parts).toEqual(["Thursday 31 December 2026, Dec, 12, 00:00, 100%"]);
});
