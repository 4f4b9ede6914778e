// UDP that cannot leave this machine or be reached from outside it, yet works with peers that know
// nothing of that.
//
// Its sockets are bound to 127.0.0.1. A peer with ROS's default settings listens on every address
// of the machine, but announces only the outer ones, which Fast DDS would refuse to use here. Any
// peer that gets through is local, so each address that it announces is replaced by 127.0.0.1.
#ifndef YOKE_ROS2_LOOPBACK_HH
#define YOKE_ROS2_LOOPBACK_HH

#include "adapters/ros2/fast_dds.hh"

#define LOOPBACK_ADDRESS "127.0.0.1"

struct LoopbackDescriptor : ChainingTransportDescriptor {
    using ChainingTransportDescriptor::ChainingTransportDescriptor;
    TransportInterface *create_transport() const override;
};

struct LoopbackTransport : ChainingTransport {
    LoopbackDescriptor descriptor;

    explicit LoopbackTransport(const LoopbackDescriptor &from)
        : ChainingTransport(from), descriptor(from)
    {
    }

    TransportDescriptorInterface *get_configuration() override
    {
        return &descriptor;
    }

    bool transform_remote_locator(const Locator_t &remote, Locator_t &result) const override
    {
        result = remote;
        return IsLocatorSupported(remote) && !IPLocator::isMulticast(remote) &&
               IPLocator::setIPv4(result, 127, 0, 0, 1);
    }

    // Later versions call this one instead.
    virtual bool transform_remote_locator(const Locator_t &remote, Locator_t &result, bool,
                                          bool) const
    {
        return transform_remote_locator(remote, result);
    }

    bool send(SenderResource *sender,
              EITHER(const octet *, const std::vector<NetworkBuffer> &) data, uint32_t size,
              LocatorsIterator *begin, LocatorsIterator *end,
              const std::chrono::steady_clock::time_point &deadline) override
    {
        return sender->send(data, size, begin, end, deadline);
    }

    void receive(TransportReceiverInterface *receiver, const octet *data, uint32_t size,
                 const Locator_t &local, const Locator_t &remote) override
    {
        receiver->OnDataReceived(data, size, local, remote);
    }
};

inline TransportInterface *LoopbackDescriptor::create_transport() const
{
    return new LoopbackTransport(*this);
}

#endif
