package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.Message;
import java.net.SocketTimeoutException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Sends requests of one kind to each worker one at a time. They share a connection with the leases, which several large
 * records at once would hold up. Kinds do not wait for each other, since one may be stuck on a disk.
 * For the loop only.
 */
public final class SerialRpcQueue {
    private record Lane(Endpoint worker, Class<?> kind) {}

    private final ShuffleClient client;
    private final Map<Lane, Deque<Runnable>> queues = new HashMap<>();

    public SerialRpcQueue(ShuffleClient client) {
        this.client = client;
    }

    /** The time limit includes the wait for earlier requests. */
    public <T extends Message> CompletableFuture<T> call(
            Endpoint worker, Message request, Class<T> type, long timeoutMillis) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        Lane lane = new Lane(worker, request.getClass());
        Deque<Runnable> queue = queues.computeIfAbsent(lane, key -> new ArrayDeque<>());
        Runnable send = () -> client.call(worker, request, type).whenComplete((value, failure) -> {
            queue.removeFirst();
            if (queue.isEmpty()) {
                queues.remove(lane);
            } else {
                queue.getFirst().run();
            }
            if (failure == null) {
                answer.complete(value);
            } else {
                answer.completeExceptionally(failure);
            }
        });
        Runnable cancelTimeout = client.loop().schedule(timeoutMillis, () -> {
            if (!send.equals(queue.peekFirst())) {
                queue.remove(send);
            }
            answer.completeExceptionally(new SocketTimeoutException("no answer within " + timeoutMillis + " ms"));
        });
        answer.whenComplete((value, failure) -> cancelTimeout.run());
        queue.add(send);
        if (queue.size() == 1) {
            send.run();
        }
        return answer;
    }
}
