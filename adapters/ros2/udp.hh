// Fast DDS's UDP transport, with two changes for peers on this machine.
//
// Large datagrams wait for room in the receiver's socket (pacing.h).
//
// When the sockets are confined to 127.0.0.1, peers that know nothing of that still work. With
// ROS's default settings a peer listens on every address of the machine but announces only the
// outer ones, which Fast DDS would refuse to use. Any peer that gets through is local, so each
// address that it announces is replaced by 127.0.0.1.
#ifndef YOKE_ROS2_UDP_HH
#define YOKE_ROS2_UDP_HH

#include "adapters/ros2/fast_dds.hh"
#include "adapters/ros2/pacing.h"

#define LOOPBACK_ADDRESS "127.0.0.1"

struct UdpDescriptor : ChainingTransportDescriptor {
    bool confined;

    explicit UdpDescriptor(const std::shared_ptr<UDPv4TransportDescriptor> &udp)
        : ChainingTransportDescriptor(udp), confined(!udp->interfaceWhiteList.empty())
    {
    }

    TransportInterface *create_transport() const override;
};

class UdpTransport : public ChainingTransport
{
    UdpDescriptor descriptor;
    pacing paced{}; // Fast DDS sends under a mutex of the participant
    LocatorList one;

  public:
    explicit UdpTransport(const UdpDescriptor &from) : ChainingTransport(from), descriptor(from)
    {
        pacing_open(&paced);
        one.push_back(Locator_t());
    }

    ~UdpTransport() override
    {
        pacing_close(&paced);
    }

    TransportDescriptorInterface *get_configuration() override
    {
        return &descriptor;
    }

    bool transform_remote_locator(const Locator_t &remote, Locator_t &result) const override
    {
        if (!descriptor.confined)
            return ChainingTransport::transform_remote_locator(remote, result);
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
              LocatorsIterator *next, LocatorsIterator *end,
              const std::chrono::steady_clock::time_point &deadline) override
    {
        constexpr uint32_t LARGE = 8192;
        if (size < LARGE)
            return sender->send(data, size, next, end, deadline);
        bool good = true;
        for (; *next != *end; ++*next) {
            const Locator_t &to = *one.begin() = **next;
            if (IPLocator::isLocal(to))
                pacing_await_room(&paced, IPLocator::getPhysicalPort(to), size);
            Locators first(one.begin()), last(one.end());
            good &= sender->send(data, size, &first, &last, deadline);
        }
        return good;
    }

    void receive(TransportReceiverInterface *receiver, const octet *data, uint32_t size,
                 const Locator_t &local, const Locator_t &remote) override
    {
        receiver->OnDataReceived(data, size, local, remote);
    }
};

inline TransportInterface *UdpDescriptor::create_transport() const
{
    return new UdpTransport(*this);
}

#endif
