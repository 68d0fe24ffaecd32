package io.dovetail.conformance;

import java.io.Serializable;
import org.apache.flink.api.common.TaskInfo;

/** Lets a test hold up or fail a task. Tasks run in the test's JVM, so a hook can reach the test's static fields. */
@FunctionalInterface
interface Hook extends Serializable {
    Hook NONE = (task, itemsDone) -> {};

    void beforeItem(TaskInfo task, long itemsDone) throws Exception;
}
