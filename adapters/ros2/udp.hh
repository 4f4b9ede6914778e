// Fast DDS's UDP transport, with four changes.
//
// The socket for user data can be read by the program's own loop. A hand-over from Fast DDS's
// thread would add half as much again to a round trip.
//
// Large datagrams wait for room in the receiver's socket (pacing.h).
//
// Cyclone DDS's first request for a heartbeat is answered (translate_cyclone_acknacks).
//
// When the sockets are confined to 127.0.0.1, peers that know nothing of that still work. With
// ROS's default settings a peer listens on every address of the machine but announces only the
// outer ones, which Fast DDS would refuse to use. Any peer that gets through is local, so each
// address that it announces is replaced by 127.0.0.1. Conversely, 127.0.0.1 is always among the
// addresses that are announced, for peers that their own settings confine to it.
#ifndef YOKE_ROS2_UDP_HH
#define YOKE_ROS2_UDP_HH

#include <cstring>
#include <netinet/in.h>
#include <unistd.h>

#include "adapters/ros2/fast_dds.hh"
#include "adapters/ros2/pacing.h"

#define LOOPBACK_ADDRESS "127.0.0.1"

constexpr int RECEIVE_BUFFER_BYTES = 4 << 20; // or as much as the system allows

// A reader that has found a writer asks it for a heartbeat, with an ACKNACK that lists nothing.
// Cyclone DDS gives that one the base 1 and the count 0, but Fast DDS answers only the base 0 and
// counts from 1. Cyclone would then learn of our topics a second after we have learnt of its
// subscribers, and miss what is sent meanwhile. The layout is that of OMG DDSI-RTPS, section 9.4.
inline void translate_cyclone_acknacks(octet *datagram, size_t size)
{
    constexpr size_t HEADER = 20, VENDOR_AT = 6, SUBMESSAGE_HEADER = 4;
    constexpr size_t SHORTEST_ACKNACK = 24, BASE_AT = 12; // the low half of the base
    constexpr octet ACKNACK = 6, LITTLE_ENDIAN_FLAG = 1;
    if (size < HEADER || datagram[VENDOR_AT] != 0x01 || datagram[VENDOR_AT + 1] != 0x10)
        return;
    for (size_t at = HEADER; at + SUBMESSAGE_HEADER <= size;) {
        octet *header = datagram + at, *body = header + SUBMESSAGE_HEADER;
        size_t length = header[2] + size_t{256} * header[3];
        at += SUBMESSAGE_HEADER + length;
        if (!(header[1] & LITTLE_ENDIAN_FLAG) || at > size)
            return;
        if (header[0] != ACKNACK || length < SHORTEST_ACKNACK)
            continue;
        uint32_t count; // it comes last
        memcpy(&count, body + length - sizeof count, sizeof count);
        if (count++ == 0)
            body[BASE_AT] = 0;
        memcpy(body + length - sizeof count, &count, sizeof count);
    }
}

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
        if (size > 0) {
            translate_cyclone_acknacks(datagram, static_cast<size_t>(size));
            receiver->OnDataReceived(datagram, static_cast<uint32_t>(size), locator, sender);
        }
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

    // Expands "any address" into those to announce.
    LocatorList NormalizeLocator(const Locator_t &at) override
    {
        LocatorList all = ChainingTransport::NormalizeLocator(at);
        Locator_t loopback = at;
        if (IPLocator::isAny(at) && IPLocator::setIPv4(loopback, LOOPBACK_ADDRESS))
            all.push_back(loopback); // unless it is there already
        return all;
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
        translate_cyclone_acknacks(const_cast<octet *>(data), size); // it is a scratch buffer
        receiver->OnDataReceived(data, size, local, remote);
    }
};

inline TransportInterface *UdpDescriptor::create_transport() const
{
    return new UdpTransport(*this);
}

#endif
