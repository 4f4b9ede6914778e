// The stock controller manager in a loop that the simulation paces: a step, then read, update and
// write. Its clock is set straight from each frame, so the period is exact and no message is waited
// for. It runs every <ros2_control> block of the description on Yoke's plugin.
#include <cmath>
#include <future>
#include <mutex>
#include <thread>

#include <controller_manager/controller_manager.hpp>
#include <lifecycle_msgs/msg/state.hpp>
#include <rclcpp/parameter_map.hpp>
#include <std_msgs/msg/string.hpp>
#include <tinyxml2.h>

#include "hardware.h"

namespace
{

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

// ROS's shutdown takes the controllers apart on the thread that asked for it, so it first ends the
// cycles and waits for that.
std::atomic<bool> is_ending;
std::mutex cycling;

void end_cycles()
{
    is_ending = true;
    std::lock_guard<std::mutex> lock(cycling);
}

// Empty if the program is ended first.
std::string await_description(const rclcpp::Node::SharedPtr &node)
{
    std::string description;
    auto subscription = node->create_subscription<std_msgs::msg::String>(
        "robot_description", rclcpp::QoS(1).transient_local(),
        [&](const std_msgs::msg::String &message) { description = message.data; });
    rclcpp::executors::SingleThreadedExecutor executor;
    executor.add_node(node);
    RCLCPP_INFO(node->get_logger(), "waiting for %s", subscription->get_topic_name());
    while (description.empty() && rclcpp::ok())
        executor.spin_once(100ms);
    return description;
}

// Every block becomes a system that runs in each cycle. A robot without one gets the simulation's.
std::string with_yoke_plugin(const std::string &description, const char *object)
{
    tinyxml2::XMLDocument document, own;
    if (document.Parse(description.c_str()) != tinyxml2::XML_SUCCESS || !document.RootElement())
        throw std::runtime_error("robot_description is not XML");
    auto *robot = document.RootElement();
    if (!robot->FirstChildElement("ros2_control")) {
        std::unique_ptr<char, void (*)(void *)> text(yoke_hardware_describe(object), free);
        if (!text || own.Parse(text.get()) != tinyxml2::XML_SUCCESS)
            throw std::runtime_error(yoke_hardware_error());
        robot->InsertEndChild(own.RootElement()->DeepClone(&document));
    }
    for (auto *block = robot->FirstChildElement("ros2_control"); block;
         block = block->NextSiblingElement("ros2_control")) {
        block->SetAttribute("type", "system");
        block->DeleteAttribute("is_async");
        block->DeleteAttribute("rw_rate");
        if (auto *hardware = block->FirstChildElement("hardware")) {
            auto *plugin = hardware->FirstChildElement("plugin");
            (plugin ? plugin : hardware->InsertNewChildElement("plugin"))
                ->SetText("yoke_ros2_control/System");
        }
    }
    tinyxml2::XMLPrinter printer;
    document.Print(&printer);
    return printer.CStr();
}

// The manager changes its controllers only between cycles, and blocks whoever asked until then. So
// such requests are made on another thread. While time is held for one, the cycles take no steps.
class Manager : public controller_manager::ControllerManager
{
  public:
    using ControllerManager::ControllerManager;

    // Returns the exit status.
    int run(rclcpp::Executor &executor)
    {
        std::lock_guard<std::mutex> lock(cycling);
        if (is_ending)
            return 0;
        set_clock();
        auto spinning = in_background([&] { executor.spin(); });
        start(get_parameter_or("activate", Names{}));
        follow();
        hold_until([&] { // a service that is being served may need cycles to finish
            executor.cancel();
            return is_done(spinning) && is_done(request);
        });
        return failed;
    }

  private:
    std::atomic<bool> failed = false;
    std::future<void> request;

    void follow()
    {
        int result = YOKE_OK;
        while (!is_ending && !failed && result != YOKE_ERROR_STOPPED) {
            int before = std::exchange(result, yoke_hardware_step());
            if (result == YOKE_OK) {
                set_clock();
                cycle();
            } else if (result == YOKE_RESET) {
                restart();
            } else if (result == YOKE_ERROR_FAULTED) {
                RCLCPP_ERROR_EXPRESSION(get_logger(), before != result, "%s",
                                        yoke_hardware_error());
                std::this_thread::sleep_for(100ms); // a reset clears it
            } else if (result != YOKE_ERROR_TIMEOUT && result != YOKE_ERROR_STOPPED) {
                fail(yoke_hardware_error());
            }
        }
    }

    std::future<void> in_background(const std::function<void()> &work)
    {
        return std::async(std::launch::async, [this, work] {
            try {
                work();
            } catch (const std::exception &error) {
                fail(error.what());
            }
        });
    }

    static bool is_done(const std::future<void> &future)
    {
        return !future.valid() || future.wait_for(0s) == std::future_status::ready;
    }

    void fail(const std::string &reason)
    {
        RCLCPP_FATAL(get_logger(), "%s", reason.c_str());
        failed = true;
    }

    // To ROS, a clock at 0 has not started. No controller's first cycle is at that time.
    void set_clock()
    {
        std::lock_guard<std::mutex> lock(get_clock()->get_clock_mutex());
        int64_t time_ns = std::max<int64_t>(std::llround(yoke_hardware_time() * 1e9), 1);
        if (rcl_set_ros_time_override(get_clock()->get_clock_handle(), time_ns) != RCL_RET_OK)
            fail("cannot set the clock");
    }

    // If a controller's exception is not the manager's to handle, it is meant to end the program.
    void cycle() noexcept
    {
        rclcpp::Time time = now();
        auto period = rclcpp::Duration::from_nanoseconds(std::llround(1e9 / get_update_rate()));
        read(time, period);
        update(time, period);
        write(time, period);
    }

    void hold_until(const std::function<bool()> &condition)
    {
        for (; !condition(); std::this_thread::sleep_for(1ms))
            cycle();
    }

    void ask(const std::function<void()> &work)
    {
        hold_until([&] { return is_done(request); });
        request = in_background(work);
    }

    void ask_and_hold(const std::function<void()> &work)
    {
        ask(work);
        hold_until([&] { return is_done(request); });
        request.wait();
    }

    void switch_to(const Names &start, const Names &stop)
    {
        const int strict = controller_manager_msgs::srv::SwitchController::Request::STRICT;
        if (switch_controller(start, stop, strict, true, rclcpp::Duration(10s)) !=
            controller_interface::return_type::OK)
            fail("cannot switch the controllers");
    }

    bool is_commanded() const
    {
        Names keys = resource_manager_->command_interface_keys();
        return keys.empty() || std::any_of(keys.begin(), keys.end(), [&](const auto &key) {
                   return resource_manager_->command_interface_is_claimed(key);
               });
    }

    using Controllers = std::vector<controller_interface::ControllerInterfaceBaseSharedPtr>;

    static bool is_active(const Controllers::value_type &controller)
    {
        return controller->get_lifecycle_id() == lifecycle_msgs::msg::State::PRIMARY_STATE_ACTIVE;
    }

    static Names names_of(const Controllers &controllers)
    {
        Names names;
        for (const auto &controller : controllers)
            names.push_back(controller->get_node()->get_name());
        return names;
    }

    // The switch is made at the end of a cycle, and the hold ends with that cycle. So the first
    // update of these controllers is one period later, in every run.
    void activate(const Controllers &controllers)
    {
        if (controllers.empty() || failed)
            return;
        ask([this, names = names_of(controllers)] { switch_to(names, {}); });
        hold_until([&] { return is_done(request) || is_active(controllers.back()); });
    }

    void start(const Names &names)
    {
        Controllers controllers;
        ask_and_hold([&] {
            for (const auto &name : names) {
                controllers.push_back(load(name));
                if (!controllers.back() ||
                    configure_controller(name) != controller_interface::return_type::OK)
                    return fail("cannot load and configure " + name);
            }
        });
        activate(controllers);
        if (names.empty() && yoke_hardware_is_lockstep()) {
            RCLCPP_INFO(get_logger(), "time starts when a controller takes a command interface");
            hold_until([&] { return is_ending || failed || is_commanded(); });
        }
    }

    // As a spawner would with the manager's own files, which later releases no longer pass on. The
    // type may be among the controller's parameters, or among the manager's.
    Controllers::value_type load(const std::string &name)
    {
        std::string space = get_namespace(), node = (space == "/" ? "" : space) + "/" + name;
        Names files;
        const Names &arguments = get_node_options().arguments();
        for (size_t i = 1; i < arguments.size(); i++)
            if (arguments[i - 1] == "--params-file")
                files.push_back(arguments[i]);
        if (!has_parameter(name + ".params_file"))
            declare_parameter(name + ".params_file", files);
        for (const auto &file : files)
            for (const auto &section : rclcpp::parameter_map_from_yaml_file(file, node.c_str()))
                for (const auto &parameter : section.second)
                    if (parameter.get_name() == "type")
                        set_parameter({name + ".type", parameter.as_string()});
        return load_controller(name);
    }

    // After a reset, the active controllers start again from the new states. They are stopped
    // before the clock goes back, as none expects a negative period.
    void restart()
    {
        Controllers controllers;
        ask_and_hold([&] {
            for (const auto &loaded : get_loaded_controllers())
                if (is_active(loaded.c))
                    controllers.push_back(loaded.c);
            if (!controllers.empty())
                switch_to({}, names_of(controllers));
        });
        set_clock();
        activate(controllers);
    }
};

int run_manager(Names arguments)
{
    // This comes before the manager's own callback, as it is added first.
    rclcpp::contexts::get_global_default_context()->add_pre_shutdown_callback(end_cycles);

    auto waiter = rclcpp::Node::make_shared("controller_manager");
    std::string description = await_description(waiter);
    if (description.empty())
        return 0;
    description = with_yoke_plugin(description, waiter->get_namespace() + 1);
    waiter.reset();

    // The manager would warn of a second description if it heard the topic too.
    arguments.insert(arguments.begin(), {"--ros-args", "-r", "robot_description:=_yoke_unused"});
    yoke_hardware_set_paced();
    auto options = controller_manager::get_cm_node_options();
    options.arguments(arguments).append_parameter_override("use_sim_time", true);
    auto executor = std::make_shared<rclcpp::executors::MultiThreadedExecutor>();
    auto manager =
        std::make_shared<Manager>(executor, description, true, "controller_manager", "", options);
    if (!manager->is_resource_manager_initialized())
        return 1;
    executor->add_node(manager);
    int status = manager->run(*executor);
    rclcpp::shutdown(); // while the manager is there to shut its controllers down
    return status;
}

} // namespace

int main(int count, char **words)
{
    // The manager's clock must not hear /clock, which lags behind it. Global arguments do not reach
    // the controllers' nodes, so theirs still do.
    std::vector<const char *> global(words, words + count);
    global.insert(global.end(), {"--ros-args", "-r", "/clock:=/_yoke_unused_clock"});
    rclcpp::init(static_cast<int>(global.size()), global.data());
    Names arguments(words + 1, words + count);
    arguments.erase(arguments.begin(), std::find(arguments.begin(), arguments.end(), "--ros-args"));
    int status = 1;
    try {
        status = run_manager(arguments);
    } catch (const std::exception &error) {
        RCLCPP_FATAL(rclcpp::get_logger("controller_manager"), "%s", error.what());
    }
    rclcpp::shutdown();
    return status;
}
