package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Futures;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.Message;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Sends requests of one type to each worker one at a time, since several large records at once would delay the
 * heartbeats on the same connection. Each type has its own queue, as one may be stuck on a disk. Confined to the loop.
 */
public final class SerialRpcQueue {
    private record QueueKey(Endpoint worker, Class<?> kind) {}

    private final ShuffleClient client;
    private final Map<QueueKey, Deque<Runnable>> queues = new HashMap<>();

    public SerialRpcQueue(ShuffleClient client) {
        this.client = client;
    }

    public Loop loop() {
        return client.loop();
    }

    /** The timeout includes the wait for earlier requests. */
    public <T extends Message> CompletableFuture<T> call(
            Endpoint worker, Message request, Class<T> type, long timeoutMillis) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        QueueKey queueKey = new QueueKey(worker, request.getClass());
        Deque<Runnable> queue = queues.computeIfAbsent(queueKey, key -> new ArrayDeque<>());
        Runnable send = () -> {
            CompletableFuture<T> call = client.call(worker, request, type);
            call.whenComplete((value, failure) -> {
                queue.removeFirst();
                if (queue.isEmpty()) {
                    queues.remove(queueKey);
                } else {
                    queue.getFirst().run();
                }
                Futures.forward(call, answer);
            });
        };
        loop().orTimeout(answer, timeoutMillis, "no answer within " + timeoutMillis + " ms")
                .whenComplete((value, failure) -> {
                    if (!send.equals(queue.peekFirst())) {
                        queue.remove(send);
                    }
                });
        queue.add(send);
        if (queue.size() == 1) {
            send.run();
        }
        return answer;
    }
}
