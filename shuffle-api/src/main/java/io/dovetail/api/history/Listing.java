package io.dovetail.api.history;

import io.netty.buffer.ByteBuf;

/**
 * A job that a worker keeps. The times are by that worker's clock.
 *
 * @param heardAt when the worker took the record in
 * @param validUntil when the worker will drop it or, if the job runs, count it as expired
 */
public record Listing(JobSummary summary, long heardAt, long validUntil) {
    /** The same listing by a clock that is this much ahead. */
    public Listing shift(long millis) {
        return new Listing(summary, heardAt + millis, validUntil + millis);
    }

    public void writeTo(ByteBuf out) {
        summary.writeTo(out);
        out.writeLong(heardAt).writeLong(validUntil);
    }

    public static Listing read(ByteBuf in) {
        return new Listing(JobSummary.read(in), in.readLong(), in.readLong());
    }
}
