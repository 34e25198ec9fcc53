/** Those of the named fields that are set. */
export function pick<Source extends object, Name extends keyof Source>(
  source: Source,
  names: readonly Name[],
): Pick<Source, NoInfer<Name>> {
  return Object.fromEntries(
    names.flatMap((name) => (source[name] === undefined ? [] : [[name, source[name]]])),
  ) as Pick<Source, Name>;
}

export function omit<Source extends object, Name extends keyof Source>(
  source: Source,
  names: readonly Name[],
): Omit<Source, Name> {
  const kept = Object.entries(source).filter(([name]) => !names.includes(name as Name));
  return Object.fromEntries(kept) as Omit<Source, Name>;
}

/** Without the fields that are undefined, so that spreading it overrides nothing by accident. */
export function defined<Source extends object>(source: Source): Source {
  return Object.fromEntries(Object.entries(source).filter(([, value]) => value !== undefined)) as Source;
}
