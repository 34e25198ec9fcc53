/** The schemas that `solve()` takes, and the type of the answer that each gives. */

/** The part of Standard Schema (standardschema.dev) that we use. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => unknown;
    readonly jsonSchema?: { readonly input: (options: { target: "draft-2020-12" }) => unknown };
    readonly types?: { readonly output: Output } | undefined;
  };
}

/** A zod schema, another Standard Schema that can describe itself in JSON Schema, or a plain JSON Schema. */
export type Schema = StandardSchema | object;

type Flat<Fields> = { [Name in keyof Fields]: Fields[Name] } & {};

type RequiredBy<S> = S extends { required: readonly (infer Name)[] } ? (string extends Name ? never : Name) : never;

type ObjectOf<S> = S extends { properties: infer Fields }
  ? Flat<
      { -readonly [Name in keyof Fields as Extract<Name, RequiredBy<S>>]: Described<Fields[Name]> } & {
        -readonly [Name in keyof Fields as Exclude<Name, RequiredBy<S>>]?: Described<Fields[Name]>;
      }
    >
  : Record<
      string,
      S extends { additionalProperties: infer Rest; patternProperties?: never } ? Described<Rest> : unknown
    >;

interface ByType<S> {
  object: ObjectOf<S>;
  array: (S extends { items: infer Item; prefixItems?: never } ? Described<Item> : unknown)[];
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type OfType<S, Name> = Name extends keyof ByType<S> ? ByType<S>[Name] : unknown;

/** What a JSON Schema that is written as a literal describes. A `$ref` or an `allOf` alone gives `unknown`. */
type Described<S> = S extends { const: infer Value }
  ? Value
  :
      | (S extends { enum: readonly (infer Value)[] }
          ? Value
          : S extends { type: infer Name }
            ? OfType<S, Name extends readonly (infer One)[] ? One : Name>
            : S extends { anyOf: readonly (infer Option)[] } | { oneOf: readonly (infer Option)[] }
              ? Described<Option>
              : unknown)
      | (S extends { nullable: true } ? null : never);

/** The type of the answer that a schema gives. */
export type AnswerOf<S> = S extends StandardSchema<infer Output> ? Output : Described<S>;
