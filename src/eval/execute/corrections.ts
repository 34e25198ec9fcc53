/** What an evaluation's correction methods call on, and which datasets each of them can run on. */

import type { Dataset, PosedQuestion } from "../../datasets/dataset.js";
import { lackOf, namedModel, onEngine, toolsFor, toolsWanted } from "../../session/correction-tools.js";
import { identityOf, type ModelNames } from "../../session/named-model.js";
import { CORRECTION_OPTIONS, type CorrectionOptions } from "../../session/options.js";
import { formatOf, type Plan } from "../../session/plan.js";
import { allWording } from "../../strategies/correction/wording.js";
import type { ChosenStrategy } from "../../strategies/spec.js";
import { digest } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import { toolsIdentity } from "../../tools/toolbox.js";
import { functionSuffix } from "../../verifiers/identity.js";
import type { EvaluateOptions } from "../options.js";
import type { StrategyConfig } from "../plan/sweep.js";

type Settings = Pick<
  EvaluateOptions,
  keyof CorrectionOptions | "verifier" | "schema" | "device" | "threads" | "cacheTokens"
>;

export class Corrections {
  private constructor(
    private readonly settings: Settings,
    readonly aids: CorrectionOptions,
    private readonly identity: { writing: string; searching: string },
  ) {}

  /** It reads the corpus, but loads no model. */
  static async open(settings: Settings, names: ModelNames): Promise<Corrections> {
    const named = settings.critic === undefined ? undefined : namedModel(settings.critic, names);
    const aids = { ...pick(settings, CORRECTION_OPTIONS), critic: named && (await onEngine(named, settings)) };
    const writing = digest([named && [identityOf(named), named.sampling], allWording(settings.prompts)]);
    const searching = (await toolsIdentity(settings)) + functionSuffix(settings.search);
    return new Corrections(settings, aids, { writing, searching });
  }

  /** Changes with all that changes what the strategy does to a draft. */
  identityOf(strategy: ChosenStrategy, asked?: PosedQuestion): string[] {
    const { writing, searching } = this.identity;
    const searches = !asked || toolsWanted(this.asking(strategy, asked)).includes("search");
    return searches ? [writing, searching] : [writing];
  }

  lackOf(strategy: ChosenStrategy, asked: PosedQuestion): string | undefined {
    return lackOf(this.asking(strategy, asked));
  }

  /**
   * For each dataset, the contenders that have their tools on most of its questions. One that has them on no dataset
   * is refused.
   */
  suited(
    contenders: readonly StrategyConfig[],
    datasets: readonly Dataset[],
  ): { lists: StrategyConfig[][]; notes: string[] } {
    const lists = datasets.map((): StrategyConfig[] => []);
    const notes: string[] = [];
    for (const contender of contenders) {
      const lacks = datasets.map(({ questions }) => {
        const all = contender.chosen.drafter
          ? questions.flatMap((one) => this.lackOf(contender.chosen, one) ?? [])
          : [];
        return 2 * all.length > questions.length ? all[0] : undefined;
      });
      const [lack] = lacks.filter(Boolean);
      if (lacks.every(Boolean)) throw new InputError("bad-option", `${lack} Or leave ${contender.strategy} out.`);
      for (const [index, list] of lists.entries()) if (!lacks[index]) list.push(contender);
      const skipped = datasets.filter((_, index) => lacks[index]).map(({ name }) => name);
      if (lack) notes.push(`${contender.strategy} was skipped on ${skipped.join(", ")}: ${lack}`);
    }
    return { lists, notes };
  }

  /** Refuses now, before any token is spent, a sandbox that does not work. */
  async tryTools(contenders: readonly StrategyConfig[], questions: readonly PosedQuestion[]): Promise<void> {
    for (const { chosen } of contenders.filter(({ chosen }) => chosen.drafter)) {
      const asked = questions.find((one) => !this.lackOf(chosen, one));
      if (asked) await toolsFor(this.asking(chosen, asked));
    }
  }

  private asking(strategy: ChosenStrategy, { question, format, code }: PosedQuestion): Plan {
    const usual = (): Plan["format"] => (this.settings.schema ? { type: "json" } : formatOf(question, {}));
    const options = { ...this.aids, verifier: this.settings.verifier };
    return { messages: [{ role: "user", content: question }], format: format ?? usual(), strategy, code, options };
  }
}
