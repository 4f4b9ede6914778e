/* A saved world reads back as it was. */
#include "kernel/model/inertia.h"
#include "tests/kernel/formats/same_world.h"
#include "tests/kernel/formats/sdf_text.h"

static struct world stirred(struct model *models, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stir(&models[i]);
    return (struct world){
        .step_size = 1.0 / 300, .gravity = {0.1, 0, -3}, .model_count = count, .models = models};
}

#define AWRY(name)                                                                                 \
    BODY(name, "1 2 3 0.1 0.2 0.3",                                                                \
         TAG("inertial", TAG("pose", "1 0 1 1 0 1") TAG("inertia", TAG("ixx", "1.5"))))
#define OFFSET TAG("pose", "0.1 0 0.2 0.5 0 0")

TEST(every_kind_of_joint_comes_back_in_motion)
{
    struct model_file file = load_world(SDF_WORLD(
        MODEL("m", LINK("a") AWRY("b") AWRY("c") AWRY("d") AWRY("e") AWRY("f") AWRY("loose")
                       MODEL("n", AWRY("g")) JOIN(
                           "hinge", "revolute", "a", "b",
                           OFFSET AXIS("1 1 0", TAG("limit", TAG("lower", "0") TAG("upper", "9"))))
                           JOIN("ball", "ball", "b", "c", OFFSET)
                               JOIN("screw", "screw", "c", "d", TAG("screw_thread_pitch", "0.1"))
                                   JOIN("loop", "continuous", "d", "a", OFFSET)
                                       JOIN("back", "universal", "e", "d", AXIS("1 0 0", "")) JOIN(
                                           "follower", "prismatic", "e", "f",
                                           AXIS("1 0 0", "<mimic joint='back' axis='axis2'>" TAG(
                                                             "multiplier", "2") "</mimic>"))
                                           JOIN("f", "fixed", "f", "n::g", ""))
            MODEL("hung", AWRY("a") JOIN("j", "revolute", "world", "a", ""))
                MODEL("still", TAG("static", "1") LINK("a") AWRY("b") AWRY("c")
                                   JOIN("j", "revolute", "a", "b", ""))
                    JOIN("between", "revolute", "m::b", "hung::a", OFFSET)));
    struct world world = stirred(file.models, file.model_count);
    struct model_file again = save_and_load(&world, &(struct geodetic){47.25, -8.5, 400, 30});
    CHECK(again.step_size == world.step_size && again.gravity.x == 0.1 && again.origin[1] == -8.5);
    CHECK(again.models[2].held && !again.models[1].held && !*warnings);
}

TEST(a_urdf_robot_keeps_its_names_base_and_joints)
{
    struct model model = load(ROBOT(LINK("world") LINK("a &amp; b") LINK("__c__") LINK("d") JOINT(
        "a &amp; b", "planar", "world", "a &amp; b", "<origin xyz='1 0 0' rpy='1 0 0'/>")
                                        JOINT("j", "floating", "world", "__c__", "")
                                            JOINT("k", "continuous", "__c__", "d", "")));
    model.axes[9].armature = 0.25;
    model.joints[2].break_force = 7;
    for (enum base base = BASE_FIXED; base <= BASE_PRESCRIBED; base++) {
        model.base = base;
        struct world world = stirred(&model, 1);
        CHECK(save_and_load(&world, NULL).models->joints[2].break_force == 7);
    }
    CHECK_CONTAINS(warnings, "SDF has no planar joint");
}

TEST(shapes_pictures_and_the_ground_come_back)
{
    unit_write("t.obj", TETRAHEDRON);
    unit_write_bytes("h.png", SMALL_PNG, sizeof SMALL_PNG);
    struct model model = load(SDF_MODEL(TAG("static", "1") BODY(
        "a", "",
        COLLISION(TAG("heightmap", TAG("uri", "h.png") TAG("size", "4 2 8"))) COLLISION(
            TAG("mesh", TAG("uri", "t.obj") TAG("scale", "0.1 2 3"))) COLLISION("<capsule/>")
            COLLISION("<cylinder/>") COLLISION("<ellipsoid/>") COLLISION("<cone/>")
                VISUAL("<plane/>",
                       TAG("material", TAG("diffuse", "0.1 0.2 0.3 0.4") TAG(
                                           "pbr", TAG("metal", TAG("albedo_map", "h.png"))))))));
    model.links->collisions[2].restitution = 0.5;
    struct world world = stirred(&model, 1);
    world.has_ground = true;
    world.ground = (struct shape){.type = YOKE_PLANE, .pose = POSE_IDENTITY, .friction = 0.4};
    struct model_file again = save_and_load(&world, NULL);
    const struct link *link = again.models->links;
    CHECK(link->collisions->mesh->grid_columns == 3);
    CHECK_NEAR(pose_apply(link->collisions->pose, mesh_vertex(link->collisions->mesh, 5)).z, 4,
               8.0 / 65535);
    CHECK_NEAR(solid_of_shapes(link->collisions + 1, 1).volume, 0.1, 1e-7);
    REQUIRE(link->visuals->texture && link->visuals->mesh->texture_points);
    CHECK(link->visuals->color[3] == 0.4F && link->visuals->texture->size == sizeof SMALL_PNG);
    CHECK(again.models[1].links->collisions->friction == 0.4 && !*warnings);
}
