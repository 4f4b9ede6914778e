// Fast DDS's UDP transport, with three changes.
//
// The socket for user data can be read by the program's own loop. A hand-over from Fast DDS's
// thread would add half as much again to a round trip.
//
// Large datagrams wait for room in the receiver's socket (pacing.h).
//
// When the sockets are confined to 127.0.0.1, peers that know nothing of that still work. With
// ROS's default settings a peer listens on every address of the machine but announces only the
// outer ones, which Fast DDS would refuse to use. Any peer that gets through is local, so each
// address that it announces is replaced by 127.0.0.1.
#ifndef YOKE_ROS2_UDP_HH
#define YOKE_ROS2_UDP_HH

#include <netinet/in.h>
#include <unistd.h>

#include "adapters/ros2/fast_dds.hh"
#include "adapters/ros2/pacing.h"

#define LOOPBACK_ADDRESS "127.0.0.1"

constexpr int RECEIVE_BUFFER_BYTES = 4 << 20; // or as much as the system allows

// A socket that Fast DDS has asked for, but does not read.
struct PolledSocket {
    int descriptor = -1;
    Locator_t locator;
    TransportReceiverInterface *receiver = nullptr;
    octet datagram[1 << 16];

    bool open(const Locator_t &at, bool confined, TransportReceiverInterface *to)
    {
        sockaddr_in address{AF_INET,
                            htons(IPLocator::getPhysicalPort(at)),
                            {htonl(confined ? INADDR_LOOPBACK : INADDR_ANY)},
                            {}};
        descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &RECEIVE_BUFFER_BYTES, sizeof(int));
        locator = at;
        receiver = to;
        if (bind(descriptor, reinterpret_cast<sockaddr *>(&address), sizeof address) < 0)
            close();
        return descriptor >= 0;
    }

    void close()
    {
        ::close(descriptor);
        descriptor = -1;
    }

    bool is_at(const Locator_t &at) const
    {
        return descriptor >= 0 && at.port == locator.port;
    }

    // Returns whether there was a datagram.
    bool receive()
    {
        sockaddr_in address{};
        socklen_t length = sizeof address;
        ssize_t size = recvfrom(descriptor, datagram, sizeof datagram, 0,
                                reinterpret_cast<sockaddr *>(&address), &length);
        Locator_t sender(ntohs(address.sin_port));
        IPLocator::setIPv4(sender, reinterpret_cast<const octet *>(&address.sin_addr));
        if (size > 0)
            receiver->OnDataReceived(datagram, static_cast<uint32_t>(size), locator, sender);
        return size >= 0;
    }
};

struct UdpDescriptor : ChainingTransportDescriptor {
    bool confined;
    PolledSocket *polled; // or null

    UdpDescriptor(const std::shared_ptr<UDPv4TransportDescriptor> &udp, PolledSocket *socket)
        : ChainingTransportDescriptor(udp), confined(!udp->interfaceWhiteList.empty()),
          polled(socket)
    {
    }

    TransportInterface *create_transport() const override;
};

class UdpTransport : public ChainingTransport
{
    UdpDescriptor descriptor;
    pacing paced{}; // Fast DDS sends under a mutex of the participant
    LocatorList one;

    bool is_polled(const Locator_t &at) const
    {
        return descriptor.polled && descriptor.polled->is_at(at);
    }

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

    // RTPS gives user data the odd ports, and discovery the even ones.
    bool OpenInputChannel(const Locator_t &at, TransportReceiverInterface *receiver,
                          uint32_t largest) override
    {
        if (descriptor.polled && descriptor.polled->descriptor < 0 && at.port % 2)
            return descriptor.polled->open(at, descriptor.confined, receiver);
        return ChainingTransport::OpenInputChannel(at, receiver, largest);
    }

    bool IsInputChannelOpen(const Locator_t &at) const override
    {
        return is_polled(at) || ChainingTransport::IsInputChannelOpen(at);
    }

    bool CloseInputChannel(const Locator_t &at) override
    {
        if (!is_polled(at))
            return ChainingTransport::CloseInputChannel(at);
        descriptor.polled->close();
        return true;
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
