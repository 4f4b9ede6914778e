"""The reference of the Python package, from its signatures and docstrings."""

import ast
import importlib
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

import c_reference
from prose import fenced, page, paragraphs

# The package's files in the order of the page, and the title of each.
TITLES = {
    "launcher.py": "Launching",
    "simulation.py": "Attaching and stepping",
    "_native.pyi": "Frames",
    "physics.py": "Physics",
    "optics.py": "Images and clouds",
    "recordings.py": "Recordings",
    "sweeps.py": "Sweeps",
    "gym.py": "Gymnasium",
    "testing.py": "Testing",
    "directory.py": "Descriptions",
    "errors.py": "Errors",
}
# Besides `yoke.__all__`, the classes of these modules are public, and so are the two names.
PUBLIC_MODULES = "gym", "testing", "directory"
ALSO_PUBLIC = "Physics", "rig"
CONSTRUCTED_BY_USERS = "SceneEnv", "SceneVectorEnv"
INTRODUCTION = """\
# Python reference

This page lists everything in the package `yoke`. [Python](../python.md) shows how it is used, and
[Concepts](../concepts.md) explains the terms. The signatures use a few
[names for types](#names-for-types)."""


@dataclass
class Entry:
    title: str
    level: int
    code: str
    text: str


def name_of(node: ast.stmt) -> str:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return getattr(node, "name", "_")


def documented(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt, str]]:
    """Each public definition's name, node and docstring. A variable's is the string after it."""
    for node, after in zip(body, [*body[1:], None], strict=True):
        text = ""
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            text = ast.get_docstring(node) or ""
        elif isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant):
            text = inspect.cleandoc(str(after.value.value))
        if name_of(node)[0].isalpha():
            yield name_of(node), node, text


def signature(name: str, function: ast.FunctionDef) -> str:
    """Has a line for each parameter if they do not fit on one."""
    result = ast.unparse(function.returns) if function.returns else "None"
    if any("property" in ast.unparse(x) for x in function.decorator_list):
        return f"{name}: {result}"
    listed = ast.unparse(function.args).replace("=", " = ").replace("'", '"')
    parameters = re.split(r", (?=\*|/|\w+:)", re.sub(r"^self(, |$)", "", listed))
    end = "" if result == "None" else f" -> {result}"
    line = f"{name}({', '.join(parameters)}){end}"
    if len(line) <= 80:
        return line
    return "\n".join([f"{name}(", *(f"    {x}," for x in parameters), f"){end}"])


def class_entries(title: str, node: ast.ClassDef, text: str, built: type) -> Iterator[Entry]:
    bases = ", ".join(x.__name__ for x in built.__bases__ if not is_private(x))
    lines, members = [f"class {node.name}({bases})".removesuffix("()")], []
    for member in node.body if node.name in CONSTRUCTED_BY_USERS else ():
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            lines += ["", signature(node.name, member)]
    for name, member, own in documented(node.body):
        if is_native(built):
            own = getattr(built, name).__doc__ or ""
        if isinstance(member, ast.FunctionDef):
            if own or not any(hasattr(base, name) for base in built.__bases__):
                members.append(Entry(f"{node.name}.{name}", 4, signature(name, member), own))
        elif isinstance(member, ast.AnnAssign):
            field = re.sub(r"Final\[(.*)\]", r"\1", f"{name}: {ast.unparse(member.annotation)}")
            field = re.sub(r": Callable\[\[\], (.*)\]", r"() -> \1", field)
            if own:
                members.append(Entry(f"{node.name}.{name}", 4, field, own))
            else:
                lines.append(f"    {field}")
    yield Entry(title, 3, "\n".join(lines), text)
    yield from members


def is_private(base: type) -> bool:
    return base in (object, Generic) or base.__module__.startswith("yoke._")


def is_native(thing: object) -> bool:
    """The stub file has the signatures of what is written in C, and that has the docstrings."""
    return any(thing is x for x in vars(importlib.import_module("yoke._native")).values())


def entries(file: Path) -> Iterator[Entry]:
    """What is public in one file, with the functions first."""
    module = importlib.import_module(f"yoke.{file.stem}")
    package = importlib.import_module("yoke")
    found = documented(ast.parse(file.read_text()).body)
    for name, node, text in sorted(found, key=lambda x: not isinstance(x[1], ast.FunctionDef)):
        built = getattr(module, name)
        if name in package.__all__ and getattr(package, name) is built:
            title = f"yoke.{name}"
        elif name in ALSO_PUBLIC or (
            file.stem in PUBLIC_MODULES and isinstance(node, ast.ClassDef)
        ):
            title = f"yoke.{file.stem}.{name}"
        else:
            continue
        text = (built.__doc__ or "") if is_native(built) else text
        if isinstance(node, ast.ClassDef):
            yield from class_entries(title, node, text, built)
        elif isinstance(node, ast.FunctionDef) and not node.decorator_list:
            yield Entry(title, 3, signature(name, node), text)
        else:  # a constant or a fixture
            yield Entry(title, 3, "", text)


def type_names(folder: Path, used: str) -> Iterator[str]:
    """The aliases, such as `Array = NDArray[np.float64]`, that occur in the text `used`."""
    for file in sorted(folder.glob("*.py")):
        for name, node, _ in documented(ast.parse(file.read_text()).body):
            is_alias = isinstance(node, ast.Assign) and not isinstance(node.value, ast.Call)
            if is_alias and not name.isupper() and re.search(rf"(?<=[ \[]){name}\b(?!:)", used):
                yield ast.unparse(node).replace("'", '"')


def write(root: Path) -> str:
    """The package must be importable, as it is from build/python."""
    folder = root / "shm/python/yoke"
    found = {file: list(entries(folder / file)) for file in TITLES}
    every = [entry for each in found.values() for entry in each]
    links = {name: f"c.md{anchor}" for name, anchor in c_reference.anchors(root).items()}
    for entry in every:
        if not entry.text:
            raise SystemExit(f"{folder}: {entry.title} has no docstring")
        short = entry.title.rpartition(".")[2] if entry.level == 3 else entry.title
        links[short] = links[entry.title] = "#" + entry.title.lower().replace(".", "")
    if missing := set(importlib.import_module("yoke").__all__) - {*links, *PUBLIC_MODULES}:
        raise SystemExit(f"{__file__}: TITLES lacks the file of {', '.join(missing)}")
    blocks = [INTRODUCTION]
    for file, title in TITLES.items():
        about = ast.get_docstring(ast.parse((folder / file).read_text())) or ""
        blocks += [f"## {title}", *paragraphs(about, links)]
        for entry in found[file]:
            # The manual's tests would try to run a block that is marked `python`.
            code = [fenced("pyi", entry.code)] if entry.code else []
            others = {x: link for x, link in links.items() if link != links[entry.title]}
            blocks += [f"{'#' * entry.level} {entry.title}", *code, *paragraphs(entry.text, others)]
    aliases = "\n".join(type_names(folder, "\n".join(x.code for x in every)))
    return page("shm/python/", [*blocks, "## Names for types", fenced("pyi", aliases)])
