/**
 * Python that defines `expected(example)`, the value that the prompt shows for an example, and `agrees(got, value)`.
 * A misread example would fail right code, so whatever is in doubt has no value.
 */
export const EXPECTED_VALUES = String.raw`
GIVES = (
    r"(?:=+>|-+>|==?|\u279e|\u2192|(?:(?:should|must|will) (?:return|give|be)|returns?|gives|outputs?)\b[ \t]*[:=]?)"
)
AFTER_CALL = r"\x60?[ \t]*(?:#[ \t]*)?" + GIVES
AFTER_INPUTS = r"[\s,]*(?:(?:the )?(?:expected )?(?:output|result)(?: should be| is|[ \t]*[:=])|=+>|->)"
# What may follow a whole value: the line's end, a comment, an aside, a reason the next sentence or call.
ENDING = (
    r"\x60?(?:[ \t]*[.,;]?[ \t]*(?:\n|$|#|\"{3}|'{3})|[ \t]+\([A-Za-z]|,?[ \t]+(?:because|since)\b|\.[ \t]+[A-Z]"
    r"|(?:[,;]|,? and)[ \t]+\x60?" + re.escape(ENTRY_POINT) + r"\()"
)
ARITHMETIC = r"[-+*/()\d \t]+=[ \t]*"

def whole_value(text):
    """The literal that the text starts with, in a list, if it is not the start of something longer."""
    text = text.lstrip().lstrip("\x60")
    text = re.sub(r"\A(?:true|false)\b", lambda word: word.group().title(), re.sub(r"\A" + ARITHMETIC, "", text))
    for end in re.finditer(r"""[\])}"'\d]|True|False|None""", text):
        if not re.match(ENDING, text[end.end():]):
            continue
        try:
            value = ast.literal_eval(text[:end.end()])
        except (SyntaxError, TypeError, ValueError):
            continue
        # ("a") may mean a tuple of one, and [1, ...] is not the whole list.
        doubtful = text.startswith("(") != isinstance(value, tuple) or "Ellipsis" in repr(value)
        return [] if doubtful else [value]
    return []

def expected(example):
    """The value in a list; an empty list when the prompt shows none."""
    before, after = example.before, example.after
    if before is None:
        link = re.match(AFTER_INPUTS, after, re.I)
    elif re.search(r"[\w)\]][ \t]*[-+*/%<>&|^][ \t]*$|[(\[.]$|\b(?:not|if)[ \t]+$", before):
        return []
    elif re.match(r"[ \t]*=(?![=>])", after) and re.search(r"(?im)^[ \t]*(?:for )?examples?:", after):
        # An equation above the examples is part of a definition, as in a recurrence.
        return []
    elif before.strip() == ">>>":
        link = re.match(r"[ \t]*==", after) or re.match(r"[ \t]*(?:#.*)?\n(?![ \t]*\n)", after)
        link = link or re.match(AFTER_CALL, after, re.I)
        if re.match(r"[ \t]*==.*\n[ \t]*False\b", after):
            return []
    else:
        link = re.match(AFTER_CALL, after, re.I)
    return whole_value(after[link.end():]) if link else []

def agrees(got, value):
    if isinstance(value, float) and isinstance(got, (int, float)):
        # A prompt may round a value to the decimals that it shows.
        decimals = len(repr(value).partition(".")[2])
        rounding = 10 ** -decimals if decimals >= 2 and "e" not in repr(value) else 0
        return abs(got - value) <= max(1e-6 * abs(value), 1e-12) or abs(got - value) < 0.99 * rounding
    if isinstance(value, (list, tuple)) and isinstance(got, type(value)):
        return len(got) == len(value) and all(map(agrees, got, value))
    if isinstance(value, dict) and isinstance(got, dict):
        return got.keys() == value.keys() and all(agrees(got[key], value[key]) for key in value)
    if isinstance(value, int) and isinstance(got, float):
        return abs(got - value) <= 1e-9
    return bool(got == value)
`;
