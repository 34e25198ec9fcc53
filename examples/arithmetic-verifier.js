// A verifier that redoes a step's simple sums, such as "6 * 7 = 42". Use it with --verifier examples/arithmetic-verifier.js
const SUM =
  /(?<![\d.,]|[-+*x×/] ?\$?)(\d+(?:\.\d+)?) ?([-+*x×/]) ?(\d+(?:\.\d+)?) ?= ?(-?\d+(?:\.\d+)?)(?![.,]?\d| ?[-+*x×/%])/g;

const redo = (a, sign, b) => ({ "+": a + b, "-": a - b, "/": a / b })[sign] ?? a * b;

const holds = (step) =>
  [...step.matchAll(SUM)].every(([, a, sign, b, said]) => Math.abs(redo(+a, sign, +b) - said) < 0.01);

export default ({ steps }) => steps.map((step) => (holds(step) ? 1 : 0));
