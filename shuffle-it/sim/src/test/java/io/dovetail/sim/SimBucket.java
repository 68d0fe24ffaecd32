package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.dovetail.api.Ids;
import io.dovetail.worker.objectstore.Bucket;
import io.dovetail.worker.objectstore.Bucket.Item;
import io.dovetail.worker.objectstore.BucketClient;
import io.dovetail.worker.objectstore.BucketException;
import io.dovetail.worker.objectstore.BucketException.Kind;
import io.dovetail.worker.objectstore.EpochKeys;
import io.dovetail.worker.objectstore.Marker;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.net.URL;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import org.apache.commons.io.input.BrokenInputStream;
import org.roaringbitmap.RoaringBitmap;

/** A bucket in memory, whose requests run in random order. It outlives all workers. */
final class SimBucket {
    static final String URL = "s3://bucket/sim";
    static final int PART_BYTES = 32 * 1024;

    private static final long STALL_MILLIS = 15 * Clock.SECOND;

    private record Stored(byte[] bytes, long version) {}

    /** While set, every request fails at once. */
    boolean isAway;

    /** While set, every request fails after a long silence. */
    boolean hangs;

    boolean refusesWrites;
    boolean refusesDeletes;

    /** While set, only writes of more than a marker's size fail. */
    boolean refusesLargeWrites;

    /** While set, one request in three is refused. */
    boolean throttles;

    /** While set, some writes take effect although they fail, and some of those only seconds later. */
    boolean losesAnswers;

    boolean cutsAnswersShort;
    boolean flipsBitsOnTheWay;
    int extraLatencyMillis;

    /** The partitions, by epoch, of the uploads that a fault has damaged. */
    final Map<Long, RoaringBitmap> damaged = new HashMap<>();

    final Multiset<String> requests = HashMultiset.create();

    private final Clock clock;
    private final NavigableMap<String, Stored> objects = new TreeMap<>();
    private final Map<String, Marker> markers = new TreeMap<>();
    private long versions;

    SimBucket(Clock clock) {
        this.clock = clock;
    }

    void heal() {
        isAway = false;
        hangs = false;
        refusesWrites = false;
        refusesDeletes = false;
        refusesLargeWrites = false;
        throttles = false;
        losesAnswers = false;
        cutsAnswersShort = false;
        flipsBitsOnTheWay = false;
        extraLatencyMillis = 0;
    }

    /** Whether requests may fail in all their attempts. */
    boolean isOut() {
        return isAway || hangs || refusesWrites || refusesLargeWrites || flipsBitsOnTheWay;
    }

    boolean isTroubled() {
        return isOut() || throttles || losesAnswers || cutsAnswersShort || extraLatencyMillis > 0;
    }

    Set<String> keys() {
        return objects.keySet();
    }

    boolean hasMarkers() {
        return !markers.isEmpty();
    }

    /** Whether the markers in the bucket add up to all of the partition. */
    boolean has(Output output) {
        int covered = 0;
        boolean hasEnd = false;
        for (Marker.Piece piece : markers.entrySet().stream()
                .filter(entry -> epochOf(entry.getKey()) == output.epoch())
                .flatMap(entry -> entry.getValue().pieces().stream())
                .filter(each -> each.spec().number() == output.number())
                .sorted(Comparator.comparingInt(Marker.Piece::firstBlock))
                .toList()) {
            covered = piece.firstBlock() <= covered ? Math.max(covered, piece.endBlock()) : covered;
            hasEnd |= piece.end() != null;
        }
        return hasEnd && covered == output.pieces.size();
    }

    boolean hasDamaged(Output output) {
        return damaged.getOrDefault(output.epoch(), new RoaringBitmap()).contains(output.number());
    }

    /** Returns the key of a marker, or of a part that a marker names. */
    Optional<String> anyCommittedKey() {
        List<String> keys = objects.keySet().stream()
                .filter(key -> markers.containsKey(markerOf(key)))
                .toList();
        return keys.isEmpty() ? Optional.empty() : Optional.of(clock.pick(keys));
    }

    void lose(String key) {
        noteDamage(key);
        remove(key);
    }

    /** Takes the markers away until the result runs, as if their requests took effect only then. */
    Runnable delayMarkers() {
        Map<String, Stored> delayed = Maps.toMap(List.copyOf(markers.keySet()), objects::get);
        delayed.keySet().forEach(this::remove);
        return () -> delayed.forEach((key, stored) -> store(key, stored.bytes));
    }

    void flipBit(String key) {
        noteDamage(key);
        objects.put(key, new Stored(withFlippedBit(objects.get(key).bytes), ++versions));
    }

    void truncate(String key) {
        noteDamage(key);
        byte[] bytes = objects.get(key).bytes;
        objects.put(key, new Stored(Arrays.copyOf(bytes, clock.between(0, Math.max(0, bytes.length - 1))), ++versions));
    }

    private void noteDamage(String key) {
        RoaringBitmap ofEpoch = damaged.computeIfAbsent(epochOf(key), epoch -> new RoaringBitmap());
        markers.get(markerOf(key))
                .pieces()
                .forEach(piece -> ofEpoch.add(piece.spec().number()));
    }

    private byte[] withFlippedBit(byte[] bytes) {
        byte[] copy = bytes.clone();
        if (copy.length > 0) {
            copy[clock.between(0, copy.length - 1)] ^= (byte) (1 << clock.between(0, 7));
        }
        return copy;
    }

    private static String markerOf(String key) {
        return key.contains("/data/") ? key.replace("/data/", "/commit/").replaceFirst("-\\d+$", "") : key;
    }

    private static long epochOf(String key) {
        return Ids.parse(key.split("/")[1]).orElseThrow();
    }

    private void store(String key, byte[] bytes) {
        objects.put(key, new Stored(bytes, ++versions));
        if (key.contains("/commit/")) {
            EpochKeys keys = new EpochKeys(epochOf(key), "");
            markers.put(key, Marker.decode(keys.uploadOfMarker(key).orElseThrow(), bytes));
        }
    }

    private void remove(String key) {
        objects.remove(key);
        markers.remove(key);
    }

    BucketClient clientFor(SimProcess process) {
        Executor requestThreads = task -> clock.after(
                hangs ? STALL_MILLIS : clock.between(0, 20 + extraLatencyMillis), () -> process.runUnlessFrozen(task));
        BucketClient.Pools pools =
                new BucketClient.Pools(requestThreads, requestThreads, requestThreads, requestThreads);
        return new BucketClient(URL, new View(process), pools, process, clock.random()::nextLong);
    }

    /** The bucket as one process sees it. */
    private final class View implements Bucket {
        private final SimProcess process;

        View(SimProcess process) {
            this.process = process;
        }

        private void begin(String kind) throws BucketException {
            if (process.isDead() || process.isCutOff || isAway || hangs) {
                throw failure("Connection refused");
            }
            requests.add(kind);
            if (throttles && clock.oneIn(3)) {
                throw failure("HTTP 503 SlowDown");
            }
        }

        private static BucketException failure(String text) {
            return new BucketException(Kind.TEMPORARY, text);
        }

        @Override
        public void put(String key, int length, Body body) throws BucketException {
            begin("PUT");
            byte[] bytes;
            try {
                bytes = body.open().readAllBytes();
            } catch (IOException e) {
                throw failure("the body has failed");
            }
            assertThat(bytes).as("the body of %s", key).hasSize(length);
            if (refusesWrites || (refusesLargeWrites && key.contains("/data/"))) {
                throw failure("HTTP 507");
            }
            if (losesAnswers && clock.oneIn(3)) {
                clock.after(clock.oneIn(3) ? clock.between(0, 5 * Clock.SECOND) : 0, () -> store(key, bytes));
                throw failure("Connection reset");
            }
            store(key, bytes);
        }

        @Override
        public InputStream get(String key, int offset, int length) throws BucketException {
            begin("GET");
            Stored stored = objects.get(key);
            if (stored == null || stored.bytes.length < offset + length) {
                throw new BucketException(Kind.MISSING, "the object does not exist, or is too short");
            }
            byte[] bytes = Arrays.copyOfRange(stored.bytes, offset, offset + length);
            if (flipsBitsOnTheWay && clock.oneIn(2)) {
                bytes = withFlippedBit(bytes);
            }
            if (!cutsAnswersShort || clock.oneIn(2)) {
                return new ByteArrayInputStream(bytes);
            }
            return new SequenceInputStream(
                    new ByteArrayInputStream(bytes, 0, clock.between(0, length - 1)),
                    new BrokenInputStream(() -> failure("its answer was cut short")));
        }

        @Override
        public Page list(String prefix, boolean byFolder, String token) throws BucketException {
            begin("LIST");
            List<String> names = objects.subMap(prefix, prefix + Character.MAX_VALUE).keySet().stream()
                    .map(key -> byFolder ? key.substring(0, key.indexOf('/', prefix.length()) + 1) : key)
                    .distinct()
                    .filter(name -> token == null || name.compareTo(token) > 0)
                    .toList();
            List<String> page = names.subList(0, Math.min(names.size(), clock.oneIn(4) ? clock.between(1, 5) : 1000));
            String next = page.size() < names.size() ? Iterables.getLast(page) : null;
            return byFolder
                    ? new Page(List.of(), page, next)
                    : new Page(
                            page.stream()
                                    .map(key ->
                                            new Item(key, objects.get(key).bytes.length, "" + objects.get(key).version))
                                    .toList(),
                            List.of(),
                            next);
        }

        @Override
        public void delete(List<String> keys) throws BucketException {
            begin("DELETE");
            if (refusesDeletes) {
                throw failure("HTTP 500");
            }
            boolean isPartial = throttles && clock.oneIn(2);
            keys.stream().filter(key -> !isPartial || clock.oneIn(2)).forEach(SimBucket.this::remove);
            if (isPartial) {
                throw failure("InternalError");
            }
        }
    }
}
