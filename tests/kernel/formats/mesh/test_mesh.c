#include <errno.h>
#include <sys/wait.h>

#include "shm/base/text.h"
#include "tests/kernel/formats/loading.h"
#include "tests/kernel/formats/sdf_text.h"

/* The corner of the unit cube: its volume is 1/6. */
static const float CORNER[4][9] = {{0, 0, 0, 0, 1, 0, 1, 0, 0},
                                   {0, 0, 0, 1, 0, 0, 0, 0, 1},
                                   {0, 0, 0, 0, 0, 1, 0, 1, 0},
                                   {1, 0, 0, 0, 1, 0, 0, 0, 1}};
#define OBJ_FACES "f -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n"
#define OBJ_CORNER "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n" OBJ_FACES

static const char *write_binary_stl(const char *name, size_t size)
{
    char bytes[300] = "solid but binary";
    bytes[80] = 4;
    for (size_t i = 0; i < 4; i++)
        memcpy(bytes + 84 + 50 * i + 12, CORNER[i], sizeof CORNER[i]);
    return unit_write_bytes(name, bytes, size);
}

static void write_collada(const char *name, const char *asset, const char *scene)
{
    unit_write(
        name,
        arena_format(
            &arena,
            "<COLLADA version='1.4.1'><asset>%s</asset><library_geometries><geometry id='g'><mesh>"
            "<source id='s'><float_array id='f' count='12'>0 0 0 1 0 0 0 1 0 0 0 1</float_array>"
            "<technique_common><accessor source='#f' count='4' stride='3'>"
            "<param name='X' type='float'/><param name='Y' type='float'/><param name='Z' "
            "type='float'/>"
            "</accessor></technique_common></source>"
            "<vertices id='v'><input semantic='POSITION' source='#s'/></vertices>"
            "<triangles count='4'><input semantic='VERTEX' source='#v' offset='0'/>"
            "<p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles></mesh></geometry></library_geometries>"
            "<library_visual_scenes><visual_scene id='all'><node id='n'>%s<instance_geometry "
            "url='#g'/>"
            "</node></visual_scene></library_visual_scenes>"
            "<scene><instance_visual_scene url='#all'/></scene></COLLADA>",
            asset, scene));
}

static const char *write_robot(const char *name, const char *uri, const char *scale)
{
    const char *mesh = arena_format(&arena, "<mesh filename='%s' scale='%s'/>", uri, scale);
    return unit_write(
        name,
        arena_format(&arena, ROBOT("<link name='a'>\n" COLLISION("%s") VISUAL("%s", "") "</link>"),
                     mesh, mesh));
}

static struct link load_link(const char *uri, const char *scale)
{
    const char *path = write_robot("robot.urdf", uri, scale);
    start_afresh();
    return load_file(path).links[0];
}

/* Positive if the triangles face outward. */
static double volume_of(const struct mesh *mesh)
{
    double volume = 0;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i += 3)
        volume += vec3_dot(mesh_vertex(mesh, mesh->triangles[i]),
                           vec3_cross(mesh_vertex(mesh, mesh->triangles[i + 1]),
                                      mesh_vertex(mesh, mesh->triangles[i + 2]))) /
                  6;
    return volume;
}

static struct vec3 sum_of_vertices(const struct mesh *mesh)
{
    struct vec3 sum = {0};
    for (size_t i = 0; i < mesh->vertex_count; i++)
        sum = vec3_add(sum, mesh_vertex(mesh, i));
    return sum;
}

TEST(every_format_gives_the_same_solid)
{
    char text[1024] = "solid corner\n";
    for (size_t i = 0; i < 12; i++) {
        const float *v = CORNER[i / 3] + 3 * (i % 3);
        text_append(text, sizeof text, "%svertex %d %d %d\n%s",
                    i % 3 == 0 ? "facet normal 0 0 0\nouter loop\n" : "", (int)v[0], (int)v[1],
                    (int)v[2], i % 3 == 2 ? "endloop\nendfacet\n" : "");
    }
    text_append(text, sizeof text, "endsolid corner\n");
    unit_write("text.stl", text);
    write_binary_stl("binary.STL", 284);
    unit_write("plain.obj", "mtllib absent.mtl\n" OBJ_CORNER);
    unit_write("marked.obj", "\xef\xbb\xbf# a corner\n" OBJ_CORNER);
    write_collada("plain.DAE", "", "");
    static const char *const names[] = {"text.stl", "binary.STL", "plain.obj", "marked.obj",
                                        "plain.DAE"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct mesh *mesh = load_link(names[i], "1 1 1").collisions[0].mesh;
        CHECK(mesh->vertex_count == 4 && mesh->triangle_count == 4 && !*warnings);
        CHECK_NEAR(volume_of(mesh), 1.0 / 6, 1e-7);
    }
    CHECK(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

TEST(collada_is_scaled_by_its_unit_and_moved_by_its_nodes_but_never_set_upright)
{
    write_collada("inches.dae", "<unit meter='0.0254'/><up_axis>X_UP</up_axis>",
                  "<translate>0 0 10</translate><scale>-1 2 1</scale>");
    const struct mesh *mesh = load_link("inches.dae", "1 1 1").collisions[0].mesh;
    CHECK_VECTOR(sum_of_vertices(mesh), -0.0254, 2 * 0.0254, 41 * 0.0254);
    CHECK_NEAR(volume_of(mesh), 2 * pow(0.0254, 3) / 6, 1e-10);
}

TEST(a_mesh_in_a_node_without_a_name_is_part_of_the_node_above)
{
    write_collada("pivot.dae", "",
                  "<node name='blade'><node><instance_geometry url='#g'/></node></node>");
    const char *sdf = unit_write(
        "pivot.sdf",
        SDF_MODEL("<link name='a'><visual name='v'><geometry><mesh><uri>pivot.dae</uri>"
                  "<submesh><name>blade</name></submesh></mesh></geometry></visual></link>"));
    start_afresh();
    struct link link = load_file(sdf).links[0];
    CHECK(link.visual_count == 1 && link.visuals->mesh->triangle_count == 4);
}

TEST(a_negative_scale_mirrors_and_still_faces_outward)
{
    unit_write("corner.obj", OBJ_CORNER);
    const struct mesh *mesh = load_link("corner.obj", "1 -2 3").collisions[0].mesh;
    CHECK_VECTOR(sum_of_vertices(mesh), 1, -2, 3);
    CHECK_NEAR(volume_of(mesh), 1, 1e-7);
    CHECK_NEAR(volume_of(load_link("corner.obj", "-1 -2 3").visuals[0].mesh), 1, 1e-7);
}

TEST(objects_collide_apart_and_are_drawn_by_color)
{
    unit_write("parts.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n");
    unit_write("parts.obj", "mtllib parts.mtl\no a\nusemtl red\n" OBJ_CORNER
                            "o b\nusemtl blue\n" OBJ_CORNER "o c\nusemtl red\n" OBJ_CORNER);
    struct link link = load_link("parts.obj", "1");
    REQUIRE(link.collision_count == 3 && link.visual_count == 2);
    CHECK(link.visuals[0].color[0] == 1 && link.visuals[0].mesh->triangle_count == 8);
    CHECK(link.visuals[1].color[0] == 0 && link.visuals[1].color[2] == 1);
}

TEST(every_collision_mesh_has_a_volume)
{
    unit_write("faces.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
                            "o a\nf 1 3 2\no b\nf 1 2 4\no c\nf 1 4 3\no d\nf 2 3 4\n");
    struct link link = load_link("faces.obj", "1");
    CHECK(link.collision_count == 1 && link.collisions[0].mesh->triangle_count == 4);

    unit_write("floor.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n");
    const struct mesh *floor = load_link("floor.obj", "1").collisions[0].mesh;
    CHECK(volume_of(floor) > 0);
    for (size_t i = 0; i < floor->vertex_count; i++)
        CHECK(mesh_vertex(floor, i).z <= 0 && mesh_vertex(floor, i).z > -0.002);
}

TEST(a_blank_stl_is_left_out)
{
    write_binary_stl("blank.stl", 80);
    CHECK(load_link("blank.stl", "1").collision_count == 0);
    CHECK_CONTAINS(warnings, "holds no triangles");
}

TEST(a_damaged_collision_mesh_is_an_error_at_its_line)
{
    write_binary_stl("short.stl", 200);
    write_binary_stl("padded.stl", 300);
    unit_write("empty.stl", "");
    unit_write("pointer.stl", "version https://git-lfs.github.com/spec/v1\n");
    unit_write("index.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 99\n");
    unit_write("nan.obj", "v 0 0 0\nv 1 0 0\nv 0 1 nan\nf 1 2 3\n");
    unit_write("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n");
    write_collada("endless.dae", "", "<instance_node url='#n'/>");
    static const char *const names[] = {"short.stl", "padded.stl", "empty.stl", "pointer.stl",
                                        "index.obj", "nan.obj",    "line.obj",  "endless.dae"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *error = refusal_of_file(write_robot("robot.urdf", names[i], "1"));
        CHECK_CONTAINS(error, "robot.urdf:2: ");
        CHECK_CONTAINS(error, names[i]);
    }
}

TEST(the_collision_shape_is_drawn_for_a_missing_visual_mesh)
{
    struct link link =
        load(ROBOT("<link name='a'>" VISUAL("<mesh filename='gone.dae'/>",
                                            "<material><color rgba='0 1 0 1'/></material>")
                       COLLISION("<box size='1 2 3'/>") "</link>"))
            .links[0];
    REQUIRE(link.visual_count == 1);
    CHECK(link.visuals[0].type == YOKE_BOX && link.visuals[0].color[1] == 1);
    CHECK_CONTAINS(warnings, "cannot find 'gone.dae'");
}

TEST(a_mesh_file_is_read_once)
{
    unit_write("once.obj", OBJ_CORNER);
    const struct mesh *first = load_link("once.obj", "1").collisions[0].mesh;
    unit_write("once.obj", "");
    CHECK(load_file(write_robot("b.urdf", "./once.obj", "1")).links[0].collisions[0].mesh == first);
    const struct link *larger = load_file(write_robot("c.urdf", "once.obj", "2")).links;
    CHECK_NEAR(volume_of(larger->collisions[0].mesh), 8.0 / 6, 1e-7);
}

TEST(a_mesh_as_a_model_is_a_uniform_solid)
{
    start_afresh();
    struct model model;
    REQUIRE(model_of_mesh(&loader, unit_write("solid.obj", OBJ_CORNER), (struct vec3){1, 1, 1}, NAN,
                          NOWHERE, &model) == 0);
    double mass = 1000.0 / 6;
    CHECK_NEAR(model.links[0].mass, mass, 1e-9);
    CHECK_VECTOR(model.links[0].center, 0.25, 0.25, 0.25);
    CHECK_NEAR(model.links[0].inertia.xx, mass * 3 / 40, 1e-9);
    CHECK_NEAR(model.links[0].inertia.xy, mass / 80, 1e-9);
}

TEST(a_hollow_mesh_weighs_what_its_walls_do_however_its_objects_divide_them)
{
    /* A pyramid 3 high on a square of 2 by 2, less one 1 high on the same square. */
#define CORNERS "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nv 0 0 3\nv 0 0 1\n"
#define OUTSIDE "f 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\n"
#define INSIDE "f 2 1 6\nf 3 2 6\nf 4 3 6\nf 1 4 6\n"
    const char *const files[] = {CORNERS OUTSIDE INSIDE, CORNERS "o out\n" OUTSIDE "o in\n" INSIDE};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        start_afresh();
        struct model model;
        REQUIRE(model_of_mesh(&loader, unit_write("cap.obj", files[i]), (struct vec3){1, 1, 1}, NAN,
                              NOWHERE, &model) == 0);
        /* A pyramid of height h has a volume of 4 h / 3, its centre at h / 4, and Izz = m 2^2 / 10.
         */
        double mass = 1000 * (4 - 4.0 / 3);
        CHECK(model.links->collision_count == i + 1);
        CHECK_NEAR(model.links->mass, mass, 1e-9);
        CHECK_VECTOR(model.links->center, 0, 0, 1000 * (4 * 0.75 - 4.0 / 3 * 0.25) / mass);
        CHECK_NEAR(model.links->inertia.zz, 0.4 * mass, 1e-9);
    }
}

TEST(sound_uris_find_their_file_in_silence_and_broken_ones_with_a_warning)
{
    const char *mesh = unit_write("checkout/meshes/arm/solid/a b.obj", OBJ_CORNER);
    unit_write("checkout/package.xml", "<package><name>p</name></package>");
    char absolute[256] = "file://";
    text_append(absolute, sizeof absolute, "%s", mesh);
    const struct {
        const char *uri;
        bool sound;
    } cases[] = {
        {absolute, true},
        {"package://p/meshes/arm/solid/a b.obj", true},
        {"package:///checkout/meshes/arm/solid/a%20b.obj", true},
        {"package://meshes/arm/solid/a b.obj", true},
        {"file://$(find p)/meshes/arm/solid/a b.obj", true},
        {"file://../meshes/arm/solid/a b.obj", true},
        {"..\\meshes\\arm\\solid\\a b.obj", true},
        {"meshes/arm/solid/a b.obj", true},
        {"package://p/meshes/arm/solid/a b.OBJ", false},
        {"package://renamed/meshes/arm/solid/a b.obj", false},
        {"package://solid/a b.obj", false},
        {"C:\\absent\\p\\meshes\\arm\\solid\\a b.obj", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = write_robot("checkout/urdf/robot.urdf", cases[i].uri, "1");
        start_afresh();
        CHECK(load_file(path).links[0].collision_count == 1);
        CHECK(!*warnings == cases[i].sound);
    }
}

TEST(a_package_is_sought_in_paths_then_in_the_ros_variables)
{
    const char *path = write_robot("elsewhere/robot.urdf", "package://far/a.obj", "1");
    const char *mesh = unit_write("ament/share/far/a.obj", OBJ_CORNER);
    unit_write("ros/src/repository/far/a.obj", OBJ_CORNER);
    unit_write("given/far/a.obj", OBJ_CORNER);
    char root[256];
    text_copy(root, (size_t)(strstr(mesh, "/ament") - mesh) + 1, mesh);

    setenv("ROS_PACKAGE_PATH", arena_format(&arena, "%s/one::%s/two", root, root), 1);
    const char *error = refusal_of_file(path);
    CHECK_CONTAINS(error, "robot.urdf:2: cannot find 'package://far/a.obj'");
    CHECK_CONTAINS(error, arena_format(&arena, "%s/one, %s/two, ", root, root));
    CHECK_CONTAINS(error, "/elsewhere and the folders above it");

    setenv("ROS_PACKAGE_PATH", arena_format(&arena, "%s/ros", root), 1);
    start_afresh();
    CHECK_CONTAINS(load_file(path).links[0].collisions[0].mesh->file, "/repository/far/");
    unsetenv("ROS_PACKAGE_PATH");

    setenv("AMENT_PREFIX_PATH", arena_format(&arena, "%s/ament", root), 1);
    start_afresh();
    CHECK_CONTAINS(load_file(path).links[0].collisions[0].mesh->file, "/ament/share/far/");
    start_afresh();
    const char *given = arena_format(&arena, "%s/given", root);
    loader.paths = (struct words){&given, 1};
    CHECK_CONTAINS(load_file(path).links[0].collisions[0].mesh->file, "/given/far/");
    unsetenv("AMENT_PREFIX_PATH");
}
