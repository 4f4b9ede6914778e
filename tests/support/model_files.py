"""One tetrahedron in each text format, an image, and a folder of files for models to name."""

import os
import struct
import zlib

from robots import spaced

CORNERS = ((0, 0, 0), (0.5, 0, 0), (0, 0.25, 0), (0, 0, 0.125))
FACES = ((0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3))


OBJ = "".join(
    ["o part\n"]
    + [f"v {spaced(corner)}\n" for corner in CORNERS]
    + [f"f {spaced(index + 1 for index in face)}\n" for face in FACES]
)
STL = "solid part\n{}endsolid part\n".format(
    "".join(
        "facet normal 0 0 0\n outer loop\n{} endloop\nendfacet\n".format(
            "".join(f"  vertex {spaced(CORNERS[index])}\n" for index in face)
        )
        for face in FACES
    )
)
DAE = f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
 <asset><unit meter="0.5"/></asset>
 <library_geometries><geometry id="g" name="part"><mesh>
  <source id="s">
   <float_array id="a" count="12">{spaced(x * 2 for c in CORNERS for x in c)}</float_array>
   <technique_common><accessor source="#a" count="4" stride="3">
    <param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
   </accessor></technique_common>
  </source>
  <vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
  <triangles count="4">
   <input semantic="VERTEX" source="#v" offset="0"/><p>{spaced(map(spaced, FACES))}</p>
  </triangles>
 </mesh></geometry></library_geometries>
 <library_visual_scenes><visual_scene id="w">
  <node id="n"><instance_geometry url="#g"/></node>
 </visual_scene></library_visual_scenes>
 <scene><instance_visual_scene url="#w"/></scene>
</COLLADA>
"""


def png(side):
    """A grey image whose rows all rise from the left."""

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    row = b"\0" + bytes(x % 256 for x in range(side))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(row * side, 1))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def lay_out(yoke):
    """Leaves files for a model to name, among them some that must not be read."""
    for name, content in {"t.obj": OBJ, "t.stl": STL, "t.dae": DAE, "h.png": png(3)}.items():
        yoke.write(name, content)
        yoke.write(f"p/meshes/{name}", content)
    yoke.write("package.xml", "<package><name>q</name></package>")
    yoke.write("s.material", "material m\n{\n diffuse 1 0 0\n}\nmaterial n\n{\n texture h.png\n}\n")
    os.mkfifo(yoke.folder / "fifo")
    (yoke.folder / "dev").mkdir()
    (yoke.folder / "dev/zero").symlink_to("/dev/zero")
    (yoke.folder / "ring").symlink_to("ring")
