/* The modules of the ROS mapping. A topic is defined in one of them, and reaches every back end.
 * A sensor whose readings are in the frame is a function and a row in state.c. */
#ifndef YOKE_LIB_ROS_TOPICS_H
#define YOKE_LIB_ROS_TOPICS_H

#include "adapters/lib/lens.h"
#include "adapters/lib/ros/node.h"

extern const struct ros_module ros_controls_module, ros_state_module, ros_tf_module,
    ros_vehicle_module, ros_captures_module, ros_joints_module, ros_commands_module,
    ros_drive_module, ros_description_module, ros_lockstep_module, ros_actions_module,
    ros_moves_module, ros_simulation_module;

#define ROS_MODULES                                                                                \
    &ros_controls_module, &ros_state_module, &ros_tf_module, &ros_vehicle_module,                  \
        &ros_captures_module, &ros_joints_module, &ros_drive_module, &ros_description_module,      \
        &ros_commands_module, &ros_actions_module, &ros_moves_module, &ros_simulation_module,      \
        &ros_lockstep_module /* the last, as it looks for topics */

enum sensor_output {
    CAMERA_INFO,
    CAMERA_INFO_ABOVE, /* the same, where image_transport looks for that of CAMERA_JPEG */
    CAMERA_JPEG,
    CAMERA_RAW_JPEG, /* the same, where it looks for the JPEG form of CAMERA_RAW */
    CAMERA_RAW,
    CAMERA_DEPTH,
    CAMERA_POINTS,
    CAMERA_SEGMENTS,
    CAMERA_SEGMENT_NAMES,
    LIDAR_POINTS,
    LIDAR_SCAN,
    OUTPUT_COUNT
};

/* A camera or a lidar, in the list node->feeds. */
struct sensor_feed {
    struct sensor_feed *next;
    char path[2 * NAME_BYTES]; /* "uav/camera" */
    const yoke_optics_info *optics;
    double delay;
    const char *frame_id, *optical_frame_id;
    struct ros_topic *topics[OUTPUT_COUNT]; /* NULL where there is none */
    yoke_subscription *subscription;        /* NULL while nobody wants a capture */
    bool refused;                           /* the last attempt to subscribe failed */
    int descriptor;
    yoke_capture capture; /* the last one taken */
    struct lens lens;     /* for a camera's points */
    /* For lockstep topics. */
    bool is_answered;  /* so it is rendered even without subscribers */
    bool is_due;       /* `capture` is new in this turn */
    uint64_t last_due; /* the number of the last that was */
    /* For a recording. */
    bool held;          /* `capture` is not published yet */
    bool unrendered;    /* its renderer has gone */
    yoke_frame started; /* the newest frame when the subscription began */
};

/* Subscribes to the sensor or leaves it, as its topics are wanted or not. */
void ros_update_subscription(struct ros_node *node, struct sensor_feed *feed);

/* Publishes feed->capture on each topic that is wanted. Returns false if it is lost. */
bool ros_publish_capture(struct ros_node *node, struct sensor_feed *feed);

/* depth_cloud.c. Of feed->capture, with its points in `room`. */
struct ros_point_cloud depth_cloud_of(struct sensor_feed *feed, struct ros_buffer *room);

/* scan.c. The lidar's most level ring, with its ranges in `room`. Its stamp is `lag` seconds after
 * the capture's. */
struct ros_laser_scan scan_of(const yoke_optics_info *optics, const yoke_capture *capture,
                              double step_size, struct ros_buffer *room, double *lag);

#endif
