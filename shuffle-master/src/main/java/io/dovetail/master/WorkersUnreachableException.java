package io.dovetail.master;

import java.io.IOException;
import java.util.function.Predicate;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.SerializedThrowable;

/** A task's TaskManager can connect to no worker of the job, for lack of a route, a key or a certificate. */
public sealed class WorkersUnreachableException extends IOException {
    private static final long serialVersionUID = 1L;

    public WorkersUnreachableException(Throwable cause) {
        super("This TaskManager can connect to none of the job's Dovetail workers. " + cause.getMessage(), cause);
    }

    static boolean isIn(Throwable failure) {
        return hasCause(failure, WorkersUnreachableException.class) || ForInput.isIn(failure);
    }

    /** On the JobManager, a task's failure may still be in its serialized form. */
    private static boolean hasCause(Throwable failure, Class<?> type) {
        Predicate<Throwable> matches = cause -> type.isInstance(cause)
                || (cause instanceof SerializedThrowable sent
                        && sent.getOriginalErrorClassName().equals(type.getName()));
        return ExceptionUtils.findThrowable(failure, matches).isPresent();
    }

    /** The task needs data that is on those workers. */
    public static final class ForInput extends WorkersUnreachableException {
        private static final long serialVersionUID = 1L;

        public ForInput(Throwable cause) {
            super(cause);
        }

        static boolean isIn(Throwable failure) {
            return hasCause(failure, ForInput.class);
        }
    }
}
