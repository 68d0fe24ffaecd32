package io.dovetail.master;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.common.primitives.Bytes;
import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Endpoint;
import io.dovetail.master.core.history.RunInfo;
import io.dovetail.master.core.model.JobSnapshot;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.shuffle.EmptyShuffleMasterSnapshot;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;

class DovetailSnapshotTest {
    private static final JobID JOB = new JobID(1, 2);
    private static final JobSnapshot HANDOVER = new JobSnapshot(
            1_700_000_000_000L,
            List.of(11L, -12L),
            Map.of(21L, new Endpoint("worker.example", "192.0.2.1", 7001), -22L, Endpoint.of("2001:db8::2", 7002)),
            Map.of());
    private static final RunInfo ORIGIN = new RunInfo(11, 2, 3, ClusterInfo.of("kubernetes.cluster-id", "nightly"));

    @Test
    void survivesARoundTripThroughFlinksEventLog() throws Exception {
        DovetailSnapshot restored = load(stored());

        assertThat(restored.jobSnapshot(JOB)).isEqualTo(HANDOVER);
        assertThat(restored.runInfo(JOB)).isEqualTo(ORIGIN);
        assertThat(restored.isIncremental()).isFalse();
    }

    /** Release 0.1.0 wrote the sample. A job that runs during an upgrade has such bytes, so never regenerate it. */
    @Test
    void aStoredSampleOfFormat1StillLoads() throws Exception {
        try (InputStream sample = getClass().getResourceAsStream("snapshot-format-1.bin")) {
            DovetailSnapshot restored = load(sample.readAllBytes());

            assertThat(restored.jobSnapshot(JOB)).isEqualTo(HANDOVER);
            assertThat(restored.runInfo(JOB)).isEqualTo(ORIGIN);
            assertThat(restored.local()).isInstanceOf(EmptyShuffleMasterSnapshot.class);
        }
    }

    @Test
    void anotherFormatIsRefusedNamingBothVersions() throws Exception {
        byte[] bytes = stored();
        bytes[Bytes.indexOf(bytes, HANDOVER.encode()) + Integer.BYTES - 1] = 77;
        DovetailSnapshot restored = load(bytes);

        assertThatIOException()
                .isThrownBy(() -> restored.jobSnapshot(JOB))
                .withMessageContainingAll("format version 77", "reads version 1");
    }

    @Test
    void aTruncatedSnapshotIsRefusedAtEveryLength() {
        byte[] whole = HANDOVER.encode();
        for (int length = 0; length < whole.length; length++) {
            byte[] part = Arrays.copyOf(whole, length);
            assertThatIOException().isThrownBy(() -> JobSnapshot.decode(part)).withMessageContaining("malformed");
        }
    }

    @Test
    void aSnapshotOfAnotherJobIsRefused() throws Exception {
        DovetailSnapshot restored = load(stored());

        assertThatIOException()
                .isThrownBy(() -> restored.jobSnapshot(new JobID(3, 4)))
                .withMessageContaining("another job");
    }

    private static byte[] stored() throws Exception {
        return InstantiationUtil.serializeObject(new DovetailSnapshot(
                Map.of(JOB, new DovetailSnapshot.Part(HANDOVER, ORIGIN)), EmptyShuffleMasterSnapshot.getInstance()));
    }

    private static DovetailSnapshot load(byte[] bytes) throws Exception {
        return InstantiationUtil.deserializeObject(bytes, DovetailSnapshotTest.class.getClassLoader());
    }
}
