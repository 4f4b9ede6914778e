#include "adapters/lib/ros/settings.h"

#include <ctype.h>
#include <string.h>

bool name_is_valid(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] == '/')
        length++;
    return !name[length] && length > (*name == '/') && length <= 250;
}

int ros_wrong_setting(struct report *report, const char *flag, const char *complaint)
{
    return report_error(report, options_place(flag, NULL), "%s %s", flag, complaint);
}

int ros_check_settings(const struct ros_settings *settings, struct report *report)
{
    if (settings->names && strcmp(settings->names, "ros") != 0 &&
        strcmp(settings->names, "objects") != 0)
        return ros_wrong_setting(report, "names", "is not a style; expected ros or objects");
    if (settings->odom_parent && !*settings->odom_parent)
        return ros_wrong_setting(report, "odom-parent", "is empty; expected a frame such as map");
    if (settings->rate == 0)
        return ros_wrong_setting(report, "rate", "is 0; expected messages a second, above 0");
    if (settings->quality < 1 || settings->quality > 100)
        return ros_wrong_setting(report, "quality", "is out of range; expected 1 to 100");
    if (settings->answers.count && settings->answers.count != settings->lockstep.count)
        return ros_wrong_setting(report, "answers", "needs one topic for each topic in lockstep");
    if (settings->period != 0 && !settings->lockstep.count)
        return ros_wrong_setting(report, "period", "is only for lockstep; set that, or use rate");
    if (settings->lockstep.count && strcmp(settings->time, "sim") != 0)
        return ros_wrong_setting(report, "time", "must be sim with lockstep topics");
    for (size_t i = 0; i < settings->rename.count; i++) {
        const char *rename = settings->rename.items[i], *equals = strchr(rename, '=');
        if (!equals || !name_is_valid(equals + 1))
            return report_error(report, options_place("rename", rename),
                                "rename is '%s'; write OLD=NEW, and for NEW " NAME_RULE, rename);
    }
    return 0;
}
