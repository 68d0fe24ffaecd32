package io.dovetail.testing.internal;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.dovetail.it.poll.Poll;
import io.dovetail.testing.Minio;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.worker.objectstore.EpochKeys;
import io.dovetail.worker.objectstore.Marker;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/** Looks at what the workers of a {@link Soak} have in their bucket, without asking them. */
record SoakBucket(Minio server) {
    private static final String ROOT = ProcessCluster.PREFIX + "/";
    private static final Pattern EPOCH = Pattern.compile("^(?:leases|epochs)/(\\p{XDigit}{16})/");

    /** Up to five minutes pass before a sweep sees an epoch and one before it deletes it. One more is to spare. */
    private static final Duration SWEEP = Duration.ofMinutes(7);

    /** How long the sweeps leave objects that have no lease object. */
    private static final Duration ORPHANS = Duration.ofMinutes(10);

    Set<EpochKeys> epochs() {
        return keys("").stream()
                .flatMap(key -> EPOCH.matcher(key).results())
                .map(match -> new EpochKeys(HexFormat.fromHexDigitsToLong(match.group(1)), ""))
                .collect(toSet());
    }

    /**
     * Counts the partitions whose every block a marker names. The workers' metric of the backup's lag would not do: it is
     * also zero just after a commit, and until the master has chosen which replica to upload.
     */
    long wholePartitions(EpochKeys epoch) {
        return keys(epoch.markers()).stream()
                .flatMap(key -> piecesOf(epoch, key))
                .collect(groupingBy(piece -> piece.spec().number()))
                .values()
                .stream()
                .filter(SoakBucket::isWhole)
                .count();
    }

    private Stream<Marker.Piece> piecesOf(EpochKeys epoch, String key) {
        try {
            byte[] bytes = server.client()
                    .getObjectAsBytes(request -> request.bucket(Minio.BUCKET).key(ROOT + key))
                    .asByteArray();
            return Marker.decode(epoch.uploadOfMarker(key).orElseThrow(), bytes).pieces().stream();
        } catch (NoSuchKeyException deletedMeanwhile) {
            return Stream.empty();
        }
    }

    private static boolean isWhole(List<Marker.Piece> pieces) {
        RangeSet<Integer> blocks = TreeRangeSet.create();
        pieces.forEach(piece -> blocks.add(Range.closedOpen(piece.firstBlock(), piece.endBlock())));
        return pieces.stream()
                .anyMatch(piece -> piece.end() != null
                        && (piece.endBlock() == 0 || blocks.encloses(Range.closedOpen(0, piece.endBlock()))));
    }

    /** Only the sweeps delete the objects of a job whose end no worker saw. */
    void awaitEmpty() {
        Duration lease = SoakCluster.LEASE.multipliedBy(5).dividedBy(4);
        awaitNone("leases/", lease.plus(SWEEP));
        awaitNone("", ORPHANS.plus(SWEEP));
    }

    private void awaitNone(String prefix, Duration limit) {
        Poll.until(() -> keys(prefix).isEmpty(), limit, () -> "an empty bucket; it still has " + keys(""));
    }

    List<String> keys(String prefix) {
        return server.objects(ROOT + prefix).keySet().stream()
                .map(key -> key.substring(ROOT.length()))
                .toList();
    }
}
