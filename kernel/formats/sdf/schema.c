/* What the SDF reader understands, or knows to have no bearing on the physics. */
#include <string.h>

#include "kernel/formats/common/schema.h"
#include "kernel/formats/gazebo/surface.h"
#include "kernel/formats/sdf/sdf.h"

#define AXIS "xyz dynamics limit mimic use_parent_model_frame initial_position=0"
#define SOFTNESS "soft_cfm=0 soft_erp=0.2 kp=1e12 kd=1"
#define NOISE                                                                                      \
    "type stddev mean=0 bias_mean=0 bias_stddev=0 dynamic_bias_stddev=0 "                          \
    "dynamic_bias_correlation_time precision=0"

static const struct schema_rule RULES[] = {
    {NULL, "sdf", NULL, "world model include light*"},
    {NULL, "gazebo", NULL, "world model light*"},
    {NULL, "world", NULL,
     "model* include* joint* frame* plugin* physics* gravity spherical_coordinates state wind "
     "light* scene* gui* audio* atmosphere* magnetic_field* road*"},
    {"world", "wind", NULL, "linear_velocity=0"},
    {"world", "spherical_coordinates", NULL,
     "latitude_deg longitude_deg elevation surface_model=EARTH_WGS84 heading_deg=0 "
     "world_frame_orientation=ENU"},
    {"world", "state", NULL, "model* light* sim_time real_time wall_time iterations"},
    {"state", "model", NULL, "pose link* joint* model* frame* scale=1"},
    {NULL, "pose", "relative_to frame degrees rotation_format", ""},
    {NULL, "include", NULL, "uri name pose static placement_frame plugin* namespace"},
    {NULL, "model", NULL,
     "link* joint* frame* model* include* plugin* pose static self_collide allow_auto_disable "
     "enable_wind scale=1"},
    {"model", "link", NULL,
     "pose inertial collision* visual* sensor* gravity kinematic self_collide velocity_decay "
     "enable_wind must_be_base_link frame* light* projector* battery* audio_sink* audio_source* "
     "particle_emitter* velocity acceleration wrench"},
    {"link", "velocity_decay", NULL, "linear=0 angular=0"},
    {"link", "inertial", NULL, "mass pose inertia density auto_inertia_params frame*"},
    {"inertial", "inertia", NULL, "ixx ixy ixz iyy iyz izz"},
    {"link", "collision", NULL,
     "pose geometry surface density auto_inertia_params max_contacts laser_retro frame*"},
    {"collision", "geometry", NULL,
     "box sphere cylinder capsule ellipsoid cone plane mesh heightmap polyline empty"},
    {"geometry", "box", NULL, "size"},
    {"geometry", "sphere", NULL, "radius"},
    {"geometry", "ellipsoid", NULL, "radii"},
    {"geometry", "cylinder", NULL, "radius length"},
    {"geometry", "capsule", NULL, "radius length"},
    {"geometry", "cone", NULL, "radius length"},
    {"geometry", "plane", NULL, "normal size"},
    {"geometry", "mesh", NULL, "uri scale submesh convex_decomposition"},
    {"collision", "surface", NULL, "friction bounce contact"},
    {"surface", "bounce", NULL, "restitution_coefficient threshold"},
    FRICTION_RULES,
    {"surface", "contact", NULL,
     "ode bullet collide_without_contact collide_without_contact_bitmask collide_bitmask "
     "category_bitmask poissons_ratio elastic_modulus=-1"},
    {"contact", "ode", NULL, SOFTNESS " max_vel min_depth"},
    {"contact", "bullet", NULL, SOFTNESS " split_impulse split_impulse_penetration_threshold"},
    {NULL, "joint", NULL,
     "parent child pose axis axis2 physics sensor* frame* gearbox_ratio gearbox_reference_body "
     "thread_pitch screw_thread_pitch angle*"},
    {"joint", "axis", NULL, AXIS},
    {"joint", "axis2", NULL, AXIS},
    {NULL, "xyz", "expressed_in", ""},
    {NULL, "dynamics", NULL, "damping friction spring_reference spring_stiffness"},
    {"ode", "limit", NULL, "cfm=0 erp=0.2"},
    {NULL, "limit", NULL, "lower upper effort velocity stiffness=1e8 dissipation=1"},
    {NULL, "mimic", NULL, "multiplier offset reference"},
    {"joint", "physics", NULL, "ode simbody provide_feedback"},
    {"physics", "ode", NULL,
     "limit suspension provide_feedback cfm_damping implicit_spring_damper fudge_factor cfm=0 erp "
     "bounce=0 max_force=0 velocity=0"},
    {"ode", "suspension", NULL, "cfm=0 erp"},
    {NULL, "sensor", NULL, NULL},
    {"sensor", "imu", NULL, NULL},
    {"imu", "linear_acceleration", NULL, NULL},
    {"imu", "angular_velocity", NULL, NULL},
    {NULL, "x", NULL, NULL},
    {NULL, "y", NULL, NULL},
    {NULL, "z", NULL, NULL},
    {"x", "noise", NULL, NOISE},
    {"y", "noise", NULL, NOISE},
    {"z", "noise", NULL, NOISE},
};

static void check_xacro(struct sdf *sdf, const struct xml *element)
{
    for (const struct xml *child = element->first_child; child; child = child->next) {
        if (!strncmp(child->name, "xacro:", strlen("xacro:")))
            loader_warn_once(sdf->loader, child->place,
                             "<%.100s> has not been expanded, and is left out; run xacro first",
                             child->name);
        else
            check_xacro(sdf, child);
    }
}

void sdf_check_schema(struct sdf *sdf, const struct xml *root)
{
    static const struct schema schema = {RULES, COUNT_OF(RULES), ":", true};
    if (xml_is(root, "robot"))
        return;
    schema_check(sdf->loader, &schema, root);
    check_xacro(sdf, root);
}
