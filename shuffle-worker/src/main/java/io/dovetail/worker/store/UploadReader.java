package io.dovetail.worker.store;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.worker.store.ChunkCache.Span;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Reads and checks an upload's index or sizes through the cache. Thread-safe. */
final class UploadReader {
    /** The bytes may be evicted before they are read, or be damaged on their way. */
    static final int MAX_ATTEMPTS = 4;

    /** Takes the bytes of one span, and throws an {@link IllegalArgumentException} if they are damaged. */
    interface Parser<T> {
        void add(int span, ByteBuf bytes);

        T finish();
    }

    private UploadReader() {}

    /** The spans must not be empty. A parser runs on a disk thread, and each attempt gets a new one. */
    static <T> CompletableFuture<T> read(
            BucketTier tier, EpochCatalog epoch, int width, List<Span> spans, Supplier<Parser<T>> parsers) {
        ChunkCache.Claims claims = tier.cache.new Claims(epoch, width);
        Supplier<CompletableFuture<T>> attempt = () -> spans.get(0).upload().isGone
                ? failedFuture(tier.gone(spans.get(0).upload()))
                : claims.replace(spans, List.of(), 0)
                        .thenCompose(disk -> Futures.callOn(disk.io, () -> parse(tier, epoch, spans, parsers.get())));
        CompletableFuture<T> result = attempt.get();
        for (int i = 1; i < MAX_ATTEMPTS; i++) {
            result = result.exceptionallyCompose(
                    failure -> isWorthRetrying(failure) ? attempt.get() : failedFuture(failure));
        }
        return result.whenComplete((value, failure) -> claims.close());
    }

    static boolean isWorthRetrying(Throwable failure) {
        Throwable cause = Failures.unwrap(failure);
        return cause instanceof ChunkCache.NotCachedException || cause instanceof WrongBytesException;
    }

    private static <T> T parse(BucketTier tier, EpochCatalog epoch, List<Span> spans, Parser<T> parser)
            throws IOException {
        for (int i = 0; i < spans.size(); i++) {
            Span span = spans.get(i);
            byte[] bytes = new byte[span.length()];
            long serial = tier.cache.read(span, ByteBuffer.wrap(bytes));
            try {
                parser.add(i, Unpooled.wrappedBuffer(bytes));
            } catch (IllegalArgumentException e) {
                String what = String.valueOf(e.getMessage());
                tier.cache.onWrongBytes(epoch, span, Unpooled.wrappedBuffer(bytes), serial, what);
                throw new WrongBytesException(tier, span.upload(), what);
            }
        }
        return parser.finish();
    }

    /** Downloaded bytes have failed their check. */
    static final class WrongBytesException extends IOException {
        private static final long serialVersionUID = 1L;

        WrongBytesException(BucketTier tier, Upload upload, String what) {
            super(upload + " has arrived damaged from " + tier.client.url() + ": " + what);
        }
    }
}
