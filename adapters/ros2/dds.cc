// dds.h on Fast DDS's RTPS layer. The DDS layer above it could neither send a sample to one reader
// alone nor read a topic in two types, and would copy each sample once more.
#include "adapters/ros2/dds.h"

#include <algorithm>
#include <cstring>

#include "adapters/ros2/udp.hh"

#ifdef __SANITIZE_ADDRESS__
// Fast DDS 2.9 deletes each endpoint's statistics through a smaller base class. That frees them
// all the same, but would end a sanitized build whenever a topic is closed.
extern "C" const char *__asan_default_options()
{
    return "new_delete_type_mismatch=0";
}
#endif

namespace
{

constexpr uint32_t MILLISECOND = 1000000; // in nanoseconds

dds_guid from_fast(const GUID_t &guid)
{
    dds_guid result;
    memcpy(result.bytes, guid.guidPrefix.value, DDS_PREFIX_BYTES);
    memcpy(result.bytes + DDS_PREFIX_BYTES, guid.entityId.value, sizeof guid.entityId.value);
    return result;
}

GUID_t to_fast(const dds_guid &guid)
{
    GUID_t result;
    memcpy(result.guidPrefix.value, guid.bytes, DDS_PREFIX_BYTES);
    memcpy(result.entityId.value, guid.bytes + DDS_PREFIX_BYTES, sizeof result.entityId.value);
    return result;
}

std::vector<octet> octets_of(const char *text)
{
    return {text, text + strlen(text)};
}

} // namespace

struct dds_participant final : RTPSParticipantListener {
    dds_settings settings;
    RTPSParticipant *rtps = nullptr;
    PolledSocket polled;

    void notify(const dds_event &event) const
    {
        settings.notify(settings.listener, &event);
    }

    void discovered(const RTPSParticipant *self, const GUID_t &guid, bool present, bool is_writer,
                    const char *topic, const char *type,
                    const qos::ReliabilityQosPolicy &policy) const
    {
        if (guid.guidPrefix == self->getGuid().guidPrefix)
            return;
        std::string names = std::string(topic) + '\0' + type;
        dds_event event{};
        event.kind = present ? DDS_FOUND : DDS_LOST;
        event.peer = from_fast(guid);
        event.bytes = names.c_str();
        event.size = names.size() + 1;
        event.is_writer = is_writer;
        event.reliable = policy.kind == qos::RELIABLE_RELIABILITY_QOS;
        notify(event);
    }

#if FAST_DDS_3
    void on_reader_discovery(RTPSParticipant *self, ReaderDiscoveryStatus status,
                             const SubscriptionBuiltinTopicData &data, bool &) override
    {
        discovered(self, data.guid, status != ReaderDiscoveryStatus::REMOVED_READER, false,
                   data.topic_name, data.type_name, data.reliability);
    }

    void on_writer_discovery(RTPSParticipant *self, WriterDiscoveryStatus status,
                             const PublicationBuiltinTopicData &data, bool &) override
    {
        discovered(self, data.guid, status != WriterDiscoveryStatus::REMOVED_WRITER, true,
                   data.topic_name, data.type_name, data.reliability);
    }
#else
    void onReaderDiscovery(RTPSParticipant *self, ReaderDiscoveryInfo &&news) override
    {
        discovered(self, news.info.guid(), news.status != ReaderDiscoveryInfo::REMOVED_READER,
                   false, news.info.topicName(), news.info.typeName(),
                   news.info.m_qos.m_reliability);
    }

    void onWriterDiscovery(RTPSParticipant *self, WriterDiscoveryInfo &&news) override
    {
        discovered(self, news.info.guid(), news.status != WriterDiscoveryInfo::REMOVED_WRITER, true,
                   news.info.topicName(), news.info.typeName(), news.info.m_qos.m_reliability);
    }
#endif
};

struct dds_endpoint final : WriterListener, ReaderListener, IReaderDataFilter {
    const dds_participant *participant = nullptr;
    void *context = nullptr;
    size_t depth = 0;
    RTPSWriter *writer = nullptr;
    RTPSReader *reader = nullptr;
    std::unique_ptr<WriterHistory> sent;
    std::unique_ptr<ReaderHistory> received;
    const dds_sample *sending = nullptr; // guarded by the writer's mutex

    dds_event event_of(dds_event_kind kind, const Endpoint *self, const GUID_t &peer) const
    {
        dds_event event{};
        event.kind = kind;
        event.peer = from_fast(peer);
        event.context = context;
        event.local = from_fast(self->getGuid());
        return event;
    }

    void matched(const Endpoint *self, const MatchingInfo &info) const
    {
        participant->notify(event_of(info.status == MATCHED_MATCHING ? DDS_MATCHED : DDS_UNMATCHED,
                                     self, info.remoteEndpointGuid));
    }

    void EITHER(onWriterMatched, on_writer_matched)(RTPSWriter *self,
                                                    EITHER(, const) MatchingInfo &info) override
    {
        matched(self, info);
    }

    void EITHER(onReaderMatched, on_reader_matched)(RTPSReader *self,
                                                    EITHER(, const) MatchingInfo &info) override
    {
        matched(self, info);
    }

    void EITHER(onNewCacheChangeAdded,
                on_new_cache_change_added)(RTPSReader *self,
                                           const CacheChange_t *const change) override
    {
        dds_event event = event_of(DDS_SAMPLE, self, change->writerGUID);
        event.sequence = static_cast<int64_t>(change->sequenceNumber.to64long());
        event.bytes = change->serializedPayload.data;
        event.size = change->serializedPayload.length;
        if (change->kind == ALIVE)
            participant->notify(event);
        received->remove_change(const_cast<CacheChange_t *>(change));
    }

    bool is_relevant(const CacheChange_t &, const GUID_t &guid) const override
    {
        return !sending || !sending->reader_count ||
               std::any_of(sending->readers, sending->readers + sending->reader_count,
                           [&](const dds_guid &each) { return to_fast(each) == guid; });
    }
};

// Only UDP is used. Fast DDS's shared memory leaves files behind when a process is killed, and does
// not work between its versions.
static void choose_network(RTPSParticipantAttributes &attributes, dds_participant &participant)
{
    const dds_settings &settings = participant.settings;
    auto udp = std::make_shared<UDPv4TransportDescriptor>();
    udp->receiveBufferSize = RECEIVE_BUFFER_BYTES;
    udp->maxInitialPeersRange = 32; // ports to try on each static peer, as in ROS
    attributes.useBuiltinTransports = false;
    auto &discovery = attributes.builtin.discovery_config;
    auto add_peer = [&](const Locator_t &peer) {
        attributes.builtin.initialPeersList.push_back(peer);
    };
    Locator_t peer;
    if (settings.range != DDS_SUBNET) // a unicast port of its own choice, and so no multicast
        attributes.builtin.metatrafficUnicastLocatorList.push_back(Locator_t());
    if (settings.range == DDS_ALONE)
        discovery.ignoreParticipantFlags = FILTER_DIFFERENT_PROCESS;
    else if (settings.range != DDS_SUBNET && IPLocator::setIPv4(peer, LOOPBACK_ADDRESS))
        add_peer(peer);
    if (settings.range <= DDS_LOOPBACK) {
        // A new peer may announce itself by multicast alone, which is not heard here. So call on
        // every port of the domain, often enough for a tool that looks for half a second.
        udp->maxInitialPeersRange = 120;
        discovery.leaseDuration_announcementperiod = {0, 250 * MILLISECOND};
        udp->interfaceWhiteList = {LOOPBACK_ADDRESS};
    }
    attributes.userTransports.push_back(
        std::make_shared<UdpDescriptor>(udp, settings.polled ? &participant.polled : nullptr));
    for (size_t i = 0; i < settings.static_peer_count; i++) {
        IPLocator::setIPv4(peer, reinterpret_cast<const octet *>(&settings.static_peers[i]));
        add_peer(peer);
    }
    if (settings.range == DDS_SUBNET) {
        IPLocator::setIPv4(peer, 239, 255, 0, 1);
        peer.port = attributes.port.getMulticastPort(settings.domain);
        add_peer(peer);
    }
}

dds_participant *dds_open(const dds_settings *settings, dds_guid *guid)
{
    auto participant = std::make_unique<dds_participant>();
    participant->settings = *settings;
    RTPSParticipantAttributes attributes;
    attributes.setName("yoke");
    attributes.userData = octets_of(settings->user_data);
    attributes.builtin.discovery_config.leaseDuration = {10, 0};
    choose_network(attributes, *participant);
    participant->rtps =
        RTPSDomain::createParticipant(settings->domain, attributes, participant.get());
    if (!participant->rtps)
        return nullptr;
    *guid = from_fast(participant->rtps->getGuid());
    return participant.release();
}

int dds_descriptor(const dds_participant *participant)
{
    return participant->polled.descriptor;
}

void dds_receive(dds_participant *participant)
{
    for (int left = 64; left > 0 && participant->polled.receive();) // so a flood starves nothing
        left--;
}

void dds_close(dds_participant *participant)
{
    RTPSDomain::removeRTPSParticipant(participant->rtps);
    delete participant;
}

// Discovery tells peers the QoS; the attributes make the endpoint behave so.
template <class Qos>
static Qos set_qos(EndpointAttributes &attributes, const dds_endpoint_settings &settings)
{
    Qos told;
    attributes.reliabilityKind = settings.best_effort ? BEST_EFFORT : RELIABLE;
    told.m_reliability.kind =
        settings.best_effort ? qos::BEST_EFFORT_RELIABILITY_QOS : qos::RELIABLE_RELIABILITY_QOS;
    told.m_durability.kind =
        settings.durable ? qos::TRANSIENT_LOCAL_DURABILITY_QOS : qos::VOLATILE_DURABILITY_QOS;
    attributes.durabilityKind = told.m_durability.durabilityKind();
    told.m_userData.data_vec(octets_of(settings.user_data));
    told.data_sharing.off();
    attributes.set_data_sharing_configuration(told.data_sharing);
    return told;
}

static auto topic_of(const dds_endpoint_settings &settings)
{
    EITHER(eprosima::fastrtps::TopicAttributes, TopicDescription) topic;
    topic.EITHER(topicName, topic_name) = settings.topic;
    topic.EITHER(topicDataType, type_name) = settings.type;
    return topic;
}

// A history grows as needed, and keeps its memory.
static const HistoryAttributes HISTORY(PREALLOCATED_WITH_REALLOC_MEMORY_MODE, 256, 1, 0);

static bool open_writer(dds_endpoint &endpoint, const dds_endpoint_settings &settings,
                        dds_guid *guid)
{
    RTPSParticipant *rtps = endpoint.participant->rtps;
    WriterAttributes attributes;
    auto told = set_qos<qos::WriterQos>(attributes.endpoint, settings);
    // The loss of the last sample shows only at the next heartbeat, by default after 3 s.
    attributes.times.EITHER(heartbeatPeriod, heartbeat_period) = {0, 50 * MILLISECOND};
    attributes.times.EITHER(nackResponseDelay, nack_response_delay) = {0, MILLISECOND};
    endpoint.sent = std::make_unique<WriterHistory>(HISTORY);
    endpoint.writer =
        RTPSDomain::createRTPSWriter(rtps, attributes, endpoint.sent.get(), &endpoint);
    if (!endpoint.writer)
        return false;
    endpoint.writer->reader_data_filter(&endpoint);
    *guid = from_fast(endpoint.writer->getGuid());
    return rtps->EITHER(registerWriter, register_writer)(endpoint.writer, topic_of(settings), told);
}

static bool open_reader(dds_endpoint &endpoint, const dds_endpoint_settings &settings,
                        dds_guid *guid)
{
    RTPSParticipant *rtps = endpoint.participant->rtps;
    ReaderAttributes attributes;
    auto told = set_qos<qos::ReaderQos>(attributes.endpoint, settings);
    endpoint.received = std::make_unique<ReaderHistory>(HISTORY);
    endpoint.reader =
        RTPSDomain::createRTPSReader(rtps, attributes, endpoint.received.get(), &endpoint);
    if (!endpoint.reader)
        return false;
    *guid = from_fast(endpoint.reader->getGuid());
    return rtps->EITHER(registerReader, register_reader)(endpoint.reader, topic_of(settings), told);
}

dds_endpoint *dds_endpoint_open(dds_participant *participant, const dds_endpoint_settings *settings,
                                dds_guid *guid)
{
    auto *endpoint = new dds_endpoint;
    endpoint->participant = participant;
    endpoint->context = settings->context;
    endpoint->depth = settings->depth;
    if ((settings->is_writer ? open_writer : open_reader)(*endpoint, *settings, guid))
        return endpoint;
    dds_endpoint_close(endpoint);
    return nullptr;
}

void dds_endpoint_close(dds_endpoint *endpoint)
{
    if (endpoint->writer)
        RTPSDomain::removeRTPSWriter(endpoint->writer);
    if (endpoint->reader)
        RTPSDomain::removeRTPSReader(endpoint->reader);
    delete endpoint;
}

bool dds_write(dds_endpoint *endpoint, const dds_sample *sample)
{
    std::lock_guard lock(endpoint->writer->getMutex());
    if (endpoint->sent->getHistorySize() >= endpoint->depth)
        endpoint->sent->remove_min_change();
    auto size = static_cast<uint32_t>(sample->size);
    CacheChange_t *change = EITHER(endpoint->writer->new_change([size] { return size; }, ALIVE),
                                   endpoint->sent->create_change(size, ALIVE));
    if (!change)
        return false;
    memcpy(change->serializedPayload.data, sample->bytes, size);
    change->serializedPayload.length = size;
    WriteParams parameters;
    if (sample->request_writer) {
        parameters.related_sample_identity().writer_guid(to_fast(*sample->request_writer));
        parameters.related_sample_identity().sequence_number(
            SequenceNumber_t(static_cast<uint64_t>(sample->request_sequence)));
    }
    endpoint->sending = sample;
    bool added = endpoint->sent->add_change(change, parameters);
    endpoint->sending = nullptr;
    return added;
}

size_t dds_unconfirmed(dds_endpoint *endpoint)
{
    std::lock_guard lock(endpoint->writer->getMutex());
    return static_cast<size_t>(std::count_if(
        endpoint->sent->changesBegin(), endpoint->sent->changesEnd(), [&](CacheChange_t *change) {
            return !endpoint->writer->is_acked_by_all(EITHER(change, change->sequenceNumber));
        }));
}
