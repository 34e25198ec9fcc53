/** From the form to a request. */
import { byId } from "./dom.js";

const refusal = (field, message) => Object.assign(new Error(message), { field });

/** One a line, so that a choice may hold a comma. A lone line is split at its commas. */
function readChoices() {
  const text = byId("choices").value.trim();
  const listed = text.split(text.includes("\n") ? "\n" : ",").map((choice) => choice.trim());
  const choices = [...new Set(listed.filter(Boolean))];
  if (choices.length < 2) throw refusal("choices", "Give two or more different choices, one on each line.");
  return choices;
}

function readSchema() {
  const example = 'Give a JSON Schema, such as {"type": "object", "properties": {"city": {"type": "string"}}}.';
  let schema;
  try {
    schema = JSON.parse(byId("schema").value);
  } catch (error) {
    throw refusal("schema", `The schema is not JSON (${error.message}). ${example}`);
  }
  if (typeof schema !== "object" || schema === null || Array.isArray(schema)) throw refusal("schema", example);
  return schema;
}

export function showAnswerFields() {
  for (const kind of ["choices", "schema"]) byId(kind).parentElement.hidden = byId("kind").value !== kind;
}

/** Throws an error whose `field` is the id of the box at fault. */
export function readRequest() {
  const question = byId("question").value;
  const strategy = byId("spec").value.trim();
  const kind = byId("kind").value;
  if (!/[^\s\p{Cf}]/u.test(question)) throw refusal("question", "The question is blank. Type one.");
  if (/^(none)?$/i.test(strategy)) throw refusal("spec", "Choose a strategy. For one plain sample, use single.");
  const request = {
    model: byId("model").value,
    messages: [{ role: "user", content: question }],
    thinkfold: { strategy, as_solve: true },
  };
  if (kind === "schema") {
    request.response_format = { type: "json_schema", json_schema: { name: "answer", schema: readSchema() } };
  } else if (kind === "choices") request.thinkfold.choices = readChoices();
  else if (kind !== "") request.thinkfold.answer_type = kind;
  return request;
}
