/* What the SDF reader understands, or knows to have no bearing on the physics. */
#include <string.h>

#include "kernel/formats/gazebo/surface.h"
#include "kernel/formats/sdf/sdf.h"

#define AXIS                                                                                       \
    "xyz dynamics limit mimic use_parent_model_frame initial_position=0 yoke:drive yoke:wiring"
#define GEOMETRY "box sphere cylinder capsule ellipsoid cone plane mesh heightmap polyline* empty"

/* <sensor>, <plugin>, <ros2_control>, <yoke:device> and <state> have checks of their own. */
static const struct schema_rule RULES[] = {
    {NULL, "sdf", "version", .children = "world model include"},
    {NULL, "gazebo", "version", .children = "world model"},
    {NULL, "world", NULL,
     "model* include* joint* frame* physics* gravity spherical_coordinates wind atmosphere "
     "magnetic_field",
     "yoke:seed plugin state gui audio"},
    {"world", "physics", "default", "max_step_size gravity",
     "type real_time_* max_contacts magnetic_field ode bullet dart simbody"},
    {"world", "wind",
     .children = "linear_velocity yoke:shear yoke:height yoke:turbulence yoke:gust "
                 "yoke:gust_start yoke:gust_duration yoke:gust_period"},
    {"world", "atmosphere", "type", .children = "temperature pressure temperature_gradient"},
    {"world", "spherical_coordinates",
     .children = "latitude_deg longitude_deg elevation surface_model=EARTH_WGS84 heading_deg "
                 "world_frame_orientation surface_axis_equatorial=0 surface_axis_polar=0"},
    {NULL, "pose", .attributes = "relative_to frame degrees rotation_format"},
    {NULL, "frame", "attached_to yoke:name", .children = "pose"},
    {NULL, "include", "merge", "uri name pose static placement_frame",
     "plugin namespace experimental:params"},
    {NULL, "model", "canonical_link placement_frame yoke:name",
     "link* joint* frame* model* include* pose static self_collide scale=1",
     "plugin ros2_control namespace allow_auto_disable enable_wind"},
    {"model", "link", "yoke:name",
     "pose inertial collision* visual* gravity kinematic self_collide velocity_decay "
     "velocity=0 acceleration=0 wrench=0",
     "sensor yoke:device frame enable_wind must_be_base_link battery audio_*"},
    {"link", "velocity_decay", .children = "linear=0 angular=0"},
    {"link", "inertial", "auto", "mass pose inertia density", "auto_inertia_params frame"},
    {"inertial", "inertia", .children = "ixx ixy ixz iyy iyz izz"},
    {"link", "collision", NULL, "pose geometry surface density laser_retro=0",
     "auto_inertia_params max_contacts frame"},
    {"link", "visual", NULL,
     "pose geometry material transparency laser_retro=0 visibility_flags=4294967295", "meta frame"},
    {"visual", "material", .children = "script ambient diffuse pbr yoke:texture_size"},
    {"material", "script", .children = "uri* name"},
    {"material", "pbr", .children = "metal specular"},
    {"pbr", "metal", .children = "albedo_map"},
    {"pbr", "specular", .children = "albedo_map"},
    {NULL, "geometry", .children = GEOMETRY},
    {"geometry", "box", .children = "size"},
    {"geometry", "sphere", .children = "radius"},
    {"geometry", "ellipsoid", .children = "radii"},
    {"geometry", "cylinder", .children = "radius length"},
    {"geometry", "capsule", .children = "radius length"},
    {"geometry", "cone", .children = "radius length"},
    {"geometry", "plane", .children = "normal size"},
    {"geometry", "polyline", .children = "point* height"},
    /* The worlds that 0.1.0 saved say yoke:concave, which is now the default. */
    {"geometry", "mesh", "optimization yoke:concave", "uri scale submesh", "convex_decomposition"},
    {"mesh", "submesh", .children = "name center"},
    {"geometry", "heightmap", NULL, "uri size pos texture", "use_terrain_paging sampling"},
    {"heightmap", "texture", .children = "size diffuse"},
    {"collision", "surface", .children = "friction bounce contact"},
    {"surface", "bounce", .children = "restitution_coefficient threshold"},
    {"surface", "contact", NULL,
     "ode bullet collide_without_contact collide_bitmask category_bitmask elastic_modulus=-1",
     "collide_without_contact_bitmask poissons_ratio"},
    SURFACE_RULES,
    {NULL, "joint", "type yoke:name yoke:base",
     "parent child pose axis axis2 physics gearbox_ratio gearbox_reference_body thread_pitch "
     "screw_thread_pitch yoke:axes yoke:pose_in_parent yoke:break_force yoke:break_torque",
     "sensor yoke:device frame"},
    {"joint", "axis", .children = AXIS},
    {"joint", "axis2", .children = AXIS},
    {"joint", "yoke:axes", "type ball", .children = "yoke:axis*"},
    {"yoke:axes", "yoke:axis", "slides", .children = AXIS},
    {NULL, "yoke:drive", .attributes = "mode lower upper max_velocity max_effort value kp kd"},
    {NULL, "yoke:wiring",
     .attributes = "motor servo output low high disarmed pulse_min pulse_max instance"},
    {NULL, "xyz", .attributes = "expressed_in"},
    {"joint", "yoke:pose_in_parent", .attributes = "rotation_format"},
    {NULL, "dynamics",
     .children = "damping friction spring_reference spring_stiffness yoke:armature"},
    {"ode", "limit", .children = "cfm=0 erp=0.2"},
    {NULL, "limit", .children = "lower upper effort velocity stiffness=1e8 dissipation=1"},
    {NULL, "mimic", "joint axis", .children = "multiplier offset reference"},
    {"joint", "physics", NULL, "ode simbody", "provide_feedback"},
    {"physics", "simbody", .children = "must_be_loop_joint"},
    {"physics", "ode", NULL, "limit suspension cfm=0 bounce=0 max_force=0 velocity=0",
     "provide_feedback cfm_damping implicit_spring_damper fudge_factor erp"},
    {"ode", "suspension", NULL, "cfm=0", "erp"},
};

/* Accelerations and wrenches follow from the rest. */
static const struct schema_rule STATE_RULES[] = {
    {NULL, "state", NULL, "model* yoke:joint*", "world_name *_time iterations light"},
    {NULL, "model", NULL, "pose link* joint* model* scale=1", "frame"},
    {NULL, "link", NULL, "pose velocity", "acceleration wrench collision frame"},
    {NULL, "joint", .children = "angle*"},
    {NULL, "yoke:joint", .children = "angle*"},
    {NULL, "angle", .attributes = "axis yoke:velocity"},
    {NULL, "pose", .attributes = "frame degrees rotation_format"},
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
    /* An <include> leaves the last two on the elements that it changes. */
    static const struct schema schema = {RULES, COUNT_OF(RULES), "xacro:* action element_id", true,
                                         GAZEBO_LIGHTING};
    static const struct schema states = {STATE_RULES, COUNT_OF(STATE_RULES), .reads_text = true};
    const struct xml *state = xml_child(root, "world/state");
    if (xml_is(root, "robot"))
        return;
    schema_check(sdf->loader, &schema, root);
    if (state)
        schema_check(sdf->loader, &states, state);
    if (xml_next(state))
        loader_warn_once(sdf->loader, xml_next(state)->place,
                         "<world> has another <state>; using the first");
    check_xacro(sdf, root);
}
