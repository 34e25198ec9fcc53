// The questions of the proxy and soak benchmarks, and what a mock model says to them.

/** Of every eight samples these are wrong, the first among them, so only a real vote gives the right answer. */
const WRONG_SAMPLES = [0, 5];
const WORDS = "add the ones first and carry if need be then do the same for the tens".split(" ");
const ENDING = [".\n", "The", " answer", " is", ":"];

export const MODEL = "mock";

export function questionFor(id) {
  const other = 10 + (id % 89);
  return { text: `What is ${id} + ${other}?`, answer: String(id + other), firstSample: String(id + other + 1) };
}

/** The terms of the sum in a request's body. */
export function termsOf(body) {
  return /What is (\d+) \+ (\d+)\?/.exec(body)?.slice(1).map(Number);
}

/** A reply as its tokens. */
export function replyTo([first, second], sample, length) {
  const slip = WRONG_SAMPLES.includes(sample % 8) ? 1 + (sample % 8) : 0;
  const words = Array.from(
    { length: length - ENDING.length - 1 },
    (_, at) => ` ${WORDS[(at + sample) % WORDS.length]}`,
  );
  return [...words, ...ENDING, ` ${first + second + slip}`];
}

export const answerIn = (reply) => /The answer is: (\d+)\s*$/.exec(reply)?.[1];
