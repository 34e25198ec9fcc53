// The small model is sure of every token when it counts, so the rounding of a rebuilt cache cannot change its reply.
export const COUNT = "Count to 100.";

const GIVEN = 4;
/** A space, two digits and a comma. */
const TOKENS_PER_NUMBER = 4;

const numbers = (first, count) => Array.from({ length: count }, (_, index) => `${first + index},`).join(" ");

/** A strategy with one branch for each first number. It starts the count, and the model adds `more` numbers. */
export function countOn(firsts, more) {
  return async (run) => {
    const branches = firsts.map((first) => {
      const branch = run.open();
      branch.append(numbers(first, GIVEN));
      return branch;
    });
    await Promise.all(branches.map((branch) => branch.extend({ maxTokens: more * TOKENS_PER_NUMBER })));
    return { answer: null, text: branches.map(({ text }) => text).join("\n") };
  };
}

/** The text that `countOn` should give. */
export const counted = (firsts, more) => firsts.map((first) => numbers(first, GIVEN + more)).join("\n");
