"""A scene as people save it runs as the clean one does, or is refused with the cause."""

import json
import unicodedata

import pytest

from robots import joint, link

CLEAN = """\
# Un pendule, et une balle à côté
clock: {step: 0.001}
ground: true
objects:
  bras gauche:
    model: mes modèles/épaule 1.urdf
    position: [0, 0, 0.5]
    initial: {côté: 0.5}
    sensors:
      spare: false
  left: {shape: {sphere: 0.5}, mass: 2, position: [2, 0, 1]}
  right: {shape: {sphere: 0.5}, mass: 2, position: [4, 0, 1]}
"""
RIGHT = "right: {shape: {sphere: 0.5}, mass: 2,"
ANCHORED = CLEAN.replace("left:", "left: &ball")
SAME = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 as Notepad saves it": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "tabs between words": CLEAN.replace(": ", ":\t").replace(", ", ",\t"),
    "tabs at line ends": CLEAN.replace("\n", "\t\n"),
    "anchors and merge keys": ANCHORED.replace(RIGHT, "right: {<<: *ball,"),
    "short numbers": CLEAN.replace("0.001", "1e-3").replace("0.5", ".5").replace("2,", "+2.,"),
    "quoted numbers": CLEAN.replace("0.5", '"0.5"'),
    "True": CLEAN.replace("true", "True").replace("false", "False"),
    "yes": CLEAN.replace("true", "yes").replace("false", "no"),
}
REFUSED = {
    "Latin-1": (CLEAN.encode("latin-1"), 1, "save the scene as UTF-8"),
    "UTF-32": (CLEAN.encode("utf-32"), 1, "save the scene as UTF-8"),
    "tabs as indents": (CLEAN.replace("  ", "\t"), 5, "indent with spaces"),
    "a repeated key": (CLEAN.replace("right", "left"), 12, "given twice, first on line 11"),
    "a decimal comma": (CLEAN.replace("{step: 0.001}", "\n  step: 0,001"), 3, "write 0.001"),
    "one in a map": (CLEAN.replace("mass: 2", "mass: 0,5"), 11, "decimal comma; write 0.5"),
    "one in a list": (CLEAN.replace("0, 0.5]", "0, 0,5]"), 7, "decimal comma; write 0.5"),
    "one that keeps the length": (CLEAN.replace("[2, 0,", "[0,5,"), 11, "decimal comma; write 0.5"),
    "a decomposed name": (
        CLEAN.replace("{côté", unicodedata.normalize("NFD", "{côté")),
        8,
        "did you mean 'côté'? Only one of the two has its accents as characters of their own",
    ),
    "a decomposed path": (
        CLEAN.replace("épaule", unicodedata.normalize("NFD", "épaule")),
        6,
        "accents",
    ),
}


def run(yoke, text, form="NFC", **options):
    arm = link("base") + link("arm", 1, center=(1, 0, 0))
    arm += joint(unicodedata.normalize(form, "côté"), "continuous", "base", "arm", axis=(0, 1, 0))
    file = unicodedata.normalize(form, "mes modèles/épaule 1.urdf")
    yoke.write(f"ma scène/{file}", f"<robot name='r'>{arm}</robot>")
    scene = yoke.write("ma scène/à voir.yaml", text)
    return yoke("check", scene, "--json", "--steps=50", **options)


def outcome(done):
    state = json.loads(unicodedata.normalize("NFC", done.stdout))
    return state["objects"], state["signals"], done.stderr


@pytest.mark.parametrize("name", SAME)
def test_another_way_to_save_it_changes_nothing(yoke, name):
    assert outcome(run(yoke, SAME[name])) == outcome(run(yoke, CLEAN))


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(yoke, name):
    text, line, cause = REFUSED[name]
    said = run(yoke, text, status=2).stderr
    assert f"à voir.yaml:{line}: " in said
    assert cause in said


def test_accents_may_be_decomposed_throughout(yoke):
    done = run(yoke, unicodedata.normalize("NFD", CLEAN), "NFD")
    assert outcome(done) == outcome(run(yoke, CLEAN))


def test_a_decimal_comma_locale_changes_nothing(yoke):
    clean = outcome(run(yoke, CLEAN))
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    yoke.execute("localedef", "-c", "-i", yoke.write("source", source), "./comma", status=None)
    yoke.environment |= {"LOCPATH": str(yoke.folder), "LC_ALL": "", "LC_NUMERIC": "comma"}
    assert yoke.execute("printf", "%.1f", "1").stdout == "1,0"
    assert outcome(run(yoke, CLEAN)) == clean
