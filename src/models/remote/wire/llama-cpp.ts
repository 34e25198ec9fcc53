/** llama.cpp's own completion route. Unlike its OpenAI routes, it says which stop string ended a reply. */
import { countOf, fieldsOf, textOf } from "../fields.js";
import { scoredIn } from "./logprobs.js";
import { nonEmpty, type RawRoute } from "./route.js";

export const llamaCompletion: RawRoute = {
  path: (address) => address.root("/completion"),
  framing: "events",
  takesChoices: true,
  namesStop: true,
  keepsMarkers: true,
  read(event, reply) {
    reply.error ??= event.error;
    reply.add("", textOf(event.content) ?? "", scoredIn(event.completion_probabilities));
    if (event.stop === true) {
      reply.finish = event.stop_type === "limit" ? "length" : "stop";
      reply.stopString = textOf(event.stopping_word);
      reply.isClosed = true;
    }
    const cached = countOf(fieldsOf(event.timings).cache_n);
    reply.count({ prompt: countOf(event.tokens_evaluated), cached, generated: countOf(event.tokens_predicted) });
  },
  body: ({ settings, stop, logprobs, responseFormat }, markers) => ({
    ...settings,
    stop: nonEmpty(stop),
    n_probs: logprobs,
    json_schema: responseFormat && (responseFormat.schema ?? { type: "object" }),
    preserved_tokens: nonEmpty(markers),
  }),
  render: async (chat, post) => (await post("/apply-template", chat)).prompt,
};
