/* A system that holds each of Gazebo's steps until the controller has answered, which is quicker
 * than to pause the world and ask its control service for a step. With <steps> it is the controller
 * itself, and Gazebo runs free. */
#include <condition_variable>
#include <gz/plugin/Register.hh>
#include <gz/sim/Model.hh>
#include <gz/sim/System.hh>
#include <gz/sim/components/JointForceCmd.hh>
#include <gz/sim/components/JointPosition.hh>
#include <gz/sim/components/JointVelocity.hh>

#include "tools/bench/peers_gazebo.hh"

using namespace gz::sim;

class Lockstep : public System, public ISystemConfigure, public ISystemPreUpdate
{
    std::vector<double> *positions[JOINTS], *velocities[JOINTS], *forces[JOINTS];
    gz::msgs::Double_V state, torque;
    bool runs_free = false;
    struct workload workload;
    std::mutex mutex; /* guards the torque */
    std::condition_variable answered;
    gz::transport::Node node;
    gz::transport::Node::Publisher publisher;

    void on_torque(const gz::msgs::Double_V &message)
    {
        {
            std::lock_guard lock(mutex);
            if (message.data(0) > torque.data(0))
                torque = message;
        }
        answered.notify_one();
    }

    /* What is sent before the two sides have discovered each other is lost, hence the repeats. */
    void ask()
    {
        for (;;) {
            publisher.Publish(state);
            std::unique_lock lock(mutex);
            if (answered.wait_for(lock, std::chrono::milliseconds(100),
                                  [&] { return torque.data(0) == state.data(0); }))
                return;
        }
    }

  public:
    void Configure(const Entity &arm, const std::shared_ptr<const sdf::Element> &settings,
                   EntityComponentManager &world, EventManager &) override
    {
        for (int i = 0; i < JOINTS; i++) {
            Entity joint = Model(arm).JointByName(world, "joint" + std::to_string(i + 1));
            positions[i] = &world.CreateComponent(joint, components::JointPosition({0}))->Data();
            velocities[i] = &world.CreateComponent(joint, components::JointVelocity({0}))->Data();
            forces[i] = &world.CreateComponent(joint, components::JointForceCmd({0}))->Data();
        }
        state.mutable_data()->Resize(1 + 2 * JOINTS, 0);
        torque.add_data(-1);
        runs_free = settings->HasElement("steps");
        if (runs_free) {
            std::string name = "system", warm_up = "--warm-up=", steps = "--steps=";
            warm_up += settings->Get<std::string>("warm_up");
            steps += settings->Get<std::string>("steps");
            char *words[] = {name.data(), warm_up.data(), steps.data(), nullptr};
            workload_open(&workload, name.c_str(), words);
        } else {
            publisher = node.Advertise<gz::msgs::Double_V>(STATE_TOPIC);
            node.Subscribe(TORQUE_TOPIC, &Lockstep::on_torque, this);
        }
    }

    void PreUpdate(const UpdateInfo &info, EntityComponentManager &) override
    {
        if (info.paused)
            return;
        state.set_data(0, static_cast<double>(info.iterations - 1));
        for (int i = 0; i < JOINTS; i++) {
            state.set_data(1 + i, positions[i]->at(0));
            state.set_data(1 + JOINTS + i, velocities[i]->at(0));
        }
        if (runs_free)
            answer(&workload, state, torque);
        else
            ask();
        for (int i = 0; i < JOINTS; i++)
            forces[i]->assign(1, torque.data(1 + i));
    }
};

GZ_ADD_PLUGIN(Lockstep, System, ISystemConfigure, ISystemPreUpdate)
