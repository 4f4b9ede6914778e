// The hardware plugin. It passes values between ros2_control's handles and hardware.h.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>

#include <hardware_interface/system_interface.hpp>
#include <pluginlib/class_list_macros.hpp>

#include "hardware.h"

namespace yoke_ros2_control
{

using hardware_interface::CallbackReturn;
using hardware_interface::return_type;
using Names = std::vector<std::string>;

class System : public hardware_interface::SystemInterface
{
  public:
    ~System() override
    {
        if (is_open)
            yoke_hardware_close();
    }

    CallbackReturn
    on_init(const hardware_interface::HardwareComponentInterfaceParams &params) override
    {
        if (SystemInterface::on_init(params) != CallbackReturn::SUCCESS)
            return CallbackReturn::ERROR;
        if (info_.is_async)
            return fail("the hardware must run in the manager's own thread; take out is_async");
        if (!(is_open = yoke_hardware_open(1.0 / info_.rw_rate) >= 0))
            return fail(yoke_hardware_error());
        // The manager would wait for /clock to move, and time for the manager.
        if (yoke_hardware_is_lockstep() && !yoke_hardware_is_paced() &&
            get_clock()->get_clock_type() == RCL_ROS_TIME)
            return fail("for lockstep on simulated time, run yoke_ros2_control's ros2_control_node "
                        "in place of controller_manager's");
        bool good = true;
        for (const auto &joint : info_.joints)
            good = good &&
                   bind(joint, joint.state_interfaces, yoke_hardware_add_joint_state, states) &&
                   bind(joint, joint.command_interfaces, yoke_hardware_add_command, commands);
        for (const auto &sensor : info_.sensors)
            good = good &&
                   bind(sensor, sensor.state_interfaces, yoke_hardware_add_sensor_state, states);
        for (const auto &gpio : info_.gpios)
            RCLCPP_WARN(get_logger(), "the GPIO %s is not simulated", gpio.name.c_str());
        return good ? CallbackReturn::SUCCESS : fail(yoke_hardware_error());
    }

    // The handles exist only from now on.
    CallbackReturn on_configure(const rclcpp_lifecycle::State &) override
    {
        for (auto &state : states)
            state.handle = get_state_interface_handle(state.name);
        for (auto &command : commands)
            command.handle = get_command_interface_handle(command.name);
        return CallbackReturn::SUCCESS;
    }

    // A controller must not take over with the value that an earlier one left behind.
    return_type perform_command_mode_switch(const Names &start, const Names &stop) override
    {
        for (auto &command : commands) {
            if (std::count(stop.begin(), stop.end(), command.name))
                command.is_claimed = false;
            if (std::count(start.begin(), start.end(), command.name))
                command.is_claimed = set_command<double>(command.handle, NAN, true);
        }
        return return_type::OK;
    }

    // An inactive component is read but not written, so its joints are let go here.
    return_type read(const rclcpp::Time &, const rclcpp::Duration &) override
    {
        if (get_lifecycle_id() != lifecycle_msgs::msg::State::PRIMARY_STATE_ACTIVE)
            for (const auto &command : commands)
                yoke_hardware_command(command.index, NAN);
        if (yoke_hardware_before_read() < 0)
            return fail_cycle();
        for (const auto &state : states)
            set_state(state.handle, yoke_hardware_state(state.index), true);
        return return_type::OK;
    }

    return_type write(const rclcpp::Time &, const rclcpp::Duration &) override
    {
        for (const auto &command : commands) {
            double value = NAN;
            if (command.is_claimed)
                get_command(command.handle, value, true);
            yoke_hardware_command(command.index, value);
        }
        return yoke_hardware_after_write() < 0 ? fail_cycle() : return_type::OK;
    }

  private:
    template <class Handle> struct Binding {
        std::string name;
        int index;
        std::shared_ptr<Handle> handle;
        std::atomic<bool> is_claimed; // the manager may switch from another thread
    };

    bool is_open = false;
    std::deque<Binding<hardware_interface::StateInterface>> states;
    std::deque<Binding<hardware_interface::CommandInterface>> commands;

    static std::string parameter(const std::unordered_map<std::string, std::string> &all,
                                 const std::string &name, const std::string &otherwise)
    {
        return all.count(name) ? all.at(name) : otherwise;
    }

    template <class Bindings>
    bool bind(const hardware_interface::ComponentInfo &component,
              const std::vector<hardware_interface::InterfaceInfo> &interfaces,
              int (*add)(yoke_interface), Bindings &bindings)
    {
        std::string space = get_node() ? get_node()->get_namespace() : "/";
        std::string object = parameter(info_.hardware_parameters, "object", space.substr(1));
        std::string frame = parameter(component.parameters, "frame_id", "");
        for (const auto &interface : interfaces) {
            int index = add(
                {object.c_str(), component.name.c_str(), interface.name.c_str(), frame.c_str()});
            if (index == YOKE_ERROR_UNSUPPORTED) {
                RCLCPP_WARN(get_logger(), "%s", yoke_hardware_error());
            } else if (index < 0) {
                return false;
            } else {
                auto &binding = bindings.emplace_back();
                binding.name = component.name + "/" + interface.name;
                binding.index = index;
            }
        }
        return true;
    }

    CallbackReturn fail(const char *reason)
    {
        RCLCPP_ERROR(get_logger(), "%s", reason);
        return CallbackReturn::ERROR;
    }

    return_type fail_cycle()
    {
        fail(yoke_hardware_error());
        return return_type::ERROR;
    }
};

} // namespace yoke_ros2_control

PLUGINLIB_EXPORT_CLASS(yoke_ros2_control::System, hardware_interface::SystemInterface)
