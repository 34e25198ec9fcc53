/**
 * A reward model behind vLLM's `/pooling`, in the format of Qwen2.5-Math-PRM (Zhang et al., 2025, arXiv 2501.07301): a
 * marker follows every step, and the server gives the probabilities of "wrong" and "right" at each marker.
 */
import * as z from "zod/mini";
import type { RemoteModel } from "../../models/remote/remote-model.js";
import type { Solution, VerifierContext } from "../../runtime/verifier.js";
import { UpstreamError } from "../../support/errors.js";
import type { ReachedModel } from "../model-source.js";

/** The model was trained on these very bytes. */
const SYSTEM = "Please reason step by step, and put your final answer within \\boxed{}.";
const MARKER = "<extra_0>";
const CONTROL = /<extra_0>|<\|(?:im_start|im_end|endoftext)\|>/g;
const BYTES_PER_TOKEN = 3.5;

const reply = z.object({
  data: z.tuple([z.object({ data: z.array(z.tuple([z.unknown(), z.unknown()])) })]),
  usage: z.nullish(z.object({ prompt_tokens: z.nullish(z.int().check(z.gte(0))) })),
});

/** A space takes a marker's place, so that its neighbours cannot join into another. */
const asText = (text: string): string => text.replace(CONTROL, " ").trim();

export function poolingInput(question: string, steps: readonly string[]): string {
  const turn = (role: string, text: string): string => `<|im_start|>${role}\n${text}<|im_end|>`;
  const marked = steps.map((step) => asText(step) + MARKER).join("");
  return [turn("system", SYSTEM), turn("user", asText(question)), turn("assistant", marked)].join("\n");
}

/** The route is missing, or vLLM is serving a model that generates. */
export function lacksPooling(error: unknown): boolean {
  if (!(error instanceof UpstreamError)) return false;
  return [404, 405, 501].includes(error.status) || (error.status === 400 && /not support/i.test(error.message));
}

/** The rows are probabilities already. The run checks their count and their range. */
export async function pooledScores(
  server: RemoteModel,
  { traits, prices }: ReachedModel,
  context: VerifierContext,
  { question, steps }: Solution,
): Promise<number[]> {
  const input = poolingInput(
    question,
    steps.map(({ text }) => text),
  );
  const bytes = Buffer.byteLength(input);
  const parsed = await context.read(bytes, prices, async () => {
    // No "task" is sent: its name differs between versions of vLLM, and each picks the right one for such a model.
    const answered = await server.postJson("/pooling", { model: traits.name, input: [input] }, context.signal);
    const { data } = reply.safeParse(answered);
    const tokens = data?.usage?.prompt_tokens ?? undefined;
    return { value: data, tokens: tokens ?? Math.ceil(bytes / BYTES_PER_TOKEN), estimated: tokens === undefined };
  });
  if (parsed) return parsed.data[0].data.map(([, right]) => right as number);
  throw new Error("/pooling did not give two probabilities for each step. Serve a reward model in Qwen's format.");
}
