package io.dovetail.flink.task;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.master.WorkersUnreachableException;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class TaskFailuresTest {
    @Test
    void aKeyOfAnotherTenantIsAFaultOfThisTaskManager() {
        try (ShuffleClient client = new ShuffleClient(new SocketNetwork("test"), new MemoryBudget(0, 1))) {
            TaskFailures failures = new TaskFailures(client, List::of);
            IOException denied = new IOException("refused", new RefusedException(Reason.DENIED, "not yours"));

            assertThat(failures.ofOutput(denied)).isExactlyInstanceOf(WorkersUnreachableException.class);
            assertThat(failures.ofInput(denied)).isInstanceOf(WorkersUnreachableException.ForInput.class);
            assertThat(failures.ofOutput(new IOException("refused", new RefusedException(Reason.NO_ROOM, "full"))))
                    .isExactlyInstanceOf(IOException.class);
        }
    }
}
