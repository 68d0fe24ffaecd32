package io.dovetail.master;

import java.io.IOException;
import java.util.function.Predicate;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.SerializedThrowable;

/** A task's TaskManager can connect to no worker of the job, for lack of a route, a key or a certificate. */
public final class WorkersUnreachableException extends IOException {
    private static final long serialVersionUID = 1L;

    public WorkersUnreachableException(Throwable cause) {
        super("This TaskManager can connect to none of the job's Dovetail workers. " + cause.getMessage(), cause);
    }

    /** Whether a task's failure has this cause. On the JobManager it may still be in its serialized form. */
    static boolean isIn(Throwable failure) {
        Predicate<Throwable> matches = cause -> cause instanceof WorkersUnreachableException
                || (cause instanceof SerializedThrowable sent
                        && sent.getOriginalErrorClassName().equals(WorkersUnreachableException.class.getName()));
        return ExceptionUtils.findThrowable(failure, matches).isPresent();
    }
}
