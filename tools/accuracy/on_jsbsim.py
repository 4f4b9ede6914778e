"""Flies the glider in JSBSim, from an aircraft file that is written here."""

from pathlib import Path

import jsbsim
import numpy as np

from . import glider
from .trial import Array

FOOT, STEP = 0.3048, 0.001
FACTORS = {
    "zero": [],
    "alpha": ["aero/alpha-rad"],
    "beta": ["aero/beta-rad"],
    "p": ["aero/bi2vel", "velocities/p-aero-rad_sec"],
    "q": ["aero/ci2vel", "velocities/q-aero-rad_sec"],
    "r": ["aero/bi2vel", "velocities/r-aero-rad_sec"],
    "elevator": ["fcs/elevator-pos-rad"],
    "induced": ["aero/cl-squared"],
}
LENGTHS = {"roll": ["metrics/bw-ft"], "pitch": ["metrics/cbarw-ft"], "yaw": ["metrics/bw-ft"]}


def _axis(name: str, terms: dict[str, float]) -> str:
    functions = ""
    for term, value in terms.items():
        factors = ["aero/qbar-area", *LENGTHS.get(name, []), *FACTORS[term]]
        product = "".join(f"<property>{x}</property>" for x in factors) + f"<value>{value}</value>"
        functions += f'<function name="aero/{name}-{term}"><product>{product}</product></function>'
    return f'<axis name="{name.upper()}">{functions}</axis>'


def _aircraft() -> str:
    terms = glider.DERIVATIVES | {
        "drag": glider.DERIVATIVES["drag"] | {"induced": glider.INDUCED_DRAG}
    }
    origin = "<x>0</x><y>0</y><z>0</z>"
    inertia = "".join(
        f'<i{k}{k} unit="KG*M2">{x}</i{k}{k}>' for k, x in zip("xyz", glider.INERTIA, strict=True)
    )
    return f"""<fdm_config name="glider" version="2.0" release="PRODUCTION">
      <metrics><wingarea unit="M2">{glider.AREA}</wingarea>
        <wingspan unit="M">{glider.SPAN}</wingspan><chord unit="M">{glider.CHORD}</chord>
        <location name="AERORP" unit="M">{origin}</location></metrics>
      <mass_balance>{inertia}<emptywt unit="KG">{glider.MASS}</emptywt>
        <location name="CG" unit="M">{origin}</location></mass_balance>
      <ground_reactions/>
      <aerodynamics>{"".join(_axis(*x) for x in terms.items())}</aerodynamics>
    </fdm_config>"""


def fly_jsbsim(folder: Path, period: float) -> Array:
    """A row as glider.aeronautical gives it, for each period."""
    path = folder / "aircraft/glider/glider.xml"
    path.parent.mkdir(parents=True)
    path.write_text(_aircraft())
    jsbsim.FGJSBBase().debug_lvl = 0  # type: ignore[no-untyped-call]
    model = jsbsim.FGFDMExec(str(folder))
    model.load_model("glider")
    model.set_dt(STEP)
    start = {
        "ic/lat-geod-deg": glider.LATITUDE,
        "ic/h-sl-ft": glider.ALTITUDE / FOOT,
        "ic/u-fps": glider.FORWARD / FOOT,
        "ic/v-fps": glider.RIGHT / FOOT,
        "ic/w-fps": glider.DOWN / FOOT,
        "ic/q-rad_sec": glider.PITCH_RATE,
        "fcs/elevator-pos-rad": glider.ELEVATOR,
    }
    for name, value in start.items():
        model[name] = value
    model.run_ic()
    rows = []
    for _ in range(round(glider.SECONDS / period) + 1):
        rows.append(
            [model[f"velocities/{x}-fps"] * FOOT for x in "uvw"]
            + [model[f"velocities/{x}-rad_sec"] for x in "pqr"]
            + [model["attitude/phi-rad"], model["attitude/theta-rad"]]
        )
        for _ in range(round(period / STEP)):
            model.run()
    return np.array(rows)
