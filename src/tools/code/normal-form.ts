/**
 * Python that defines `normal_form(code)`: the code without its layout, comments, docstrings, annotations, imports,
 * demonstrations and choice of variable names. A body and the whole function have the same form.
 */
export const NORMAL_FORM = `
def is_incidental(statement):
    if isinstance(statement, ast.Expr):
        value = statement.value
        prints = isinstance(value, ast.Call) and getattr(value.func, "id", "") == "print"
        return prints or isinstance(value, ast.Constant)
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return not any(alias.asname for alias in statement.names)
    return isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)

def normalise_function(function):
    for node in ast.walk(function):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
            node.body = [statement for statement in node.body if not is_incidental(statement)]
    variables = [node for node in ast.walk(function) if isinstance(node, (ast.arg, ast.Name))]
    numbers = {}
    for node in variables:
        if isinstance(node, ast.arg):
            node.annotation = None
            node.arg = numbers.setdefault(node.arg, str(len(numbers)))
        elif isinstance(node.ctx, ast.Store):
            numbers.setdefault(node.id, str(len(numbers)))
    for node in variables:
        if isinstance(node, ast.Name):
            node.id = numbers.get(node.id, node.id)

def normal_form(code):
    parts = {}
    for statement in ast.parse(STUB).body + ast.parse(solution_source(code)).body:
        if isinstance(statement, ast.FunctionDef):
            normalise_function(statement)
            parts[statement.name] = ast.dump(statement)
        elif not is_incidental(statement) and not isinstance(statement, ast.Assert):
            parts[ast.dump(statement)] = ast.dump(statement)
    return repr(list(parts.values()))
`;
