/**
 * Reads each label's probability from the model's next tokens, instead of sampling one: the scoring of Brown et al.,
 * "Language Models are Few-Shot Learners", arXiv 2005.14165, summed over each label's spellings.
 */

import type { Run } from "../../runtime/branch.js";
import { answerPlace } from "../../runtime/live/answer-logprob.js";
import type { LiveBranch } from "../../runtime/live/live-branch.js";
import type { Labels } from "../../runtime/prompt.js";
import { type Candidate, isWithheld, type Outcome } from "../../runtime/result.js";
import { sum } from "../../stats/mean.js";
import { forceAnswer } from "../force.js";
import { isKept, vote } from "../vote.js";
import { LabelTree, type OpenPrefix } from "./label-tree.js";
import { labelOutcome } from "./outcome.js";
import { leadInStart } from "./spellings.js";

/** The most that OpenAI's API lists. */
const ALTERNATIVES = 20;
/** A prefix with less than this share of the labels' probability is not worth a forward pass. */
const MIN_SHARE = 0.005;
const MAX_PASSES = 48;

/** A prefix that ends inside a character has no text to go on with, and relies on the likeliest tokens. */
function textsOf(endings: readonly string[]): string[] {
  return endings.filter((bytes) => !/^[\x80-\xbf]/.test(bytes)).map((bytes) => Buffer.from(bytes, "latin1").toString());
}

function worthFollowing(tree: LabelTree): OpenPrefix[] {
  const open = [...tree.open].sort((a, b) => b.probability - a.probability);
  const total = sum([...tree.found().values(), ...open.map((prefix) => (prefix.isLeadIn ? prefix.probability : 0))]);
  return open.filter(({ probability }) => probability >= MIN_SHARE * total);
}

/** One forward pass after the cue, and one more for each prefix that leaves the label open. Each is billed a token. */
async function readExactly(run: Run, root: LiveBranch, labels: Labels): Promise<Outcome> {
  const tree = new LabelTree(labels);
  const branches = new Map<OpenPrefix, LiveBranch>();
  const readers: LiveBranch[] = [];
  const follow = async (prefix: OpenPrefix): Promise<boolean> => {
    const { from } = prefix;
    const branch = from ? (branches.get(from.parent) as LiveBranch).fork() : root;
    if (from) branch.appendToken(from.token);
    branches.set(prefix, branch);
    const reader = branch.fork();
    readers.push(reader);
    const tokens = await reader.nextTokens({ alternatives: ALTERNATIVES, toward: textsOf(prefix.endings) });
    if (tokens) tree.expand(prefix, tokens);
    return tokens !== undefined;
  };
  root.appendCue();
  const mostPasses = Math.min(MAX_PASSES, run.room().sampleTokens);
  for (let next = [tree.root]; next.length > 0; next = worthFollowing(tree).slice(0, mostPasses - readers.length)) {
    // A cap has been met.
    if ((await Promise.all(next.map(follow))).includes(false)) break;
  }
  const tokens = sum(readers.map((reader) => reader.tokens));
  const sample = { ...(readers[0] as LiveBranch).candidate(), answer: null, tokens, scores: {} };
  for (const branch of [...readers, ...branches.values()]) branch.release();
  const distribution = tree.distribution();
  return distribution ? labelOutcome(sample, distribution) : vote(run, [sample]);
}

/** Follows the tokens that the server wrote, from where its answer begins, or should have. */
function treeAlong(run: Run, { history }: LiveBranch, sample: Candidate, labels: Labels): LabelTree {
  const { raw, tokens } = history;
  const cue = /^.*answer is/is.exec(sample.text)?.[0] ?? "";
  const start = answerPlace(history, sample, run.task)?.start ?? raw.lastIndexOf(sample.text) + cue.length;
  const from = leadInStart(raw, start);
  const tree = new LabelTree(labels);
  let prefix: OpenPrefix | undefined = tree.root;
  const written = tokens.filter(({ text, at = 0 }) => text !== "" && (at >= from || at + text.length > start));
  for (const { text, alternatives } of written) {
    if (!prefix || !alternatives) break;
    const parent: OpenPrefix = prefix;
    tree.expand(parent, alternatives);
    prefix = [...tree.open].find((child) => child.from?.parent === parent && child.from.token.text === text);
  }
  return tree;
}

/** One request. A server lists only its likeliest tokens, and only along the reply that it writes. */
async function readFromReply(run: Run, branch: LiveBranch, labels: Labels, temperature?: number): Promise<Outcome> {
  const hasLogprobs = branch.traits.signals.includes("logprob");
  branch.measures = { optionalLogprobs: true, alternatives: ALTERNATIVES };
  await forceAnswer(run, branch, { sampling: { temperature: temperature ?? (hasLogprobs ? 0 : undefined) } });
  const sample = branch.candidate();
  if (!isKept(sample) || isWithheld(sample) || sample.tokens === 0) return vote(run, [sample]);
  const tree = treeAlong(run, branch, sample, labels);
  const distribution = tree.distribution();
  if (distribution && (sample.answer === null || tree.found().has(sample.answer))) {
    return labelOutcome(sample, distribution);
  }
  const cause = branch.history.tokens.some(({ alternatives }) => alternatives)
    ? "listed no choice among its likeliest tokens"
    : "gave no logprobs";
  const warning = `${sample.model} ${cause}, so direct took one sampled answer, with no probabilities or confidence.`;
  return { ...vote(run, [sample]), warnings: [warning] };
}

export function readLabels(run: Run, labels: Labels, temperature?: number): Promise<Outcome> {
  const branch = run.open(run.task.directPrompt) as LiveBranch;
  return branch.traits.scoresAnyToken
    ? readExactly(run, branch, labels)
    : readFromReply(run, branch, labels, temperature);
}
