/** Python that defines `examples(text)`, and `example_inputs()`: the arguments of each example in the docstring. */
export const FIND_EXAMPLES = String.raw`
from collections import namedtuple

# "before" and "after" are the text around a call; "before" is None where the arguments are only listed.
Example = namedtuple("Example", "positional keywords before after")

ARROW = r"[ \t]*(?:=+>|->|==|\u279e)"

def parse_expression(text):
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError):
        return None

def constant(node):
    """The value of a literal, or of arithmetic on literals. It raises for anything else."""
    if any(isinstance(part, (ast.Name, ast.Call)) or getattr(part, "value", None) is ... for part in ast.walk(node)):
        raise ValueError("not a constant")
    return eval(compile(ast.Expression(node), "<example>", "eval"), {})

def calls(text, name_pattern):
    """Each call in the text, with what leads up to it on its line and what follows it."""
    for start in re.finditer(name_pattern + r"(?=\()", text):
        rest = text[start.end():start.end() + 2000]
        for close in re.finditer(r"\)", rest):
            call = parse_expression("f" + rest[:close.end()])
            if isinstance(call, ast.Call):
                yield call, text[text.rfind("\n", 0, start.start()) + 1:start.start()], rest[close.end():]
                break

def from_calls(found, value=constant):
    for call, before, after in found:
        try:
            keywords = {word.arg: value(word.value) for word in call.keywords}
            yield Example([value(node) for node in call.args], keywords, before, after)
        except Exception:
            pass

def leading_literal(text):
    """The literal that the text starts with, and the text after it, in a list; an empty list when there is none."""
    text = text.lstrip()[:2000]
    for end in re.finditer(r"""[\])}"']|\d(?!\.?\d)|True|False|None""", text):
        try:
            return [(ast.literal_eval(text[:end.end()]), text[end.end():])]
        except (SyntaxError, TypeError, ValueError):
            pass
    return []

def from_assignments(text, parameters):
    """As in 'For s = "ab", k = 2', 'Input: [1, 2]' and 'bucket_size : 2' for a parameter named size."""
    values = {}
    for label in re.finditer(r"(\w+)[ \t]*(?:=(?![=>])|:)", text):
        name = label.group(1)
        if name not in parameters:
            name = parameters[0] if name == "Input" and len(parameters) == 1 else name.split("_")[-1]
        if name in parameters:
            for value, after in leading_literal(text[label.end():]):
                values[name] = value
                if len(values) == len(parameters):
                    yield Example([values.pop(parameter) for parameter in parameters], {}, None, after)

def examples(text=None):
    function = declared_function()
    if function is None:
        return []
    # The source and not the docstring's value, in which an example's escapes would be decoded once too often.
    text = text or "\n".join(STUB.split("\n")[function.body[0].lineno - 1:function.end_lineno])
    parameters = [argument.arg for argument in function.args.posonlyargs + function.args.args]
    required = parameters[:len(parameters) - len(function.args.defaults)]

    def fits(positional, keywords):
        too_many = len(positional) > len(parameters) and not function.args.vararg
        return not too_many and all(name in keywords for name in required[len(positional):])

    def bare_word(node):
        return node.id if isinstance(node, ast.Name) and node.id not in parameters else constant(node)

    by_name = calls(text, r"\b" + re.escape(ENTRY_POINT))
    # Some prompts call the function by another name, or leave the quotes off strings.
    with_result = (found for found in calls(text, r"(?m)^[ \t]*(?:assert )?\w+") if re.match(ARROW, found[2]))
    for style in (from_calls(by_name), from_assignments(text, parameters), from_calls(with_result, bare_word)):
        fitting = [example for example in style if fits(example.positional, example.keywords)]
        if fitting:
            return fitting
    return []

def example_inputs():
    return list({repr(example[:2]): example[:2] for example in examples()}.values())

def arguments_text(positional, keywords):
    return "(" + ", ".join([*map(repr, positional), *(f"{name}={value!r}" for name, value in keywords.items())]) + ")"
`;
