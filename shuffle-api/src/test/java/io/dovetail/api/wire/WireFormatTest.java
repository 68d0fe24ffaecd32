package io.dovetail.api.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.io.Resources;
import io.dovetail.api.ClusterInfo;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

/**
 * Fixes the bytes of wire protocol 1. Each line of a sample file is a frame in hexadecimal, after a label that names
 * its enum constant, if it is there for one. A line is never changed: a new field or message gets a new line.
 */
class WireFormatTest {
    private static final List<Message> MESSAGES = SampleMessages.all();

    @Test
    void everyMessageTypeHasASample() {
        assertThat(MESSAGES.stream().map(MessageType::of).distinct()).containsExactlyInAnyOrder(MessageType.values());
    }

    @Test
    void messagesEncodeToTheStoredFrames() throws IOException {
        assertThat(MESSAGES.stream().map(message -> labelOf(message) + " " + hexOf(message)))
                .containsExactlyElementsOf(lines("frames.txt"));
    }

    @Test
    void storedFramesDecodeToTheMessages() throws IOException {
        List<String> frames = lines("frames.txt");
        for (int i = 0; i < frames.size(); i++) {
            assertSameFields(decode(frames.get(i)), MESSAGES.get(i));
        }
    }

    /** Release 0.1.0 decoded the frames above, and encoded them again without the fields that it does not know. */
    @Test
    void theFirstReleasesFramesKeepTheirFields() throws IOException {
        List<String> frames = lines("frames-0.1.0.txt");
        assertThat(frames).hasSizeGreaterThan(50);
        for (String frame : frames) {
            assertThat(bodyOf(hexOf(decode(frame)))).startsWith(bodyOf(frame));
        }
    }

    @Test
    void aDecoderIgnoresFieldsThatALaterReleaseAdds() throws IOException {
        // A tagged field of two bytes. Messages without tagged fields see seven unknown bytes.
        String added = "7f000000020102";
        for (Message message : MESSAGES) {
            assertSameFields(decode(hexOf(message) + added), message);
        }
    }

    @Test
    void aPeerWithoutTheCapabilityGetsTheFramesOfTheFirstRelease() throws IOException {
        List<String> firstRelease = lines("frames-0.1.0.txt");
        for (Message message : SampleMessages.withDiagnostics()) {
            assertThat(message.forPeer(Capability.ALL)).isSameAs(message);
            if (message instanceof PutJob) {
                assertThat(firstRelease).contains("- " + hexOf(message.forPeer(0)));
            } else if (message instanceof JobResponse response) {
                assertSameFields(
                        response.forPeer(0), new JobResponse(response.job().map(JobRecord::withoutDiagnostics)));
            } else if (message instanceof HeartbeatResponse) {
                assertThat(message.forPeer(0))
                        .extracting("delays", "resultBytes")
                        .containsOnly(List.of());
            }
        }
    }

    @Test
    void anOlderPeerSeesPartitionsInTheBucketAsReplicas() {
        List<Message> samples = SampleMessages.withBuckets();
        HeartbeatResponse heartbeat = Iterables.getOnlyElement(Iterables.filter(samples, HeartbeatResponse.class));
        LocateResponse located = Iterables.getOnlyElement(Iterables.filter(samples, LocateResponse.class));
        RoaringBitmap both = RoaringBitmap.or(located.committed(), located.inBucket());

        HeartbeatResponse oldHeartbeat = (HeartbeatResponse) heartbeat.forPeer(0);
        assertThat(oldHeartbeat.bucket()).isEmpty();
        assertThat(oldHeartbeat.reports().get(0).committed()).isEqualTo(both).isNotEqualTo(located.committed());
        assertThat(((LocateResponse) located.forPeer(0)).committed()).isEqualTo(both);
    }

    @Test
    void aPollResponseHasOnlyTheFieldsOfThePeersCapabilities() {
        PollResponse sample = Iterables.get(Iterables.filter(MESSAGES, PollResponse.class), 1);
        JobSummary job = Iterables.getOnlyElement(Iterables.filter(SampleMessages.withDiagnostics(), PutJob.class))
                .job()
                .summary();
        PollResponse full = new PollResponse(
                sample.next(),
                false,
                List.of(new StoredJob(job, 1, 2)),
                sample.peers(),
                sample.info(),
                sample.owners(),
                sample.states());
        List<StoredJob> plain = List.of(new StoredJob(job.withoutDiagnostics(), 1, 2));
        long diagnoses = 1 << 3;
        long tracks = 1 << 4;

        assertThat(plain).isNotEqualTo(full.jobs());
        assertThat(full.states()).isPresent();
        assertThat(full.forPeer(Capability.ALL)).isSameAs(full);
        assertThat(full.forPeer(0)).extracting("jobs", "states").containsExactly(plain, Optional.empty());
        assertThat(full.forPeer(diagnoses)).extracting("jobs", "states").containsExactly(full.jobs(), Optional.empty());
        assertThat(full.forPeer(tracks)).extracting("jobs", "states").containsExactly(plain, full.states());
    }

    private static void assertSameFields(Message actual, Message expected) {
        assertThat(actual)
                .hasSameClassAs(expected)
                .usingRecursiveComparison()
                .withEqualsForType(RoaringBitmap::equals, RoaringBitmap.class)
                .withEqualsForType(ClusterInfo::equals, ClusterInfo.class)
                .isEqualTo(expected);
    }

    private static String labelOf(Message message) {
        if (message instanceof ErrorResponse error) {
            return error.reason().name();
        } else if (message instanceof Read read) {
            return read.mode().name();
        } else if (message instanceof Release release) {
            return release.mode().name();
        }
        return message instanceof WorkerStateChanged announced
                ? announced.state().name()
                : "-";
    }

    private static String hexOf(Message message) {
        return ByteBufUtil.hexDump(Protocol.encode(1, message));
    }

    private static String bodyOf(String line) {
        return line.substring(line.indexOf(' ') + 1 + 2 * Protocol.HEADER_BYTES);
    }

    private static Message decode(String line) throws IOException {
        ByteBuf frame = Unpooled.wrappedBuffer(ByteBufUtil.decodeHexDump(line.substring(line.indexOf(' ') + 1)));
        return MessageType.decode(frame.getUnsignedByte(Protocol.TYPE), frame.skipBytes(Protocol.HEADER_BYTES));
    }

    private static List<String> lines(String file) throws IOException {
        return Resources.readLines(Resources.getResource(WireFormatTest.class, file), US_ASCII);
    }
}
