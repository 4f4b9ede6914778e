/* Turns the wheel with 4 Nm for 0.04 s, changes the world on the way, and prints what it sees.
 * With a folder as its argument, it leaves a snapshot and a saved world there. */
#include <err.h>
#include <stdio.h>
#include <yoke.h>

static int must(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
    return result;
}

static void describe(yoke_client *sim)
{
    const yoke_status_info *status = yoke_status(sim);
    const yoke_object_info *ball = yoke_object_at(sim, 1);
    printf("\"step_size\": %g, \"seed\": %d, \"%s\": %g,\n", yoke_world(sim)->step_size,
           (int)status->seed, ball->name, yoke_link_at(sim, ball->first_link)->mass);
}

static void change(yoke_client *sim)
{
    double push[6] = {4, 0, 0, 0, 0, 0}, mass = 3, pose[7] = {3, 4, 5, 1, 0, 0, 0};
    must(yoke_add_wrench(sim, "ball", YOKE_IN_CENTER, NULL, push, 1));
    must(yoke_set(sim, &(yoke_override){"egg/mass", &mass, 1}, 1));
    must(yoke_create(sim, "crate", "{shape: {box: [0.2, 0.2, 0.2]}, mass: 1, position: [0, 0, 9]}"));
    must(yoke_add_link(sim, "crate", "lid", "{position: [0, 0, 0.3], shape: {sphere: 0.05}, mass: 0.5}"));
    must(yoke_set_pose(sim, "crate", YOKE_IN_WORLD, pose, YOKE_WELDED));
    must(yoke_remove(sim, "pill"));
}

static void store(yoke_client *sim, const char *folder)
{
    char file[4096];
    snprintf(file, sizeof file, "%s/world.snapshot", folder);
    must(yoke_snapshot(sim, file));
    snprintf(file, sizeof file, "%s/world.sdf", folder);
    must(yoke_save(sim, file));
}

int main(int count, char **words)
{
    yoke_options options = yoke_default_options();
    yoke_client *sim;
    yoke_subscription *eye;
    yoke_signal speeds;
    yoke_frame frame;
    yoke_capture image;
    double *controls, twist[6];
    size_t control_count;

    options.name = "old";
    must(yoke_attach(NULL, &options, &sim));
    must(yoke_find(sim, "robot/joints/velocity", &speeds));
    must(yoke_claim(sim, "robot", &controls, &control_count));
    must(yoke_subscribe(sim, "robot/eye", YOKE_NEWEST, &eye));
    puts("{");
    describe(sim);
    controls[0] = 4;
    for (int step = 0; step < 20; step++) {
        if (step == 10)
            change(sim);
        must(yoke_step(sim, &frame));
    }
    must(yoke_capture_for(eye, &frame, 30, &image));
    must(yoke_get_twist(sim, &frame, "ball", YOKE_IN_WORLD, NULL, twist));
    printf("\"time\": %.17g, \"controls\": %zu, \"wheel\": %.17g, \"vx\": %.17g, \"vz\": %.17g,\n",
           frame.time, control_count,
           yoke_values(&frame, speeds)[must(yoke_index(sim, speeds, "axle"))], twist[0], twist[2]);
    printf("\"image\": %zu, \"ground\": %.9g, \"unknown\": %d}\n", image.width * image.height,
           image.depth[5 * image.width], yoke_find(sim, "nothing", &speeds) == YOKE_ERROR_NOT_FOUND);
    if (count > 1)
        store(sim, words[1]);
    yoke_detach(sim);
    return 0;
}
