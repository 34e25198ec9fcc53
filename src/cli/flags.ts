import { InvalidArgumentError, Option } from "commander";
import { ANSWER_TYPES } from "../answers/answer-type.js";
import { GOLD_LISTS } from "../datasets/golds/gold.js";
import { suggestion } from "../support/suggest.js";
import { ENCODING_NAMES, isEncoding } from "../tables/decode-text.js";

/** Ranges are checked where the library checks its own options. */
export function numberFlag(flags: string, help: string): Option {
  return new Option(flags, help).argParser((text) => {
    if (text.trim() === "" || !Number.isFinite(Number(text))) throw new InvalidArgumentError("Give a number.");
    return Number(text);
  });
}

function pick(text: string, words: readonly string[]): string {
  const word = text.toLowerCase();
  if (!words.includes(word)) throw new InvalidArgumentError(suggestion(word, words));
  return word;
}

export function wordFlag(flags: string, help: string, words: readonly string[]): Option {
  return new Option(flags, `${words.join(", ")}: ${help}`).argParser((text) => pick(text, words));
}

export function switchFlag(name: string, help: string): Option {
  return new Option(`${name} <on|off>`, help).argParser((text) => pick(text, ["on", "off"]) === "on");
}

export function answerTypeFlag(): Option {
  return wordFlag("--answer-type <type>", "guessed when absent", ANSWER_TYPES);
}

export function schemaFlag(): Option {
  return new Option("--schema <file>", "a JSON Schema: the answer fits it, and each field has its own vote");
}

export function fieldsFlag(): Option {
  const example = '{"note": "ignore", "total": {"tolerance": 0.01}}';
  return new Option("--fields <rules>", `how fields vote, as JSON or a JSON file: ${example}`);
}

export function goldListsFlag(): Option {
  return wordFlag(
    "--gold-lists <meaning>",
    "in a list of gold answers any item is right, or the whole list",
    GOLD_LISTS,
  );
}

export function encodingFlag(): Option {
  const help = "of the text files read, such as windows-1252 (default: UTF-8, or what a byte-order mark says)";
  return new Option("--encoding <name>", help).argParser((name) => {
    if (!isEncoding(name)) throw new InvalidArgumentError(`Give ${ENCODING_NAMES}.`);
    return name;
  });
}

export function choicesFlag(): Option {
  return new Option("--choices <A,B>", "the allowed answers: letters or labels").argParser((text) =>
    text.split(",").map((choice) => choice.trim()),
  );
}
