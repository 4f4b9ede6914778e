"""Finding engines, and one that is built outside the tree against the installed headers."""

import json
import os
import shlex

import pytest
from pytest import approx

from harness import BUILD, ENGINES, G, values
from robots import cube

# Everything falls freely, by the exact formula.
FALLING = """
#include <kernel/engine/engine.h>

struct engine {
    struct arena arena;
    const struct world *world;
    double time;
};

static const char *version(void) { return "0.7"; }

static struct engine *create(const struct engine_setup *setup, struct report *report)
{
    const struct world *world = setup->world;
    for (const struct model *m = world->models; m < world->models + world->model_count; m++) {
        if (m->axis_count || model_mass(m) <= 0) {
            report_keep(report, m->place, "the engine 'falling' has no joints");
            return NULL;
        }
    }
    struct arena arena = {0};
    struct engine *engine = ARENA_NEW(&arena, struct engine, 1);
    engine->arena = arena;
    return engine;
}

static void destroy(struct engine *engine)
{
    struct arena arena = engine->arena;
    arena_free(&arena);
}

static bool reset(struct engine *engine, const struct world *world)
{
    engine->world = world;
    engine->time = 0;
    return true;
}

static void read_states(struct engine *engine, const struct model_state *states)
{
    for (size_t i = 0; i < engine->world->model_count; i++) {
        struct model model = engine->world->models[i];
        model.twist.linear = vec3_scale(engine->world->gravity, engine->time);
        model.pose.position =
            vec3_add(model.pose.position, vec3_scale(model.twist.linear, engine->time / 2));
        model_link_states(&model, states[i].links);
    }
}

static void prepare(struct engine *engine) {}
static int solve(struct engine *engine) { return 0; }

static int step(struct engine *engine)
{
    engine->time += engine->world->step_size;
    return 0;
}

static size_t contacts(struct engine *engine, struct contact *list, size_t room) { return 0; }

static size_t save(struct engine *engine, size_t model, double *state)
{
    if (state)
        *state = engine->time;
    return 1;
}

static bool restore(struct engine *engine, size_t model, const double *state, size_t count)
{
    if (count == 1)
        engine->time = *state;
    return count == 1;
}

const struct engine_interface yoke_engine = {
    ENGINE_INTERFACE_VERSION, "exact_restore", version, create, destroy, reset, read_states,
    prepare, solve, step, contacts, save, restore,
};
"""


def install(yoke, source, name="falling"):
    """Compiles with what pkg-config says and nothing else, and names the folder to Yoke."""
    environment = {**os.environ, "PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig")}
    flags = yoke.execute("pkg-config", "--cflags", "--libs", "yoke-engine", env=environment).stdout
    file = yoke.write(f"engines/{name}.c", source)
    library = file.with_name(f"engine-{name}.so")
    options = "-std=c11", "-Wall", "-Werror", "-shared", "-fPIC"
    yoke.execute("cc", *options, file, *shlex.split(flags), "-o", library)
    yoke.environment["YOKE_ENGINE_PATH"] = f"{yoke.folder / 'missing'}::{file.parent}"


def test_an_engine_built_outside_the_tree_steps_a_scene(yoke):
    install(yoke, FALLING)
    state = yoke.check({"engine": "falling", "objects": {"box": cube()}}, steps=500)
    assert state["engine"] == "falling"
    assert values(state, "box/pose")[2] == approx(-G * 0.5**2 / 2, abs=1e-12)


def test_it_is_listed_beside_the_others(yoke):
    install(yoke, FALLING)
    engines = json.loads(yoke("version", "--json").stdout)["engines"]
    assert list(engines) == ["falling", *ENGINES]
    assert engines["falling"] == {"version": "0.7", "capabilities": ["exact_restore"]}


def test_the_path_comes_before_the_engines_of_yoke(yoke):
    install(yoke, FALLING, "ode")
    engines = json.loads(yoke("version", "--json").stdout)["engines"]
    assert engines["ode"]["version"] == "0.7"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("ENGINE_INTERFACE_VERSION", "99", "has engine interface 99; this kernel needs"),
        ("yoke_engine", "other_name", "cannot load the engine 'falling'"),
        ("save, restore,", "save, 0 ? restore : NULL,", "leaves part of yoke_engine NULL"),
    ],
)
def test_an_unfit_engine_is_refused(yoke, old, new, complaint):
    install(yoke, FALLING.replace(old, new))
    assert complaint in yoke("check", yoke.scene({"engine": "falling"}), status=2).stderr


def test_an_unknown_engine_is_bad_input_with_its_line(yoke):
    done = yoke("run", yoke.write("scene.yaml", "seed: 1\nengine: mujoko\n"), status=2)
    assert "scene.yaml:2: no engine is named 'mujoko'; did you mean 'mujoco'?" in done.stderr
    assert not yoke.segment.exists()
