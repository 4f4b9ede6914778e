/* Drives the arm in Gazebo from another process. It answers on the thread that receives, and ends
 * with its standard input. */
#include "tools/bench/peers_gazebo.hh"

int main(int, char **words)
{
    struct workload workload;
    workload_open(&workload, "gazebo_controller [FLAGS]", words);
    gz::msgs::Double_V torque;
    gz::transport::Node node;
    auto publisher = node.Advertise<gz::msgs::Double_V>(TORQUE_TOPIC);
    std::function<void(const gz::msgs::Double_V &)> on_state = [&](const auto &state) {
        if (torque.data_size() == 0 || torque.data(0) < state.data(0))
            answer(&workload, state, torque);
        publisher.Publish(torque);
    };
    if (!node.Subscribe(STATE_TOPIC, on_state))
        return 1;
    getchar();
}
