import { expect, test } from "vitest";
import { FakeLocalModel, writes } from "../../../../test/support/fake-engine.js";
import { execute } from "../../../session/execute.js";
import { handleFor } from "../../../session/handles.js";
import { planChat } from "../../../session/plan-chat.js";
import { openSession } from "../../../session/session.js";
import { ChatTemplate } from "../chat-template.js";
import { ReplyPlan } from "../reply-plan.js";
import { HERMES_FORMAT } from "./call-format.js";
import { parseCalls } from "./parse-calls.js";

/** A template that writes a turn's calls with this Jinja. */
function templateWith(calls) {
  const turn = `{% if m.tool_calls %}${calls}{% else %}{{ m.content }}{% endif %}`;
  const template = `{% if tools %}{{ tools | tojson }}{% endif %}{% for m in messages %}<s>{{ m.role }}:${turn}</s>{% endfor %}{% if add_generation_prompt %}<s>assistant:{% endif %}{# <think> #}`;
  return new ChatTemplate({ template, bosText: "", eosText: "</s>", controlTexts: ["<s>", "</s>"] });
}
const each = (body) => `{% for c in m.tool_calls %}${body}{% endfor %}`;
const NAME = "{{ c.function.name }}";
const VALUES = "{{ c.function.arguments | tojson }}";

const FORMS = {
  tagged: each(`<call>\n{"name": "${NAME}", "arguments": ${VALUES}}\n</call>`),
  "a list with ids": `[CALLS][${each(`{"name": "${NAME}", "arguments": ${VALUES}, "id": "{{ c.id }}"}{{ "" if loop.last else ", " }}`)}]`,
  "arguments as text": each(`<fn>${NAME}\n{{ "(" + c.function.arguments.strip() + ")" }}`),
};

const tools = [{ name: "add", description: "Adds </s>" }, { name: "add_all" }];
const calls = [
  { name: "add", arguments: '{"a": "}</s>"}' },
  { name: "add_all", arguments: "{}" },
];
const messages = [
  { role: "user", content: "Go" },
  { role: "assistant", content: "", toolCalls: calls.map((call, index) => ({ ...call, id: `call_${index}` })) },
  { role: "tool", content: "first result", toolCallId: "call_0" },
  { role: "tool", content: "second result", toolCallId: "call_1" },
];

test.each(Object.keys(FORMS))("calls are read as the template writes them: %s", (form) => {
  const rendered = templateWith(FORMS[form]).render({ messages, tools });
  const text = rendered.parts.join("");
  expect(text).toContain("<s>tool:second result");
  expect(rendered.parts).toHaveLength(3);
  const written = text.slice(text.indexOf("assistant:") + "assistant:".length, text.indexOf("</s><s>tool:"));
  expect(parseCalls(`Wait. ${written}`, rendered.calls, tools)).toEqual({ words: "Wait.", calls });
});

test.each([
  ["knows no tools", "{{ m.content }}"],
  ["writes arguments that are not JSON", each(`<fn=${NAME}>{% for k in c.function.arguments %}<{{ k }}>{% endfor %}`)],
  ["takes one call a turn", `{% if m.tool_calls | length > 1 %}{{ raise_exception("one") }}{% endif %}${FORMS.tagged}`],
])("a template that %s gets the conversation in our words", (_, form) => {
  const rendered = templateWith(form).render({ messages, tools });
  expect(rendered.calls).toBe(HERMES_FORMAT);
  expect(rendered.parts.join("")).toMatch(
    /^<s>system:You can call.*"add_all".*<s>assistant:<tool_call>.*<s>user:The tool add returned:\nfirst result\n\nThe tool add_all returned:\nsecond result<\/s><s>assistant:$/s,
  );
});

test("a template that states the call format but writes no call gets each call in its turn's content", () => {
  const template =
    '{% for tool in tools[:] %}{{ tool | string }}{% endfor %} Call like so: <tool_call>\n{"name": NAME}' +
    "{% for m in messages %}<s>{{ m.role }}:{{ m.content }}</s>{% endfor %}";
  const rendered = new ChatTemplate({ template, bosText: "", eosText: "", controlTexts: [] }).render({
    messages,
    tools,
  });
  const [offer, system, , written, result] = rendered.parts.join("").split("<s>");
  expect([offer, result]).toEqual([
    expect.stringMatching(/^\{"type":"function".*"add_all".*Call like so/),
    "tool:first result</s>",
  ]);
  expect(system).toMatch(/^system:Call a tool only when/);
  expect(parseCalls(written, rendered.calls, tools)).toEqual({ words: "assistant:", calls });
});

test("bare calls, one a line, are calls", () => {
  const lines = '{"name": "add", "arguments": {"a": 1}}\n{"name": "add_all", "arguments": {}}';
  expect(parseCalls(lines, HERMES_FORMAT, tools).calls.map(({ name }) => name)).toEqual(["add", "add_all"]);
  expect(parseCalls(`${lines}\n{"a": 2}`, HERMES_FORMAT, tools)).toBeUndefined();
});

test("with the tool choice none, the history stays and no tool is offered", () => {
  const prompt = { messages, tools, toolChoice: "none" };
  const rendered = templateWith(FORMS.tagged).render(prompt);
  expect(rendered.parts.join("")).toMatch(/^<s>user:Go.*first result/s);
  expect(new ReplyPlan(prompt, rendered).callsIn('{"name": "add", "arguments": {}}')).toBeUndefined();
});

const CALL = '<tool_call>{"name": "add", "arguments": {"a": 1}}</tool_call>';

test("a call inside a thought is no call", () => {
  const template = templateWith("");
  const plan = new ReplyPlan({ tools }, template.render({ messages, tools }), template.thinking);
  expect(plan.callsIn(`<think>${CALL}</think>No.`)).toBeUndefined();
  expect(plan.callsIn(`<think>Hm.</think>${CALL}`)).toHaveLength(1);
});

test.each([
  ['{"name": "add", "parameters": {"a": 1}}', 1],
  ['```json\n[{"name": "add", "arguments": {}}, {"name": "add_all", "arguments": {}}]\n```', 2],
  ['{"name": "Ada", "arguments": {}}', undefined],
  ["[]", undefined],
])("bare JSON %j holds %s calls", (reply, count) => {
  expect(parseCalls(reply, HERMES_FORMAT, tools)?.calls.length).toBe(count);
});

const chat = (pieces, reply, options = {}, conversation = messages) => {
  const model = handleFor(new FakeLocalModel(writes(pieces)), { name: "fake" });
  return execute(planChat(conversation, reply, openSession({ model, strategy: "single", ...options })));
};

test("a call is found across extends, forks and the caller's stop string, and leaves the words", async () => {
  const strategy = async (run) => {
    const begun = run.open();
    await begun.extend({ maxTokens: 20 });
    const branch = begun.fork();
    await branch.extend();
    return branch.candidate();
  };
  const result = await chat([...`On it. ${CALL} END ${CALL}`], { tools, stop: ["END"] }, { strategy });
  expect(result).toMatchObject({
    text: "On it.",
    answer: 'add({"a":1})',
    toolCalls: [{ name: "add", arguments: '{"a": 1}' }],
  });
});

test("attachments are refused", async () => {
  const pictured = [{ role: "user", content: "What is this?", attachments: [{ type: "image_url" }] }];
  await expect(chat(["x"], {}, {}, pictured)).rejects.toMatchObject({ code: "bad-question", message: /text only/ });
});

test("Gemma 4's own way of calling is read as JSON", () => {
  const written =
    'Wait.<|tool_call>call:add{a:<|"|>{b: "1",\nc:2}<|"|>,deep:{list:[1,<|"|>x<|"|>,{on:true}],no such:null}}<tool_call|>' +
    "<|tool_call>call:add_all{}<tool_call|>";
  const { words, calls } = parseCalls(written, HERMES_FORMAT, tools);
  expect([words, ...calls.map((call) => [call.name, JSON.parse(call.arguments)])]).toEqual([
    "Wait.",
    ["add", { a: '{b: "1",\nc:2}', deep: { list: [1, "x", { on: true }], "no such": null } }],
    ["add_all", {}],
  ]);
  expect(parseCalls("<|tool_call>call:other{}<tool_call|>", HERMES_FORMAT, tools)).toBeUndefined();
});

const THOUGHT = "<|channel|>analysis<|message|>I could send to=functions.add_all.<|end|><|start|>assistant";

test.each([
  `${THOUGHT}<|channel|>commentary to=functions.add <|constrain|>json<|message|>{"a": 1}`,
  `${THOUGHT} to=functions.add<|channel|>commentary json<|message|>{"a": 1}`,
  ' to=add<|channel|>commentary<|message|>{"a": 1}',
])("gpt-oss's call in a message's header is a finished sample: %s", async (written) => {
  const template = "{# <|channel|>analysis #}{% for m in messages %}{{ m.content }}{% endfor %}<|start|>assistant";
  const model = handleFor(new FakeLocalModel({ ...writes([...written]), template }), { name: "fake" });
  const result = await execute(planChat(messages, { tools }, openSession({ model, strategy: "single" })));
  expect(result).toMatchObject({ text: "", toolCalls: [{ name: "add", arguments: '{"a": 1}' }], warnings: [] });
  expect(result.candidates[0].status).not.toBe("cut-off");
});
