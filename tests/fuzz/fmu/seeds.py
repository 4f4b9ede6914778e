"""Descriptions of both versions, small archives and a manifest; and a segment to wire them into."""

import io
import shutil
import zipfile

from harness import BUILD, FIXTURES, ROOT

VERSION_3 = """<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" instantiationToken="t">
<CoSimulation modelIdentifier="m" canBeInstantiatedOnlyOncePerProcess="true"/>
<UnitDefinitions><Unit name="rpm"><BaseUnit s="-1" rad="1" factor="0.1" offset="0"/></Unit>
</UnitDefinitions>
<TypeDefinitions><Float64Type name="Speed" unit="rpm" min="-INF" max="9"/></TypeDefinitions>
<DefaultExperiment tolerance="1e-6"/>
<ModelVariables>
<UInt64 name="n" valueReference="0" causality="structuralParameter" start="2"/>
<Int8 name="gains" valueReference="1" causality="parameter" start="1 1" max="5">
<Dimension valueReference="0"/></Int8>
<Boolean name="on" valueReference="2" causality="parameter" start="false"/>
<String name="label" valueReference="3" causality="parameter"><Start value="a"/></String>
<Int64 name="u" valueReference="4" causality="input" start="0"/>
<Float64 name="w" valueReference="5" causality="input" declaredType="Speed" start="0"/>
<Float32 name="v" valueReference="6" causality="input" start="1 2 3 4 5 6">
<Dimension start="2"/><Dimension start="3"/></Float32>
<Float64 name="tau" valueReference="7" causality="output" unit="kg.m^2/(ms2)">
<Alias name="torque"/></Float64>
<UInt16 name="x" valueReference="8" causality="output"><Dimension start="2"/></UInt16>
<Boolean name="i" valueReference="9" initial="calculated" variability="constant"/>
<Binary name="resistance" valueReference="10" start="0"/>
</ModelVariables></fmiModelDescription>"""


def archive(description, compression):
    with zipfile.ZipFile(memory := io.BytesIO(), "w", compression) as made:
        made.writestr("modelDescription.xml", description)
        for name in ("a/", "a/b.c/./d", "e\\f..g"):
            made.writestr(name, "x")
    return memory.getvalue()


def seeds(yoke):
    yoke.start(FIXTURES / "motor.yaml", "--path", BUILD, "--no-adapters")
    shutil.copy(yoke.segment, yoke.folder / "segment")
    yield (ROOT / "examples/motor_fmu/modelDescription.xml").read_bytes()
    yield VERSION_3.encode()
    yield VERSION_3.replace("UTF-8", "UTF-16").encode("utf-16")
    yield archive("<a/>", zipfile.ZIP_STORED)
    yield archive(VERSION_3, zipfile.ZIP_DEFLATED)
    yield b"format 1\nguid g\nargument --base=free\nargument /a\\\\b\\n.yaml\ninput a\noutput b\n"
