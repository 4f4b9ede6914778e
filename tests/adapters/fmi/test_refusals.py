"""Scenes that do not fit their FMUs, and archives that are not what they should be."""

import re
import struct
import zipfile

import pytest


def refused(yoke, scene, words, command="check"):
    """Returns the line of the scene that the error points at."""
    errors = yoke(command, scene, status=2).stderr
    assert words in errors
    assert not any(yoke.temporary.iterdir())
    line = re.match(rf"{re.escape(str(scene))}:(\d+): .*; ", errors)
    assert line, errors
    return scene.read_text().splitlines()[int(line[1]) - 1]


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("resistance: 0.4", "resistence: 0.4", "did you mean 'resistance'?"),
        ("resistance: 0.4", "resistance: low", "expected a number"),
        ("resistance: 0.4", "resistance: -1", "at least 1e-09"),
        ("resistance: 0.4", "resistance: [1, 2]", "expected a number"),
        ("resistance: 0.4", "tau: 1", "the FMU works it out"),
        ("{u: ", "{volts: ", "no input 'volts'"),
        ("{u: ", "{tau: ", "causality 'output'"),
        ("i: []", "u: []", "causality 'input'"),
        ("velocity[hinge]", "velocty[hinge]", "did you mean 'pendulum/joints/velocity'?"),
        ("velocity[hinge]", "velocity[hing]", "did you mean 'hinge'?"),
        ("joints/velocity[hinge]", "twist", "has 6 values"),
        ("velocity[hinge]", "position[hinge]", "'w' is in rad/s and"),
        (
            '{tau: "pendulum/control[hinge]", i: []}',
            '{i: "pendulum/control[hinge]"}',
            "'i' is in A",
        ),
        ("drive/control[voltage]", "motor/control[i]", "'motor/control[i]' in A"),
    ],
)
def test_wrong_names_values_and_units_are_refused(yoke, motor_scene, command, old, new, words):
    assert new in refused(yoke, motor_scene((old, new)), words, command)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('<Real unit="rad/s" start="0"/>', '<Integer start="0"/>', "wire it to a real input"),
        ('<Real unit="N.m"/>', "<String/>", "only numbers and Booleans"),
        ('<Real unit="N.m"/>', "<Boolean/>", "an event or a channel"),
        ('<Real unit="Ohm"', '<Integer unit="Ohm"', "a whole number"),
        ('fmiVersion="2.0"', 'fmiVersion="1.0"', "FMI 2.0 or 3.0"),
        ("<CoSimulation", "<ModelExchange", "export it for co-simulation"),
        ('modelIdentifier="motor"', 'modelIdentifier="../motor"', "expected a C name"),
        ('modelIdentifier="motor"', 'modelIdentifier="other"', "no binaries/linux64/other.so"),
        ("</ModelVariables>", "", "not well-formed"),
        ("?>", '?><!DOCTYPE a [<!ENTITY e "x">]>', "no DOCTYPE"),
    ],
)
def test_wrong_types_and_descriptions_are_refused(yoke, motor_scene, old, new, words):
    refused(yoke, motor_scene(description=[(old, new)]), words)


@pytest.mark.parametrize(
    "name", ["../escaped", "a/../../escaped", "..\\escaped", "{folder}/escaped"]
)
def test_an_archive_cannot_write_outside_its_folder(yoke, motor_scene, name):
    scene = motor_scene(extra={name.format(folder=yoke.folder): b"x"})
    assert "file:" in refused(yoke, scene, "inside its own folder")
    assert not list(yoke.folder.rglob("escaped"))


def test_an_archive_cannot_write_through_a_link(yoke, motor_scene):
    link = zipfile.ZipInfo("link")
    link.create_system, link.external_attr = 3, 0o120777 << 16
    refused(
        yoke, motor_scene(extra={link: str(yoke.folder), "link/escaped": b"x"}), "cannot unpack"
    )
    assert not list(yoke.folder.rglob("escaped"))


@pytest.mark.parametrize(
    ("listed", "words"), [(3 << 30, "the limit is 2048 MiB"), (10, "cannot read 'big'")]
)
def test_an_archive_cannot_unpack_without_bound(yoke, motor_scene, listed, words):
    scene = motor_scene(extra={"big": bytes(1 << 22)})
    archive = (yoke.folder / "motor.fmu").read_bytes()
    yoke.write("motor.fmu", archive.replace(struct.pack("<I", 1 << 22), struct.pack("<I", listed)))
    refused(yoke, scene, words)


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ({"modelDescription.xml": None}, "no modelDescription.xml"),
        ({"modelDescription.xml": b""}, "not well-formed"),
        ({"binaries/linux64/motor.so": b"not a library"}, "cannot load"),
    ],
)
def test_an_incomplete_archive_is_refused(yoke, motor_scene, extra, words):
    refused(yoke, motor_scene(extra=extra), words)


def test_a_file_that_is_no_archive_is_refused(yoke, motor_scene):
    scene = motor_scene()
    yoke.write("motor.fmu", (yoke.folder / "motor.fmu").read_bytes()[:300])
    refused(yoke, scene, "an FMU is a zip file")
