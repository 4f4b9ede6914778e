/* The numbers of Gazebo's MulticopterMotorModel plugin, for reading and for writing it. */
#ifndef YOKE_FORMATS_SDF_ROTOR_TAGS_H
#define YOKE_FORMATS_SDF_ROTOR_TAGS_H

static const struct rotor_tag {
    const char *tag, *key;
    double usual; /* Gazebo's default */
} ROTOR_TAGS[] = {
    {"motorConstant", "thrust", 8.54858e-6},      {"momentConstant", "torque_ratio", 0.016},
    {"rotorDragCoefficient", "drag", 1e-4},       {"timeConstantUp", "rise_time", 1.0 / 80},
    {"timeConstantDown", "fall_time", 1.0 / 40},  {"maxRotVelocity", "max_speed", 838},
    {"rotorVelocitySlowdownSim", "slowdown", 10},
};

#endif
