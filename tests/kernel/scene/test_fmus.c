/* What the kernel makes of a scene's `fmus`. */
#include "tests/kernel/scene/scenes.h"

/* The FMU's entry is on line 7, and what follows on line 9. */
#define MOTOR                                                                                      \
    ARM "controls: {shoulder: effort, elbow: effort}\n"                                            \
        "channels: {bus: {labels: [voltage, load]}}\n"                                             \
        "fmus:\n  motor:\n    file: motor.fmu\n    "

static bool has_setting(const struct adapter *adapter, const char *key, const char *value)
{
    for (size_t i = 0; i < adapter->setting_count; i++)
        if (same(adapter->settings[i].key, key) && same(adapter->settings[i].value, value))
            return true;
    return false;
}

TEST(an_fmu_becomes_an_adapter_with_its_settings)
{
    const char *file = unit_write("motor.fmu", "");
    LOAD(MOTOR "period: 0.005\n    parameters: {r: 0.4, gains: [1, 2]}\n"
               "    inputs: {u: \"bus/control[voltage]\", loop: \"motor/control[i]\"}\n"
               "    outputs: {tau: \"arm/control[elbow]\", i: }\nadapters: {logger: }");
    REQUIRE(scene.adapter_count == 2);
    const struct adapter *adapter = &scene.adapters[1];
    CHECK(same(adapter->name, "fmi/motor") && adapter->place.line == 7);
    CHECK(has_setting(adapter, "fmu", "motor") && has_setting(adapter, "file", file));
    CHECK(has_setting(adapter, "period", "0.005") && has_setting(adapter, "parameter", "r=0.4"));
    CHECK(has_setting(adapter, "parameter", "gains=1 2"));
    CHECK(has_setting(adapter, "input", "u=bus/control[voltage]"));
    CHECK(has_setting(adapter, "peer", arena_format(&arena, "loop=i==%s", file)));
    CHECK(has_setting(adapter, "output", "tau=arm/control[elbow]"));
    CHECK(has_setting(adapter, "output", "i="));
}

TEST(an_fmu_claims_only_what_it_sets_and_is_always_awaited)
{
    unit_write("motor.fmu", "");
    LOAD(MOTOR "outputs: {tau: [\"arm/control[elbow]\", \"bus/control[load]\"], \"y[2]\": []}\n"
               "clock: {wait_for: []}");
    const struct control *arm = scene.objects[0].controls, *bus = scene.channels[0].controls;
    CHECK(same(arm[0].claim, "arm") && same(arm[1].claim, "motor/arm"));
    CHECK(same(bus[0].claim, "bus") && same(bus[1].claim, "motor/bus"));
    REQUIRE(scene.channel_count == 2 && scene.channels[1].control_count == 2);
    CHECK(same(scene.channels[1].name, "motor"));
    CHECK(same(scene.channels[1].controls[1].label, "y(2)"));
    REQUIRE(scene.wait_for.count == 3);
    CHECK(same(scene.wait_for.items[0], "motor/arm") && same(scene.wait_for.items[2], "motor"));
}

TEST(wrong_wires_are_refused_with_their_line)
{
    unit_write("motor.fmu", "");
    CHECK_REFUSED(MOTOR "outputs: {tau: \"arm/control[elbo]\"}", 9, "'arm/control[elbow]'?");
    CHECK_REFUSED(MOTOR "outputs: {tau: arm/pose}", 9, "is not a control");
    CHECK_REFUSED(MOTOR "outputs: {a: \"bus/control[load]\", b: \"bus/control[load]\"}", 9,
                  "already set by the FMU 'motor'");
    CHECK_REFUSED(MOTOR "outputs: {\"y[1]\": [], y(1): []}", 9, "both be labelled");
    CHECK_REFUSED(MOTOR "outputs: {a=b: []}", 9, "without '='");
    CHECK_REFUSED(MOTOR "inputs: {u: [a, b]}", 9, "a signal");
    CHECK_REFUSED(MOTOR "parameters: {r: }", 9, "a value");
    CHECK_REFUSED(MOTOR "period: 0.0015", 9, "whole number of steps");
    CHECK_REFUSED(MOTOR "period: 0.001", 7, "no 'outputs'");
    CHECK_REFUSED(MOTOR "output: {}", 9, "did you mean 'outputs'?");
    CHECK_REFUSED(ARM "\nfmus: {arm: {file: motor.fmu}}", 5, "name of an object");
}
