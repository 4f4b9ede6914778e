"""Runs xacro for the kernel. xacro.c starts this, and describes the messages between the two.

It differs from the xacro command in three ways. $(find PKG) becomes package://PKG, so no ROS is
needed, and the kernel finds whatever is read from a package. Each element of the result notes the
file and the line that it came from. And it takes the forms that xacro took before ROS Melodic.
"""

import contextlib
import difflib
import glob
import importlib
import os
import re
import resource
import signal
import sys
import traceback
import urllib.parse
from types import FrameType
from typing import IO, Any
from xml.dom import expatbuilder, minidom
from xml.parsers import expat

MOST_SECONDS, MOST_BYTES = 20, 1 << 30
# These once needed no prefix. Each is told from an ordinary element by an attribute.
DIRECTIVES = {"include": "filename", "if": "value", "unless": "value"}
DIRECTIVES |= dict.fromkeys(("macro", "property", "insert_block"), "name")

sys.path.insert(0, os.path.dirname(__file__))  # xacro and PyYAML lie beside this file
xacro: Any = importlib.import_module("xacro")
substitutions: Any = importlib.import_module("xacro.substitution_args")
messages: Any = importlib.import_module("xacro.color")

Place = tuple[str, int]
missing: dict[str, str] = {}  # by path, what the kernel said


def send(*words: object) -> None:
    sys.stdout.buffer.write(b"".join(os.fsencode(str(x)) + b"\0" for x in words))
    sys.stdout.buffer.flush()


def receive() -> bytes:
    size = int(sys.stdin.buffer.readline())
    return sys.stdin.buffer.read(size)


class InputError(Exception):
    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.place = place


class Arguments(dict[str, str]):
    """Notes those that the file declares or uses, and those that it gave their defaults."""

    def __init__(self, given: dict[str, str]) -> None:
        super().__init__(given)
        self.given, self.known = set(given), set[str]()

    def __contains__(self, name: object) -> bool:
        self.known.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        if name not in self:
            raise InputError(
                f"the argument '{name}' has no value; give it with --arg {name}=VALUE, or under "
                "the object's 'args'"
            )
        return super().__getitem__(name)


class Parser(expatbuilder.ExpatBuilder):
    """Notes each element's place. It knows no namespaces, so a prefix need not be declared."""

    def __init__(self, file: str) -> None:
        super().__init__()
        self.file = file

    def start_element_handler(self, name: str, attributes: list[str]) -> None:
        if DIRECTIVES.get(name) in attributes[::2] and not self.is_in_plugin():
            name = f"xacro:{name}"
        if name == "xacro:arg" and attributes[::2] == ["name"]:  # with no default, it does nothing
            name, attributes = "xacro:if", ["value", "false"]
        super().start_element_handler(name, attributes)
        vars(self.curNode)["place"] = (self.file, self.getParser().CurrentLineNumber)

    def is_in_plugin(self) -> bool:
        node: Any = self.curNode
        while node and node.nodeName != "plugin":
            node = node.parentNode
        return node is not None


def parse(file: str, text: bytes) -> Any:
    try:
        return Parser(file).parseString(text)
    except expat.ExpatError as error:
        problem = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
        raise InputError(problem, (file, error.lineno)) from None


def locate(name: str) -> str:
    """Asks the kernel for a file. One that is missing fails only when it is opened."""
    path = name.removeprefix("file://")
    if not path.startswith("package://"):
        referrers = xacro.filestack[-1], os.path.realpath(xacro.filestack[-1])  # it may be a link
        paths = [os.path.join(os.path.dirname(x), path) for x in referrers]
        path = next(filter(os.path.exists, paths), paths[0])
    send("find", xacro.filestack[-1], 0, path)
    found, problem = os.fsdecode(receive()), os.fsdecode(receive())
    if not found:
        missing[path] = problem
    return found or path


def list_includes(name: str, symbols: Any) -> list[str]:
    """The name may be a pattern, but a folder that it leads to, such as "robots [2]", is none."""
    name = xacro.eval_text(name, symbols)
    if not (parts := re.fullmatch(r"([^*?[]*/)?([^/]*[*?[].*)", name)):
        return [locate(name)]
    if (folder := locate(parts[1] or ".")) in missing:
        return [folder]
    if not (files := sorted(glob.glob(f"{glob.escape(folder)}/{parts[2]}"))):
        warn(f"no file matches '{name}'")
    return [locate(file) for file in files]


def open_located(path: str) -> IO[bytes]:
    if path in missing:  # in the form that lets an optional include pass
        raise xacro.XacroException(exc=FileNotFoundError(missing[path]))
    return open(path, "rb")  # so that the locale has no say


def parse_included(_: None, path: str) -> Any:
    if path in missing:
        xacro.filestack.pop()
    with open_located(path) as stream:
        return parse(path, stream.read())


def place_in(frames: list[FrameType], otherwise: Place) -> Place:
    """The element that xacro was working on, from the innermost of its calls that has one."""
    for frame in reversed(frames):
        for name in "elt", "node":
            node = frame.f_locals.get(name)
            for element in node, getattr(node, "parentNode", None):
                if place := getattr(element, "place", None):
                    return place[0], place[1]
    return otherwise


def warn(*words: object, **_: object) -> None:
    text = " ".join(map(str, words))
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())][::-1]
    if "is deprecated" not in text:  # which only the file's author could mend
        send("warning", *place_in(frames, (xacro.filestack[0], 0)), text)


def adapt_xacro() -> None:
    clone, call = vars(minidom)["_clone_node"], xacro.handle_macro_call

    def keep_place(node: Any, *rest: Any) -> Any:
        copy = clone(node, *rest)
        if hasattr(node, "place"):
            copy.place = node.place
        return copy

    def call_without_prefix(node: Any, macros: Any, symbols: Any) -> Any:
        """A macro may be named like the element that it makes, so the parameters must fit too."""
        macro = macros[node.tagName] if node.tagName in macros else None  # noqa: SIM401
        if isinstance(macro, xacro.Macro) and macro not in xacro.macrostack:
            given = set(node.attributes.keys())
            needed = {x for x in macro.params if x[0] != "*" and x not in macro.defaultmap}
            if needed <= given <= set(macro.params) and (given or not node.hasChildNodes()):
                node.tagName = f"xacro:{node.tagName}"
        return call(node, macros, symbols)

    vars(minidom)["_clone_node"] = keep_place
    xacro.handle_macro_call = call_without_prefix
    xacro.abs_filename_spec = locate
    xacro.parse = parse_included
    xacro.print_location = lambda: None
    xacro.get_include_files = list_includes
    xacro.open, xacro.root_dir = open_located, ""
    messages.message = warn
    substitutions._eval_find = substitutions._eval_dict["find"] = "package://{}".format


def write(element: Any, files: dict[str, int], out: list[str]) -> None:
    def escape(text: str) -> str:
        text = text.replace("file://package://", "package://").replace("&", "&amp;")
        return text.replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")

    file, line = element.place
    out.append(f"<{element.tagName}")
    out += (f' {name}="{escape(value)}"' for name, value in element.attributes.items())
    out.append(f' yoke:from="{files.setdefault(file, len(files))}:{line}">')
    for child in element.childNodes:
        if child.nodeType == child.ELEMENT_NODE:
            write(child, files, out)
        elif child.nodeType != child.COMMENT_NODE and child.data.strip():
            out.append(escape(child.data))
    out.append(f"</{element.tagName}>\n")


def explain(error: BaseException, file: str, arguments: Arguments) -> tuple[Place, str]:
    """xacro wraps one exception in another; the innermost says best what is wrong, and where."""
    place, cause = (file, 0), error
    while True:
        place = place_in([frame for frame, _ in traceback.walk_tb(cause.__traceback__)], place)
        if isinstance(cause, InputError):
            return cause.place or place, str(cause)
        if not isinstance(inner := getattr(cause, "exc", None), BaseException):
            break
        cause = inner
    if isinstance(cause, RecursionError | MemoryError):
        return place, "xacro cannot finish: a macro or an include repeats itself without end"
    if not isinstance(cause, FileNotFoundError):
        return place, f"xacro: {' '.join(str(error).split())}"
    text = str(cause)
    named = re.split(r"[/.']", re.split(r"'[ ;]", text)[0])
    blamed = [x for x, value in arguments.items() if value and value in named]
    if defaults := [x for x in blamed if x not in arguments.given] or blamed:
        name = defaults[0]
        text = f"the argument '{name}' is '{arguments[name]}', and with that value xacro {text}"
        text += f"; or give another value with --arg {name}=VALUE, or under the object's 'args'"
    return place, text


def expand(file: str, text: bytes, arguments: Arguments) -> Any:
    xacro.init_stacks(file)
    document = parse(file, text)
    xacro.process_doc(document, mappings=arguments)
    root = document.documentElement
    if root.tagName == "robot" and not root.getElementsByTagName("link") and b"macro" in text:
        raise InputError(
            "it defines macros, and makes no link; name the file that calls them", root.place
        )
    return root


def list_missing_packages(file: str, text: bytes, given: dict[str, str]) -> list[str]:
    """Goes on past each include that is missing, so that one error can name every package."""
    xacro.parse = lambda _, path: (
        parse(path, b"<a/>") if path in missing else parse_included(_, path)
    )
    messages.message = lambda *_, **__: None
    with contextlib.suppress(Exception):
        expand(file, text, Arguments(given))
    return sorted(
        {x[1] for x in map(re.compile("the package '([^']*)'").search, missing.values()) if x}
    )


def main(file: str, *words: str) -> None:
    signal.alarm(MOST_SECONDS)
    with contextlib.suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    given = {name: value for name, _, value in (x.partition("=") for x in words)}
    arguments, source = Arguments(given), receive()
    adapt_xacro()
    xacro.substitution_args_context["filename"] = file
    try:
        files, out = {file: 0}, list[str]()
        write(expand(file, source, arguments), files, out)
    except Exception as error:
        place, text = explain(error, file, arguments)
        if (
            "the package '" in text
            and len(packages := list_missing_packages(file, source, given)) > 1
        ):
            text += f". The packages that are missing so far are {', '.join(packages)}"
        return send("error", *place, text)
    for name in sorted(arguments.given - arguments.known):
        near = difflib.get_close_matches(name, arguments.known, 1)
        hint = f"did you mean '{near[0]}'?" if near else "leaving it out"
        send("warning", file, 0, f"the file has no argument '{name}'; {hint}")
    out += (f"<file>{urllib.parse.quote(os.fsencode(x))}</file>\n" for x in files)
    send("done", file, 0, f"<expansion>{''.join(out)}</expansion>")


if __name__ == "__main__":
    main(*sys.argv[1:])
