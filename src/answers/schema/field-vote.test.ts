import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { checkFieldRules } from "./check-rules.js";
import { recordVote } from "./record-vote.js";

function decide(values, json = {}, rules = undefined) {
  const ballots = values.map((value) => ({ answer: typeof value === "string" ? value : JSON.stringify(value) }));
  const decision = recordVote({ json, rules }).decide(ballots, (weight) => weight / values.length);
  const votes = Object.entries(decision.fields).map(([path, { confidence }]) => [path, confidence * values.length]);
  return { ...decision, value: JSON.parse(decision.answer), votes: Object.fromEntries(votes) };
}
const under = (name, values, rest = {}) => values.map((value) => ({ [name]: value, ...rest }));
const having = (properties) => ({ type: "object", properties });

describe("strings", () => {
  test.each([
    ["due", ["2024-03-05", "5 March 2024", "March 5, 2024", "5 Mar 2024", "2024/03/05"]],
    ["status", ["N/A", "n/a"]],
    ["customer", ["Ada Lovelace", "ADA LOVELACE", " ada  lovelace"]],
  ])("%s: %j are one vote", (name, values) => {
    expect(decide(under(name, values)).weight).toBe(values.length);
  });

  test.each([
    ["due", ["2024-03-05", "2024-05-03"], {}],
    ["amount", ["-20", "20"], {}],
    ["dose", ["500 mg", "500 g"], {}],
    ["zip", ["01234", "1234"], {}],
    ["order_id", ["ab", "AB"], {}],
    ["file_name", ["Report.pdf", "report.pdf"], {}],
    ["version", ["1.10", "1.1"], {}],
    ["video", ["dQw4w9WgXcQ", "dqw4w9wgxcq"], {}],
    ["target", ["src/App.ts", "src/app.ts"], {}],
    ["filter", ["a * b", "a b"], {}],
    ["unit", ["mB", "MB"], { enum: ["mB", "MB"] }],
    ["plate", ["ab", "AB"], { type: "string", pattern: "^[a-zA-Z]+$" }],
    ["count", ["7", 7], {}],
  ])("%s: %j stay apart", (name, values, schema) => {
    expect(decide(under(name, values), having({ [name]: schema })).weight).toBe(1);
  });
});

test("a long integer keeps its digits, and votes by them", () => {
  const [a, b] = ["12345678901234567891", "12345678901234567892"].map((id) => `{"id": ${id}, "n": "${id}"}`);
  expect(decide([a, b, b])).toMatchObject({ answer: b, weight: 2, fields: { id: { value: "12345678901234567892" } } });
  expect(decide(['{"x": 1.5000000000000000000}', '{"x": 1.5}']).weight).toBe(2);
});

test("a large definition that many fields share is read only so often, and the rest vote by their values", () => {
  const names = Array.from({ length: 2000 }, (_, index) => `p${index}`);
  const json = having(Object.fromEntries(names.map((name) => [name, { $ref: "#/$defs/code" }])));
  json.$defs = { code: { enum: Array.from({ length: 8000 }, (_, index) => `v${index}`) } };
  const { margins, votes } = decide(under("p1999", ["v1", "v2", "v2"]), json);
  expect(margins.filter(({ choices }) => choices === 8000).length).toBeLessThan(20);
  expect([margins[0].choices, votes.p1999]).toEqual([8000, 2]);
});

describe("lists", () => {
  const line = (name, qty) => ({ name, qty });

  test("items are matched, so that a dispute stays with its field", () => {
    const lists = [
      [line("Bolt", 1), line("Nut", 5)],
      [line("nut", 5), line("bolt", 2)],
      [line("Bolt", 2), line("Nut", 5)],
    ];
    const { value, votes } = decide(under("items", lists));
    expect(value.items).toEqual(lists[1]);
    expect(votes).toEqual({ items: 3, "items[0].name": 3, "items[0].qty": 3, "items[1].name": 3, "items[1].qty": 2 });
  });

  test("a name outweighs a number in the matching", () => {
    const lists = [
      [line("Bolt", 1), line("Nut", 2)],
      [line("Nut", 1), line("Bolt", 2)],
    ];
    expect(decide(lists).votes).toEqual({ "[0].name": 2, "[0].qty": 1, "[1].name": 2, "[1].qty": 1 });
  });

  test("an item that one sample lacks disputes the list, and not the items after it", () => {
    const all = [line("Bolt", 1), line("Nut", 1), line("Pin", 1)];
    const { value, votes } = decide(under("items", [all.slice(1), all, all]));
    expect(value.items).toEqual(all);
    expect(votes).toMatchObject({ items: 2, "items[0].name": 2, "items[1].name": 3, "items[2].name": 3 });
  });

  test("where no two lists are the same, the one with the best supported items wins", () => {
    const lists = under(
      "tags",
      ["axy", "abcz", "abc", "bcw"].map((letters) => [...letters]),
    );
    expect(decide(lists)).toMatchObject({ value: lists[2], weight: 1 });
  });

  test("an empty list is not agreed on by samples that each found something", () => {
    expect(decide([[], [1], [2], [3], [4]]).weight).toBe(1);
  });

  test("the commonest order is returned, and a repeated item counts", () => {
    const lists = under("ids", [
      [2, 1],
      [1, 2],
      [1, 2],
      [1, 2, 2],
    ]);
    expect(decide(lists)).toMatchObject({ value: { ids: [1, 2] }, weight: 3 });
  });

  test.each([
    ["box", [10, 20, 30, 40], {}, 1],
    ["passed_checks", [true, false], {}, 1],
    ["labels", ["spam", "ham", "ham"], {}, 1],
    ["labels", ["spam", "urgent"], {}, 2],
    ["order_ids", [17, 4], {}, 2],
    ["years", [2020, 2024], { uniqueItems: true }, 2],
  ])("%s: %j, under %j, and its reverse give %i votes", (name, list, schema, weight) => {
    const [json, values] = [having({ [name]: schema }), under(name, [list, list.toReversed()])];
    expect(decide(values, json).weight).toBe(weight);
    expect(new Set(values.map((value) => recordVote({ json }).key(JSON.stringify(value)))).size).toBe(3 - weight);
  });

  test.each([
    ["tags", undefined, 2],
    ["tags", "ordered", 1],
    ["ranking", undefined, 1],
    ["sortedNumbers", undefined, 1],
    ["ranking", "unordered", 2],
  ])("%s under the rule %s: two orders give %i votes", (name, rule, weight) => {
    const values = under(name, [
      ["a", "b"],
      ["b", "a"],
    ]);
    expect(decide(values, {}, rule && { [name]: rule }).weight).toBe(weight);
  });

  test("a tuple votes by place, and a row keeps its order", () => {
    const span = having({ span: { type: "array", prefixItems: [{}, {}] } });
    expect(decide(['{"span":[1,2]}', '{"span":[2,1]}', '{"span":[1,3]}'], span).votes).toEqual({
      "span[0]": 2,
      "span[1]": 1,
    });
    expect(decide(["[[1,2],[3,4]]", "[[2,1],[3,4]]"]).weight).toBe(1);
  });

  test("with a key, items that differ in it are different items", () => {
    const lists = under("items", [[line("Bolt", 1)], [line("Nut", 1)], [line("Nut", 2)]]);
    expect(decide(lists).votes).toMatchObject({ items: 3 });
    expect(decide(lists, {}, { items: { key: "name" } }).votes).toEqual({
      items: 2,
      "items[0].name": 2,
      "items[0].qty": 1,
    });
  });

  test("long lists that differ in every item are still matched", () => {
    const listOf = (qty) => Array.from({ length: 2000 }, (_, index) => line(`part ${index}`, qty));
    expect(decide([listOf(1), listOf(2), listOf(2)])).toMatchObject({
      weight: 2,
      votes: { "[1999].name": 3, "[1999].qty": 2 },
    });
  });
});

describe("what samples can agree on", () => {
  const SENTENCES = ["The parcel never came.", "She is still waiting for her order.", "Nothing has arrived so far."];
  const marginsOf = (name, values, schema = {}) =>
    decide(under(name, values, { team: "delivery" }), having({ [name]: schema })).margins.slice(0, -1);

  test.each([
    ["summary", ["Late", "Delay", "Slow"]],
    ["short_summary", ["Late order 1", "Late order 2", null]],
    ["reason", ["it is late", "no parcel", "still waiting"]],
    ["reasonForChoice", SENTENCES],
    ["steps", SENTENCES.map((sentence, index) => [sentence, ...SENTENCES.slice(index)])],
    ["steps", SENTENCES.map((explanation) => [{ explanation, output: explanation.slice(0, 5) }])],
    ["blurb", SENTENCES],
    ["说明", ["包裹一直没有送到。", "客户还在等她的订单。", "到现在什么都没有收到。"]],
    ["basis", ["it is late", "no parcel", "still waiting"], { description: "Why you chose the team" }],
  ])("%s: %j explains, and gives no margin", (name, values, schema = {}) => {
    const decision = decide(under(name, values, { team: "delivery" }), having({ [name]: schema }));
    expect(decision).toMatchObject({ weight: 3, margins: [{ leader: 3 }], votes: { [name]: 1, team: 3 } });
  });

  test.each([
    ["address", [10, 11, 12].map((number) => `${number} Long Street, Flat 4, Manchester M1 2AB, UK`)],
    ["vendor", ["Northern Rail Holdings Ltd.", "Acme Tools and Dies Inc.", "The Great Western Trading Co."]],
    ["reason", ["damaged", "late", "lost"]],
    ["reason", ["Damaged Item", "Wrong Size", "Late Delivery"]],
    ["sentiment_analysis", ["positive", "negative", "mixed"]],
    ["reason_code", ["E 1", "E 2", "E 3"]],
    ["summary", ["a b", "c d", "e f"], { enum: ["a b", "c d", "e f"] }],
    ["summary", [1, 2, 3].map((total) => ({ total }))],
  ])("%s: %j is a value, which more samples may settle", (name, values, schema) => {
    expect(marginsOf(name, values, schema)).toEqual([{ leader: 1, runnerUp: 1, choices: schema?.enum.length }]);
  });

  test.each([
    ["body", SENTENCES],
    ["answer", SENTENCES],
    ["findings", SENTENCES.map((sentence) => [sentence])],
    ["decision", ["Approve the refund in full.", "Reject the claim as too late.", "Pass this on to a manager."]],
    ["instructions", ["Take two tablets with food.", "Do not take it at all.", "Inject it once a week."]],
    ["reason", ["damaged item", "wrong size", "late delivery"]],
    ["query", ["parcel status", "where is my order", "track late delivery"]],
    ["advice", [10, 20, 30].map((dose) => `Take ${dose} mg every day.`)],
    ["title", ["Lost Parcel", "Late Order", "No Delivery", "Missing Box", "Order Delay"]],
  ])("%s: %j is wording, which bounds the confidence and buys no samples", (name, values) => {
    expect(marginsOf(name, values)).toEqual([{ leader: 1, runnerUp: 1, isWording: true }]);
  });

  test("a comment is an explanation in a record, and wording for a tool that will post it", () => {
    const ballots = under("comment", SENTENCES, { id: 1 }).map((value) => ({ answer: JSON.stringify(value) }));
    const weights = [undefined, "update_ticket"].map(
      (tool) => recordVote({ json: {}, tool }).decide(ballots, Number).weight,
    );
    expect(weights).toEqual([3, 1]);
  });

  test("an explanation alone is no agreement, unless it is the same words", () => {
    expect(decide(under("summary", SENTENCES))).toMatchObject({ weight: null, margins: [] });
    expect(decide(under("summary", [SENTENCES[0], SENTENCES[0]])).weight).toBe(2);
  });

  test("an explanation that repeats does not choose the record", () => {
    const same = under("total", [1, 2, 3], { summary: "The same." });
    const records = [...same, { total: 4, summary: "One." }, { total: 4, summary: "Two." }];
    expect(decide(records).value.total).toBe(4);
  });

  test("a margin counts the choices of an enum or a boolean, and a constant has none", () => {
    const json = having({ kind: { const: "a" }, urgent: { type: "boolean" }, team: { enum: [1, 2, 3] } });
    expect(decide([{ kind: "a", urgent: true, team: 1 }], json).margins.map(({ choices }) => choices)).toEqual([2, 3]);
  });
});

describe("rules", () => {
  test.each([
    ["ignore", [1, 2, 3], 3],
    ["exact", ["Ada", "ada", "Ada"], 2],
    ["exact", [[1, 2], [2, 1], [1]], 1],
    ["text", ["a_b", "A_B", "c"], 2],
    [{ tolerance: 0.01 }, [10, 10.01, 10.03], 2],
    [(a, b) => a.length === b.length, ["ab", "cd", null], 2],
  ])("%o on %j", (rule, values, weight) => {
    expect(decide(under("x", values, { y: 1 }), {}, { x: rule }).weight).toBe(weight);
  });

  test("a rule makes an explanation count, and reaches into a list's items", () => {
    expect(decide(under("summary", ["Late", "Slow"], { y: 1 }), {}, { summary: "text" }).weight).toBe(1);
    const lists = [1, 1.004].map((price, id) => ({ items: [{ id, price }] }));
    expect(decide(lists, {}, { "items[].price": { tolerance: 0.005 }, "items[].id": "ignore" }).weight).toBe(2);
  });

  const json = having({
    total: { type: "number" },
    items: { type: "array", items: { $ref: "#/$defs/item" } },
    span: { type: "array", prefixItems: [{ type: "number" }] },
    "a.b": { type: ["string", "null"] },
    extra: { type: "object" },
  });
  json.$defs = { item: having({ sku: { type: "string" } }) };

  test("paths that the schema has are taken", () => {
    const rules = { "items[].sku": "exact", items: { key: "sku" }, "span[0]": { tolerance: 1 }, '["a.b"]': "text" };
    expect(() => checkFieldRules({ ...rules, "extra.any[].thing": "ignore" }, { json })).not.toThrow();
  });

  test.each([
    [{ totl: "ignore" }, 'the schema has no "totl". Did you mean "total"?'],
    [{ "items.sku": "ignore" }, 'Write its items as "items[]"'],
    [{ "items[0].sku": "ignore" }, 'Write its items as "items[]"'],
    [{ "extra.any[0]": "ignore" }, 'Write its items as "extra.any[]"'],
    [{ "span[]": "ignore" }, 'Write its items as "span[0]"'],
    [{ "items[*].sku": "ignore" }, "that is no path"],
    [{ "total.cents": "ignore" }, 'has no "total.cents"'],
    [{ items: { key: "skew" } }, 'Did you mean "items[].sku"?'],
    [{ items: { tolerance: 1 } }, "is for a number"],
    [{ total: "ordered" }, "is for a list"],
  ])("%j is refused", (rules, message) => {
    expect(() => checkFieldRules(rules, { json })).toThrow(message);
  });
});

describe("for any JSON", () => {
  const leaf = fc.constantFrom(1, 2, "a", "A", "b", null, true);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom("x", "y", "summary", "__proto__"), tie("value"), { maxKeys: 3 }),
    ),
  }));
  const texts = fc.array(
    value.map((one) => JSON.stringify(one)),
    { minLength: 1, maxLength: 7 },
  );

  test("the answer is a record that a sample wrote, and no surer than its weakest margin", () => {
    const weights = fc.infiniteStream(fc.constantFrom(0, 0.3, 1, 2));
    holds(
      fc.property(texts, weights, (answers, stream) => {
        const ballots = answers.map((answer) => ({ answer, weight: stream.next().value }));
        const { answer, ballots: own, weight, margins } = recordVote({ json: {} }).decide(ballots, Number);
        expect(answer).toBe(answers[own[0]]);
        expect(weight).toBe(margins.length > 0 ? Math.min(...margins.map(({ leader }) => leader)) : null);
      }),
      500,
    );
  });

  test("an outright majority wins, with at least its own votes in every field", () => {
    holds(
      fc.property(texts, (answers) => {
        const last = answers.at(-1);
        const { answer, votes } = decide([...answers, ...answers.map(() => last)]);
        expect(answer).toBe(last);
        for (const count of Object.values(votes)) expect(count).toBeGreaterThan(answers.length);
      }),
      500,
    );
  });
});
