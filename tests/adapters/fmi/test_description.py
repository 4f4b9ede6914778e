"""Model descriptions as tools really write them, and their limits."""

import os
import struct
import zipfile

import pytest

from caps import SANITIZED, capped, cost
from harness import ROOT, YOKE

NAME = "résistance à chaud"
PLAIN = (ROOT / "examples/motor_fmu/modelDescription.xml").read_text()
# A unit of 0.25 rad/s, so that 1 rad/s is 4 of them.
TEXT = (
    PLAIN.replace('"resistance"', f'"{NAME}"')
    .replace('<Real unit="rad/s"', '<Real unit="¼"')
    .replace("</UnitD", '<Unit name="¼"><BaseUnit s="-1" rad="1" factor="0.25"/></Unit></UnitD')
    .replace('min="1e-9"', 'min=".3" max="INF"')
)
UNDECLARED = TEXT.partition("\n")[2]


def declared(encoding):
    return TEXT.replace("UTF-8", encoding)


@pytest.fixture
def described(motor_scene):
    def write(description, resistance=0.4):
        change = "resistance: 0.4", f"{NAME}: {resistance}"
        return motor_scene(change, extra={"modelDescription.xml": description})

    return write


FORMS = {
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR and tabs": TEXT.replace("\n", "\r").replace("  ", "\t").encode(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "no declaration": UNDECLARED.encode(),
    "UTF-16": declared("UTF-16").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + declared("UTF-16")).encode("utf-16-be"),
    "UTF-16, undeclared": UNDECLARED.encode("utf-16"),
    "Latin-1": declared("ISO-8859-1").encode("latin-1"),
    "Windows-1252": declared("windows-1252").encode("cp1252"),
    "character references": TEXT.encode("ascii", "xmlcharrefreplace"),
    "comments": TEXT.replace("<Real", "<!-- a --><?tool b?><Real").encode(),
    "overflowing limit": TEXT.replace("INF", "1.797693134862316e+308").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_description_reads_the_same(yoke, described, form):
    assert "'w' is in ¼ and" in (said := yoke("check", described(FORMS[form])).stderr)
    assert said.endswith("the value is multiplied by 4\n")
    assert "at least 0.3\n" in yoke("check", described(FORMS[form], 0.2), status=2).stderr


SLIPS = {
    ":15: factor is '0,25'; expected a number, with a decimal point": TEXT.replace("0.25", "0,25"),
    ":32: min is '0,3'; expected a number": TEXT.replace('".3"', '"0,3"'),
    ":16: tolerance is '1,5e-6'": TEXT.replace("startTime", 'tolerance="1,5e-6" startTime'),
    ":70032: min is '0,3'": TEXT.replace('".3"', '"0,3"').replace("<Co", "\n" * 70000 + "<Co"),
    ":15: this is not well-formed XML: Input is not proper UTF-8": TEXT.encode("latin-1"),
    "Document labelled UTF-16 but has UTF-8 content": declared("UTF-16"),
}


@pytest.mark.parametrize("words", SLIPS)
def test_what_could_be_misread_is_named(yoke, described, words):
    said = yoke("check", described(SLIPS[words]), status=2).stderr
    assert words in said
    assert said.count("\n") == 1


def test_paths_may_have_accents_and_spaces(yoke, motor_scene):
    name = "Mes modèles (2)/moteur à 100%.fmu"
    scene = motor_scene(("motor.fmu", name), extra={"resources/données 1.txt": "x"})
    yoke.write(name, (yoke.folder / "motor.fmu").read_bytes())
    yoke.environment["TMPDIR"] = str(yoke.write("dépôt 1/kept", "").parent)
    yoke("check", scene)
    assert os.listdir(yoke.environment["TMPDIR"]) == ["kept"]


def inside(content):
    return PLAIN.replace("</ModelVariables>", f"</ModelVariables>{content}")


def laughs():
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    doctype = f'?><!DOCTYPE a [<!ENTITY e0 "ha">{entities}]>'
    return PLAIN.replace("?>", doctype).replace('"motor"', '"&e12;"')


def attributes(name, count):
    return inside("<a " + " ".join(f'{name}{i}="b"' for i in range(count)) + "/>")


def numbered(element):
    return inside("".join(map(element.format, range(200_000))))


EXCESSES = {
    "size": (lambda: inside(" " * (64 << 20)), "too large; the limit is 64 MiB"),
    "items": (lambda: inside("<a/>" * 3_000_000), "elements and attributes; the limit is 2500000"),
    "nesting": (lambda: inside("<a>" * 100_000), "nested too deeply; the limit is 128"),
    "attributes": (lambda: attributes("a", 257), "in one element; the limit is 256"),
    "many attributes": (lambda: attributes("a", 500_000), "in one element; the limit is 256"),
    "namespaces": (lambda: attributes("xmlns:a", 500_000), "in one element; the limit is 256"),
    "names": (lambda: numbered("<a{}/>"), "different XML names; the limit is 100000"),
    "entities": (laughs, "no DOCTYPE and no entities"),
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_a_description_past_a_limit_is_refused_within_the_caps(yoke, motor_scene, excess):
    make, words = EXCESSES[excess]
    scene = motor_scene(extra={"modelDescription.xml": make()})
    assert words in capped(yoke, YOKE, "check", scene).stderr


def test_a_description_at_the_limits_of_shape_is_read(yoke, motor_scene):
    for description in attributes("a", 256), inside("<a>" * 127 + "</a>" * 127):
        yoke("check", motor_scene(extra={"modelDescription.xml": description}))


def test_many_identifiers_are_read_within_the_caps(yoke, motor_scene):
    scene = motor_scene(extra={"modelDescription.xml": numbered('<a xml:id="a{}"/>')})
    capped(yoke, YOKE, "check", scene, status=0)


def test_an_archive_past_a_limit_is_refused_within_the_caps(yoke, motor_scene):
    scene = motor_scene()
    with zipfile.ZipFile(yoke.folder / "motor.fmu", "a") as archive:
        for index in range(500):
            archive.writestr(f"{index}{'/a' * 99}", b"")
    assert "too many files; the limit is 50000" in capped(yoke, YOKE, "check", scene).stderr
    listing = struct.pack("<4s24xH16x", b"PK\1\2", 1) + b"a"
    count, size = 800_000, 800_000 * len(listing)
    ending = struct.pack("<4sQ12x4Q", b"PK\6\6", 44, count, count, size, 0)
    ending += struct.pack("<4s4xQI", b"PK\6\7", size, 1) + b"PK\5\6\0\0\0\0" + b"\xff" * 12
    yoke.write("motor.fmu", listing * count + ending + bytes(2))
    assert "the limit is 32 MiB of listing" in capped(yoke, YOKE, "check", scene).stderr
    os.truncate(yoke.folder / "motor.fmu", (2 << 30) + 1)
    assert "too large; the limit is 2048 MiB" in capped(yoke, YOKE, "check", scene).stderr
    assert not any(yoke.temporary.iterdir())


def test_memory_grows_in_step_with_the_variables(yoke, motor_scene):
    """The last of them are wired, all to the motor's current."""

    def check(count):
        variables = "".join(
            f'<ScalarVariable name="part{i}.x" valueReference="3" description="Of part {i}" '
            'causality="output"><Real unit="A"/></ScalarVariable>\n'
            for i in range(count)
        )
        outputs = "".join(f", part{i}.x: []" for i in range(count - count // 100, count))
        ending = "</ModelVariables>"
        scene = motor_scene(
            ("i: []", "i: []" + outputs), description=[(ending, variables + ending)]
        )
        return cost(yoke, YOKE, "check", scene)

    count = 2_000 if SANITIZED else 10_000
    usual, tenfold = check(count), check(10 * count)
    assert f"part{10 * count - 1}.x" in tenfold.stdout
    assert tenfold.megabytes < 10 * usual.megabytes
