package io.dovetail.worker.objectstore;

import io.dovetail.api.Failures;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A request to the object store has failed. */
public final class BucketException extends IOException {
    private static final long serialVersionUID = 1L;

    public enum Kind {
        /** Another attempt may succeed. */
        TEMPORARY,
        /** The bucket, the region, the credentials or their permissions are wrong. */
        MISCONFIGURED,
        /** The bucket works, and says that the object does not exist or is shorter than the range. */
        MISSING
    }

    private final Kind kind;

    public BucketException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }

    public static boolean is(@Nullable Throwable failure, Kind kind) {
        return failure != null && Failures.unwrap(failure) instanceof BucketException error && error.kind == kind;
    }
}
