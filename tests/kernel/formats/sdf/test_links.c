/* What links hold: mass, shapes, looks, sensors and rotors. */
#include "kernel/model/inertia.h"
#include "shm/base/text.h"
#include "tests/kernel/formats/sdf_text.h"

#define ONE_LINK(body) SDF_MODEL(BODY("a", "", body))
/* NOLINTBEGIN(bugprone-macro-parentheses): these join string literals */
#define CUBE(body) TAG("collision", TAG("geometry", "<box/>") body)
/* NOLINTEND(bugprone-macro-parentheses) */

TEST(a_link_without_inertial_has_unit_mass_and_inertia)
{
    struct link link = *load(ONE_LINK(TAG("gravity", "false"))).links;
    CHECK(link.mass == 1 && link.inertia.yy == 1 && link.inertia.xy == 0 && link.weightless);
}

TEST(automatic_inertia_follows_each_density_and_a_given_mass)
{
#define CUBES CUBE(TAG("density", "300") TAG("pose", "4 0 0 0 0 0")) CUBE("")
    struct link link =
        *load(ONE_LINK("<inertial auto='true'><density>100</density></inertial>" CUBES)).links;
    CHECK_NEAR(link.mass, 400, 1e-9);
    CHECK_VECTOR(link.center, 3, 0, 0);
    CHECK_NEAR(link.inertia.zz, 400.0 / 6 + 300 * 1 + 100 * 9, 1e-9);
    link = *load(ONE_LINK("<inertial auto='true'><mass>6</mass></inertial>" CUBE(""))).links;
    CHECK_NEAR(link.inertia.xx, 1, 1e-12);
}

TEST(a_density_of_next_to_nothing_gives_no_endless_inertia)
{
    struct link link = *load(ONE_LINK("<inertial auto='true'><mass>9e15</mass></inertial>" CUBE(
                                 TAG("density", "1e-300"))))
                            .links;
    CHECK(link.mass == 9e15 && link.inertia.xx == 1);
    CHECK_CONTAINS(warnings, "to work out its inertia from");
}

TEST(cones_and_polylines_have_their_volume)
{
    struct link link = *load(ONE_LINK(COLLISION(TAG("cone", TAG("radius", "1") TAG("length", "3")))
                                          COLLISION("<polyline><height>2</height><point>0 "
                                                    "0</point><point>0 2</point><point>1 2</point>"
                                                    "<point>1 1</point><point>2 1</point><point>2 "
                                                    "0</point><point>0 0</point></polyline>")))
                            .links;
    REQUIRE(link.collision_count == 2);
    CHECK_NEAR(solid_of_shapes(link.collisions, 1).volume, M_PI, 1e-5);
    CHECK_VECTOR(solid_of_shapes(link.collisions, 1).center, 0, 0, -0.75);
    CHECK_NEAR(solid_of_shapes(link.collisions + 1, 1).volume, 6, 1e-6);
}

TEST(surfaces_give_friction_and_bounce_and_the_rest_is_named)
{
    struct link link =
        *load(
             ONE_LINK(
                 CUBE(TAG("surface", TAG("friction", TAG("ode", TAG("mu", "0.3") TAG("slip1", "0.0")
                                                                    TAG("slip2", "0.1")))
                                         TAG("bounce", TAG("restitution_coefficient", "0.5"))))
                     CUBE(TAG("surface", TAG("contact", TAG("collide_without_contact", "true"))))
                         TAG("inertial", TAG("mas", "2") "<fluid_added_mass/>")))
             .links;
    CHECK(link.collision_count == 1 && link.collisions->friction == 0.3 &&
          link.collisions->restitution == 0.5);
    CHECK(link.collisions->traction.slip[1] == 0.1);
    CHECK_CONTAINS(warnings, "<fluid_added_mass>");
    CHECK_CONTAINS(warnings, "did you mean 'mass'?");
    CHECK(!strstr(warnings, "slip"));
}

TEST(any_mesh_is_concave_but_only_a_static_plane_endless)
{
#define SHAPES                                                                                     \
    BODY("a", "",                                                                                  \
         COLLISION(TAG("mesh", TAG("uri", "t.obj")))                                               \
             COLLISION(TAG("plane", TAG("normal", "1 0 0"))))
    unit_write("t.obj", TETRAHEDRON);
    struct shape *shapes = load(SDF_MODEL(TAG("static", "true") SHAPES)).links->collisions;
    CHECK(shapes[0].concave && shapes[1].type == YOKE_PLANE);
    CHECK_VECTOR(quat_rotate(shapes[1].pose.rotation, (struct vec3){0, 0, 1}), 1, 0, 0);
    shapes = load(SDF_MODEL(SHAPES)).links->collisions;
    CHECK(shapes[0].concave && shapes[1].type == YOKE_BOX);
}

TEST(a_submesh_is_picked_and_centred)
{
    unit_write("two.obj",
               "o one\n" TETRAHEDRON "o two\nv 0.2 0 0.4\nv 0.6 0 0.4\nv 0.2 0.5 0.8\nf 5 6 7\n");
    const struct mesh *mesh =
        load(ONE_LINK(VISUAL(TAG("mesh", TAG("uri", "two.obj") TAG(
                                             "submesh", TAG("name", "two") TAG("center", "true"))),
                             "")))
            .links->visuals->mesh;
    CHECK(mesh->triangle_count == 1);
    CHECK_VECTOR(mesh_vertex(mesh, 0), -0.2, -0.25, -0.2);
}

TEST(a_heightmaps_top_row_is_north_and_its_brightest_pixel_the_top)
{
#define TERRAIN                                                                                    \
    SDF_MODEL(TAG("static", "1")                                                                   \
                  BODY("a", "",                                                                    \
                       COLLISION(TAG("heightmap", TAG("uri", "h.png") TAG("size", "4 2 8")         \
                                                      TAG("pos", "0 0 -1")))))
    unit_write_bytes("h.png", SMALL_PNG, sizeof SMALL_PNG);
    const struct shape *shape = load(TERRAIN).links->collisions;
    REQUIRE(shape->mesh->grid_columns == 3 && shape->mesh->triangle_count == 4);
    CHECK_VECTOR(pose_apply(shape->pose, mesh_vertex(shape->mesh, 0)), -2, -1, 7);
    CHECK_VECTOR(pose_apply(shape->pose, mesh_vertex(shape->mesh, 5)), 2, 1, 3);
    unit_write_bytes("h.png", SMALL_PNG, 50);
    CHECK_CONTAINS(refusal(TERRAIN), "is no heightmap");
}

TEST(materials_give_colours_and_pictures)
{
#define PAINTED(material) VISUAL("<box/>", TAG("material", material))
    unit_write_bytes("pictures/p.png", SMALL_PNG, sizeof SMALL_PNG);
    unit_write("scripts/s.material",
               "material A\n{\n texture no.png\n}\nmaterial B\n{\n  texture p.png\n}\n");
    const struct shape *shapes =
        load(ONE_LINK(PAINTED(TAG("script", TAG("name", "Gazebo/Blue"))) VISUAL(
                 "<box/>", TAG("transparency", "0.25") TAG("material", TAG("diffuse", "1 0 0 1")))
                          PAINTED(TAG("pbr", TAG("metal", TAG("albedo_map", "pictures/p.png"))))
                              PAINTED(TAG("script", TAG("uri", "scripts") TAG("uri", "pictures")
                                                        TAG("name", "B")))))
            .links->visuals;
    CHECK(shapes[0].color[0] == 0 && shapes[0].color[2] == 1 && shapes[1].color[3] == 0.75F);
    REQUIRE(shapes[2].texture && shapes[3].texture == shapes[2].texture);
    CHECK(shapes[2].texture->size == sizeof SMALL_PNG && shapes[2].color[1] == 1 && !*warnings);
}

TEST(a_urdf_texture_goes_on_a_mesh_with_its_points)
{
    unit_write_bytes("p.png", SMALL_PNG, sizeof SMALL_PNG);
    unit_write(
        "seam.obj",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nvt 0 0\nvt 0.5 0.25\nf 1/1 2/1 3/1\nf 2/2 4/2 3/2\n");
    const struct shape *shape =
        load(
            ROBOT("<material name='m'><texture filename='p.png'/></material><link name='a'>" VISUAL(
                "<mesh filename='seam.obj' scale='2'/>", "<material name='m'/>") "</link>"))
            .links->visuals;
    REQUIRE(shape->texture && shape->mesh->texture_points && shape->mesh->vertex_count == 6);
    CHECK(shape->mesh->texture_points[6] == 0.5F && shape->mesh->texture_points[7] == 0.25F);
}

static double setting(const struct device_description *device, const char *key)
{
    struct numbers numbers = description_get(device, key);
    return numbers.count ? *numbers.values : NAN;
}

TEST(sensors_and_rotors_are_read)
{
    struct model model = load(SDF_MODEL(
        BODY("a", "",
             "<sensor name='s' type='imu'><imu><angular_velocity><y><noise type='gaussian'>"
             "<stddev>0.1</stddev></noise></y></angular_velocity></imu></sensor>"
             "<sensor name='m' type='altimeter'/>")
            BODY("b", "",
                 "<sensor name='s' type='gpu_lidar'><update_rate>5</update_rate><lidar><scan>"
                 "<horizontal><samples>9</samples><max_angle>1</max_angle></horizontal>"
                 "<vertical><samples>3</samples><min_angle>-0.2</min_angle></vertical></scan>"
                 "<range><max>30</max></range></lidar></sensor>")
                JOIN("j", "revolute", "a", "b",
                     TAG("pose",
                         "0 0 1 0 0 1") "<sensor name='f' type='force_torque'/>") "<plugin "
                                                                                  "filename='"
                                                                                  "libgazebo_motor_"
                                                                                  "model.so'><"
                                                                                  "jointName>j</"
                                                                                  "jointName>"
                                                                                  "<turningDirectio"
                                                                                  "n>cw</"
                                                                                  "turningDirection"
                                                                                  "><motorConstant>"
                                                                                  "2e-5</"
                                                                                  "motorConstant></"
                                                                                  "plugin>"
                                                                                  "<plugin "
                                                                                  "filename='"
                                                                                  "libBuoyancyPlugi"
                                                                                  "n.so'/>"));
    REQUIRE(model.device_count == 4); /* the model's own plugin comes last */
    const struct device_description *imu = model.devices, *lidar = imu + 1, *force = imu + 2,
                                    *rotor = imu + 3;
    const double *noise = description_get(imu, "noise.angular_velocity").values;
    CHECK(!description_get(imu, "noise.acceleration").count && noise[0] == 0 && noise[1] == 0.1);
    CHECK(!strcmp(lidar->name, "b::s") && setting(lidar, "rate") == 5 &&
          setting(lidar, "fov") == 1);
    CHECK_NEAR(description_get(lidar, "elevations").values[1], -0.1, 1e-12);
    CHECK(setting(lidar, "heading") == 0.5 && lidar->pose.rotation.w == 1);
    CHECK(force->link == 1 && force->pose.position.z == 1 && force->pose.rotation.w == 1);
    CHECK(setting(rotor, "sense") == -1 && setting(rotor, "thrust") == 2e-5);
    CHECK_CONTAINS(warnings, "'altimeter' is not simulated");
    CHECK_CONTAINS(warnings, "'libBuoyancyPlugin.so' is not simulated");
}

TEST(a_polyline_within_another_is_a_hole_and_one_within_that_an_island)
{
    static const double squares[][3] = {{2, 2, 3}, {0, 0, 10}, {6, 3, 2}, {3, 3, 1}, {20, 0, 1}};
    char lines[1024] = "";
    for (const double (*s)[3] = squares; s < squares + COUNT_OF(squares); s++) {
        double x = (*s)[0], y = (*s)[1], size = (*s)[2];
        text_append(lines, sizeof lines,
                    "<polyline><height>2</height><point>%g %g</point><point>%g %g</point>"
                    "<point>%g %g</point><point>%g %g</point></polyline>",
                    x, y, x + size, y, x + size, y + size, x, y + size);
    }
    char text[2048];
    snprintf(text, sizeof text, SDF_MODEL(BODY("a", "", "<inertial auto='true'/>" COLLISION("%s"))),
             lines);
    struct model model = load(text);
    CHECK(model.links->collision_count == 3 && !*warnings);
    CHECK_NEAR(model.links->mass, 1000 * 2 * (100 - 9 - 4 + 1 + 1), 1e-3);
}

TEST(an_image_that_a_mesh_file_holds_is_its_texture)
{
    /* One triangle, whose image is the 8 bytes with which a PNG file starts. */
    unit_write(
        "held.gltf",
        "{\"asset\": {\"version\": \"2.0\"}, \"scene\": 0, \"scenes\": [{\"nodes\": [0]}],"
        "\"nodes\": [{\"mesh\": 0}], \"meshes\": [{\"primitives\": [{\"material\": 0,"
        "\"attributes\": {\"POSITION\": 0, \"TEXCOORD_0\": 1}}]}],"
        "\"materials\": [{\"pbrMetallicRoughness\": {\"baseColorTexture\": {\"index\": 0}}}],"
        "\"textures\": [{\"source\": 0}],"
        "\"images\": [{\"uri\": \"data:image/png;base64,iVBORw0KGgo=\"}],"
        "\"accessors\": [{\"bufferView\": 0, \"componentType\": 5126, \"count\": 3,"
        "\"type\": \"VEC3\"}, {\"bufferView\": 0, \"componentType\": 5126, \"count\": 3,"
        "\"type\": \"VEC2\"}], \"bufferViews\": [{\"buffer\": 0, \"byteLength\": 36}],"
        "\"buffers\": [{\"byteLength\": 36, \"uri\": \"data:application/octet-stream;base64,"
        "AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA\"}]}");
    struct model model =
        load(SDF_MODEL(BODY("a", "", VISUAL(TAG("mesh", TAG("uri", "held.gltf")), ""))));
    REQUIRE(model.links->visual_count == 1 && model.links->visuals->texture);
    CHECK(model.links->visuals->texture->size == 8 && !*warnings);
}
