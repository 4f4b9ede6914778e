/* Includes, nesting and poses. */
#include "tests/kernel/formats/sdf_text.h"

#define QUARTER "1.5707963267948966"

TEST(poses_follow_relative_to_in_degrees_and_quaternions)
{
    struct model model = load(
        SDF_MODEL("<pose>0 0 1 0 0 0</pose>"
                  "<link name='b'><pose relative_to='f'>1 0 0 0 0 0</pose></link>"
                  "<frame name='f' attached_to='a'><pose degrees='true'>1 0 0 0 0 90</pose></frame>"
                  "<link name='a'><pose rotation_format='quat_xyzw'>0 2 0 0 0 1 1</pose></link>"));
    CHECK_VECTOR(pose_of(&model, "a").position, 0, 2, 1);
    CHECK_VECTOR(pose_of(&model, "b").position, -1, 3, 1);
    CHECK(!*warnings);
}

TEST(relative_to_counts_in_an_old_file_too)
{
    struct model model = load(SDF(
        "1.6", MODEL("m", BODY("a", "1 0 0 0 0 0",
                               "") "<link name='b'><pose relative_to='a'>1 0 0 0 0 0</pose></link>"
                                   "<link name='c'><pose frame=''>1 0 0 0 0 0</pose></link>")));
    CHECK_VECTOR(pose_of(&model, "b").position, 2, 0, 0);
    CHECK_VECTOR(pose_of(&model, "c").position, 1, 0, 0);
}

#define TURNED(version, axis)                                                                      \
    SDF(version, MODEL("m", LINK("a") BODY("b", "0 0 0 0 0 " QUARTER, "")                          \
                                JOIN("j", "revolute", "a", "b", TAG("axis", axis))))

TEST(an_axis_is_in_the_frame_that_its_version_says)
{
    CHECK_VECTOR(load(TURNED("1.4", "<xyz>1 0 0</xyz>")).axes->direction, 0, -1, 0);
    CHECK_VECTOR(load(TURNED("1.5", "<xyz>2 0 0</xyz>")).axes->direction, 1, 0, 0);
    CHECK_VECTOR(
        load(TURNED("1.6", "<xyz>1 0 0</xyz>" TAG("use_parent_model_frame", "1"))).axes->direction,
        0, -1, 0);
    CHECK_VECTOR(load(TURNED("1.7", "<xyz expressed_in='a'>1 0 0</xyz>")).axes->direction, 0, -1,
                 0);
}

static void write_arm(void)
{
    unit_write("arm/model.config",
               "<model><sdf version='1.4'>no.sdf</sdf><sdf version='1.10'>arm.sdf</sdf>"
               "<sdf version='1.9'>no.sdf</sdf><sdf version='1.99'>no.sdf</sdf></model>");
    unit_write("arm/arm.sdf",
               SDF("1.10", MODEL("arm", TAG("pose", "0 0 5 0 0 0") LINK("base")
                                            BODY("tip", "1 0 0 0 0 0", "")
                                                JOIN("j", "revolute", "base", "tip", ""))));
}

TEST(an_included_model_is_nested_merged_or_placed_by_a_frame)
{
    write_arm();
    struct model model =
        load(SDF_MODEL("<include merge='true'><uri>model://arm</uri></include>" INCLUDE(
            "arm", TAG("name", "inner")
                       TAG("placement_frame", "tip") "<pose relative_to='tip'>0 1 0 0 0 " QUARTER
                                                     "</pose>")
                           JOIN("mount", "fixed", "tip", "inner", "")));
    CHECK(model.link_count == 4 && model.joint_count == 3 && model.base == BASE_FREE);
    CHECK_VECTOR(pose_of(&model, "tip").position, 1, 0, 5);
    CHECK_VECTOR(pose_of(&model, "inner::tip").position, 1, 1, 5);
    CHECK_VECTOR(pose_of(&model, "inner::base").position, 1, 0, 5);
    CHECK(axis_of(&model, "inner::j") != axis_of(&model, "j"));
}

TEST(an_include_changes_only_its_own_copy)
{
    write_arm();
    struct model model = load(
        SDF_MODEL("<include><uri>arm</uri><name>changed</name><experimental:params>"
                  "<link element_id='tip'><pose action='modify'>3 0 0 0 0 0</pose></link>"
                  "<inertial element_id='base' action='add'><mass>7</mass></inertial>"
                  "<joint element_id='j' action='remove'/><link element_id='nose' action='remove'/>"
                  "</experimental:params></include><include><uri>arm</uri></include>"));
    CHECK_VECTOR(pose_of(&model, "changed::tip").position, 3, 0, 5);
    CHECK_VECTOR(pose_of(&model, "arm::tip").position, 1, 0, 5);
    CHECK(model_mass(&model) == 10 && !strcmp(model.joints->name, "arm::j"));
    CHECK_CONTAINS(warnings, "change to a <link> is not applied");
}

TEST(a_world_gives_its_settings_and_models)
{
    write_arm();
    unit_write("box.urdf", ROBOT(LINK("a")));
    struct model_file file = load_world(SDF_WORLD(
        "<physics><max_step_size>1</max_step_size></physics>"
        "<physics default='true'><max_step_size>0.004</max_step_size></physics>"
        "<gravity>0 0 -3</gravity>" TAG("spherical_coordinates",
                                        TAG("latitude_deg", "47") TAG("longitude_deg", "8"))
            INCLUDE("model://sun", "") INCLUDE("model://ground_plane", "")
                INCLUDE("model://arm", "") INCLUDE("model://arm", TAG("static", "true"))
                    INCLUDE("box.urdf", TAG("pose", "4 0 0 0 0 0"))));
    REQUIRE(file.kind == FILE_SDF_WORLD && file.model_count == 4);
    CHECK(file.step_size == 0.004 && file.gravity.z == -3 && file.origin[0] == 47 &&
          file.origin[2] == 0);
    CHECK(file.models[0].links->collisions->type == YOKE_PLANE);
    CHECK(!strcmp(file.models[2].name, "arm_1") && file.models[2].held && !file.models[1].held);
    CHECK(file.models[3].base == BASE_FREE && file.models[3].pose.position.x == 4);
    CHECK_CONTAINS(refusal(SDF_WORLD("")), "whole SDF world");
}

TEST(a_fuel_url_is_found_in_the_cache_or_not_at_all)
{
    unit_write("cache/fuel.example/someone/models/big box/2/model.sdf", SDF_MODEL(LINK("old")));
    unit_write("cache/fuel.example/someone/models/big box/10/model.sdf", SDF_MODEL(LINK("new")));
    char *cache = strdup(unit_write("cache/mark", ""));
    *strrchr(cache, '/') = '\0';
    setenv("GZ_FUEL_CACHE_PATH", cache, 1);
    free(cache);
#define FUEL(path) SDF_MODEL(INCLUDE("https://fuel.example/1.0/Someone/models/" path, ""))
    CHECK_CONTAINS(load(FUEL("Big%20Box")).links->name, "m::new");
    CHECK_CONTAINS(load(FUEL("Big Box/2")).links->name, "m::old");
    CHECK_CONTAINS(refusal(FUEL("Other")), "never downloaded");
    unsetenv("GZ_FUEL_CACHE_PATH");
}

TEST(cycles_and_runaway_includes_are_refused)
{
    CHECK_CONTAINS(refusal(SDF_MODEL("<link name='a'><pose relative_to='b'/></link>"
                                     "<link name='b'><pose relative_to='a'/></link>")),
                   "depends on itself");
    CHECK_CONTAINS(refusal(SDF_MODEL(LINK("a") "<frame name='f' attached_to='f'/>" JOIN(
                       "j", "fixed", "a", "f", ""))),
                   "attached to itself");
    CHECK_CONTAINS(refusal(SDF_MODEL(LINK("a") INCLUDE("robot.urdf", ""))), "includes itself");
    CHECK_CONTAINS(refusal(SDF_MODEL(LINK("base") JOIN("j", "fixed", "world", "bse", ""))),
                   "did you mean 'base'?");
    for (int i = 0; i < 30; i++)
        unit_write(arena_format(&arena, "%d.sdf", i),
                   arena_format(&arena,
                                SDF_MODEL(INCLUDE("%d.sdf", TAG("name", "a"))
                                              INCLUDE("%d.sdf", TAG("name", "b"))),
                                i + 1, i + 1));
    unit_write("30.sdf", SDF_MODEL(LINK("a")));
    CHECK_CONTAINS(refusal(SDF_MODEL(INCLUDE("1.sdf", ""))), "the limit is");
}

TEST(a_copy_of_the_files_that_were_read_loads_alike_under_a_root)
{
    write_arm();
    unit_write("far/pack/materials/textures/t.png", "\x89PNG\r\n\x1a\n");
    unit_write("far/pack/meshes/t.mtl", "newmtl a\nmap_Kd t.png\n");
    const char *mesh =
        unit_write("far/pack/meshes/t.obj",
                   "mtllib t.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    char *far = strndup(mesh, strlen(mesh) - strlen("/pack/meshes/t.obj"));
    setenv("GZ_SIM_RESOURCE_PATH", far, 1);
    free(far);
    struct model model =
        load(arena_format(&arena,
                          SDF_MODEL(INCLUDE("model://arm", "") BODY(
                              "a", "",
                              VISUAL(TAG("mesh", TAG("uri", "model://pack/meshes/t.obj")), "")
                                  COLLISION(TAG("mesh", TAG("uri", "%s"))))),
                          mesh));
    struct words folders = loader_search_folders(&loader), files = loader.files;
    unsetenv("GZ_SIM_RESOURCE_PATH");
    REQUIRE(files.count == 6);
    for (size_t i = 0; i < files.count; i++) {
        char *bytes;
        size_t size;
        REQUIRE(loader_read_file(&loader, files.items[i], NOWHERE, &bytes, &size, loader.arena) ==
                0);
        unit_write_bytes(arena_format(&arena, "root%s", files.items[i]), bytes, size);
    }
    for (size_t i = 0; i < files.count; i++)
        remove(files.items[i]);
    char *root = arena_text(&arena, unit_write("root/mark", ""));
    *strrchr(root, '/') = '\0';
    loader = (struct loader){.arena = &arena, .report = &report, .paths = folders, .root = root};
    struct model again = load_file(files.items[0]);
    CHECK(again.link_count == model.link_count && again.links[2].visuals->texture);
    CHECK(loader.files.count == files.count && !*warnings);
}

TEST(text_is_parsed_and_mjcf_needs_its_engine)
{
    struct model model;
    start_afresh();
    CHECK(model_parse(&loader, SDF_MODEL(LINK("a")), NOWHERE, &model) == 0 &&
          model.link_count == 1);
    loader.engine = "ode";
    CHECK(model_load(&loader, unit_write("m.xml", "<mujoco/>"), NOWHERE, &model) < 0);
    CHECK_CONTAINS(report.error, "'ode' lacks the capability mjcf");
}
