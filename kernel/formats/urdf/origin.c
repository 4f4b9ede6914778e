/* <origin>, which links, shapes and joints all have. */
#include "kernel/formats/urdf/urdf.h"

int urdf_read_origin(struct urdf *urdf, const struct xml *parent, struct pose *pose)
{
    const struct xml *origin = xml_child(parent, "origin");
    double xyz[3] = {0}, rpy[3] = {0}, xyzw[4] = {0};
    if (xml_numbers(origin, "xyz", xyz, 3, urdf->report) < 0 ||
        xml_numbers(origin, "rpy", rpy, 3, urdf->report) < 0 ||
        xml_numbers(origin, "quat_xyzw", xyzw, 4, urdf->report) < 0)
        return -1;
    *pose = (struct pose){vec3_load(xyz), quat_from_rpy(vec3_load(rpy))};
    if (!xml_attribute(origin, "quat_xyzw"))
        return 0;
    struct quat rotation = {xyzw[3], xyzw[0], xyzw[1], xyzw[2]};
    if (xml_attribute(origin, "rpy") || quat_norm(rotation) < 1e-9)
        return report_error(urdf->report, origin->place,
                            "<origin> has no single rotation; give either rpy, or a quat_xyzw "
                            "that is not zero");
    pose->rotation = quat_normalize(rotation);
    return 0;
}
