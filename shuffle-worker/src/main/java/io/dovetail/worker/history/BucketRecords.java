package io.dovetail.worker.history;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.dovetail.api.Encoders;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.Protocol;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.objectstore.Bucket.Item;
import io.dovetail.worker.objectstore.BucketClient;
import io.dovetail.worker.objectstore.BucketException;
import io.dovetail.worker.objectstore.BucketException.Kind;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes job records through the bucket, from the last worker that drains to the next one that serves. Their retention
 * stands still in between. Safe for all threads.
 *
 * <pre>
 * jobs/ID:  int "DVR1", int CRC32C of the rest, and for each record its age in milliseconds and the record
 * </pre>
 */
public record BucketRecords(BucketClient client, JobHistoryHandler history) {
    private static final Logger LOG = LoggerFactory.getLogger(BucketRecords.class);

    private static final String FOLDER = "jobs/";
    private static final Pattern KEY = Pattern.compile(FOLDER + "[0-9a-f]{16}\\.records");
    private static final int MAGIC = 0x44565231;
    private static final int HEADER_BYTES = 8;
    private static final int OBJECT_BYTES = 2 << 20;
    private static final int MAX_OBJECT_BYTES = OBJECT_BYTES + 2 * Protocol.MAX_MESSAGE_BYTES;
    private static final long LOOK_AGAIN_MILLIS = 300_000;
    private static final long RETRY_MILLIS = 30_000;

    /** Completes once the records are in the bucket. */
    public CompletableFuture<Void> upload(List<StoredJob> jobs) {
        return uploadFrom(jobs.iterator(), newObject());
    }

    private static ByteBuf newObject() {
        return Unpooled.buffer().writeInt(MAGIC).writeInt(0);
    }

    private CompletableFuture<Void> uploadFrom(Iterator<StoredJob> jobs, ByteBuf object) {
        if (jobs.hasNext() && object.writerIndex() < OBJECT_BYTES) {
            return history.exportRecord(RunId.of(jobs.next()))
                    .thenComposeAsync(
                            exported -> {
                                exported.ifPresent(put -> Encoders.writeBytes(
                                        object.writeLong(put.ageMillis().orElse(0)),
                                        Encoders.toBytes(put.job()::writeTo)));
                                return uploadFrom(jobs, object);
                            },
                            client.loop());
        }
        if (object.writerIndex() == HEADER_BYTES) {
            return completedFuture(null);
        }
        String key = FOLDER + Ids.format(client.newId()) + ".records";
        return client.put(key, ByteBufUtil.getBytes(object.setInt(Integer.BYTES, checksum(object))))
                .thenCompose(done -> uploadFrom(jobs, newObject()));
    }

    private static int checksum(ByteBuf object) {
        return Encoders.checksum(object, HEADER_BYTES, object.writerIndex() - HEADER_BYTES);
    }

    /** Takes over the records in the bucket, now and then every few minutes. */
    public void start() {
        client.list(FOLDER)
                .thenCompose(items -> inTurn(
                        items.stream()
                                .filter(item -> KEY.matcher(item.key()).matches() && item.size() <= MAX_OBJECT_BYTES)
                                .toList(),
                        this::takeOver))
                .whenComplete((done, failure) ->
                        client.loop().schedule(failure == null ? LOOK_AGAIN_MILLIS : RETRY_MILLIS, this::start));
    }

    /** A worker that is leaving refuses the records, and so does not delete the object. */
    private CompletableFuture<Void> takeOver(Item item) {
        return client.read(item)
                .thenCompose(bytes -> {
                    List<PutJob> records;
                    try {
                        records = decode(Unpooled.wrappedBuffer(bytes));
                    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
                        LOG.warn("Cannot read the job records {} in {}: {}", item.key(), client.url(), e.getMessage());
                        return completedFuture(null);
                    }
                    return inTurn(records, put -> requireNonNull(history.answer(Principal.ADMIN, put)))
                            .thenCompose(stored -> client.delete(List.of(item.key())));
                })
                // Another worker may have been first.
                .exceptionallyCompose(failure ->
                        BucketException.is(failure, Kind.MISSING) ? completedFuture(null) : failedFuture(failure));
    }

    private static List<PutJob> decode(ByteBuf object) {
        checkArgument(
                object.readInt() == MAGIC && object.readInt() == checksum(object),
                "they are damaged, or of another format");
        List<PutJob> records = new ArrayList<>();
        while (object.isReadable()) {
            long ageMillis = object.readLong();
            records.add(new PutJob(
                    JobRecord.read(Unpooled.wrappedBuffer(Encoders.readBytes(object))), OptionalLong.of(ageMillis)));
        }
        return records;
    }

    private static <T> CompletableFuture<Void> inTurn(List<T> items, Function<T, CompletableFuture<?>> step) {
        CompletableFuture<Void> all = completedFuture(null);
        for (T item : items) {
            all = all.thenCompose(before -> step.apply(item).thenAccept(done -> {}));
        }
        return all;
    }
}
