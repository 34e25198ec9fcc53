import { type HeaderHints, hasColumn, normalName } from "../../tables/columns.js";
import { LAYOUTS } from "../benchmarks/layouts.js";
import type { DatasetOptions } from "../options.js";
import { CONVERSATION_NAMES } from "./conversations.js";
import { ANSWER, ID, namesRole, QUESTION } from "./roles.js";
import { placeholderNames } from "./template.js";

/** What the header of a file of questions looks like under these options. */
export function headerHints(options: DatasetOptions): HeaderHints {
  const { questionColumn, answerColumn, idColumn, template = "", withoutAnswers, asRequests } = options;
  const places = placeholderNames(template);
  const likely = [
    ...[questionColumn, answerColumn, idColumn].filter((name) => name !== undefined),
    ...places,
    ...CONVERSATION_NAMES,
    ...[QUESTION, ANSWER, ID].flatMap((role) => role.defaultNames.flat()),
    ...LAYOUTS.flatMap((layout) => [...layout.columns, layout.answerColumn]),
  ];
  return {
    likely: [...new Set(likely.map(normalName))],
    isHeader: (names) => {
      if (LAYOUTS.some((layout) => [...layout.columns, layout.answerColumn].every((name) => hasColumn(names, name))))
        return true;
      const asks = namesRole(names, QUESTION, questionColumn) || places.some((name) => hasColumn(names, name));
      // A lone "Questions" may be a title, or the key of the array that holds the rows.
      const isEnough = asks && !names.some((name) => /^(?:question|prompt|problem|input)s$/i.test(name));
      if (withoutAnswers) return isEnough;
      return (asks && namesRole(names, ANSWER, answerColumn)) || (asRequests === true && isEnough);
    },
  };
}
