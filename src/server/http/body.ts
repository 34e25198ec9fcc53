import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf, oneLine } from "../../support/errors.js";
import { isDeeperThan, isObject } from "../../support/json-value.js";
import { ApiError, raiseCap } from "../api-error.js";

/** Deeper values would overflow the stack of whatever walks them later. */
export const MAX_BODY_DEPTH = 100;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Refuses a body that is too large from its declared length, or else at its first byte too many. */
export function readBody(request: IncomingMessage, response: ServerResponse, mebibytes: number): Promise<Buffer> {
  const most = mebibytes * 2 ** 20;
  const tooLarge = (): ApiError => {
    const message = `The body is over the limit of ${mebibytes} MiB. Shorten it.`;
    return new ApiError(413, "body_too_large", message, "body", {}, raiseCap("maxBody"));
  };
  const { "content-length": declared, "content-encoding": encoding = "identity", expect } = request.headers;
  if (Number(declared) > most) throw tooLarge();
  if (encoding !== "identity") throw new ApiError(415, "body_encoded", "Send the body without compression.", "body");
  if (expect !== undefined) response.writeContinue();
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const take = (chunk: Buffer): void => {
      size += chunk.length;
      chunks.push(chunk);
      if (size <= most) return;
      request.off("data", take);
      chunks.length = 0;
      reject(tooLarge());
    };
    request.on("data", take);
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", reject);
  });
}

export function parseBody(bytes: Buffer): Record<string, unknown> {
  const bad = (message: string): ApiError => new ApiError(400, "invalid_json", message, "body");
  let value: unknown;
  try {
    value = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw bad(`The body is not valid JSON (${oneLine(messageOf(error))}). Send one JSON object.`);
  }
  if (!isObject(value)) throw bad('The body must be a JSON object, such as {"messages": [...]}.');
  if (isDeeperThan(MAX_BODY_DEPTH, value))
    throw bad(`The body is nested more than ${MAX_BODY_DEPTH} deep. Flatten it.`);
  return value;
}

/** The text fields of a multipart form, without its files. */
export async function formFields(bytes: Buffer, type: string): Promise<[string, string][]> {
  const form = await new Response(bytes, { headers: { "content-type": type } }).formData().catch(() => {
    throw new ApiError(400, "invalid_form", "The body is not a valid multipart form. Check its boundary.", "body");
  });
  return [...form].filter((field): field is [string, string] => typeof field[1] === "string");
}
