package io.dovetail.api.client;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.Message;
import java.net.ProtocolException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A request with a single response, which ends its stream. Confined to the client's loop. */
public final class RpcCall<T extends Message> implements StreamHandler {
    private static final long TIMEOUT_MILLIS = 25_000;
    private static final String TIMEOUT_MESSAGE = "no answer within " + TIMEOUT_MILLIS / 1000 + " s";

    private final Loop loop;
    private final Class<T> type;
    private final CompletableFuture<T> answer = new CompletableFuture<>();
    private Connection.@Nullable Stream stream;

    public RpcCall(Loop loop, Class<T> type) {
        this.loop = loop;
        this.type = type;
    }

    public CompletableFuture<T> answer() {
        return answer;
    }

    public void send(Connection connection, Message request) {
        try {
            Connection.Stream opened = connection.open(request, this);
            stream = opened;
            loop.orTimeout(answer, TIMEOUT_MILLIS, TIMEOUT_MESSAGE).whenComplete((value, failure) -> opened.cancel());
        } catch (IllegalArgumentException tooLarge) {
            onFailure(tooLarge);
        }
    }

    @Override
    public void onMessage(Message message) throws ProtocolException {
        if (!type.isInstance(message)) {
            throw new ProtocolException(
                    "the worker answered with " + message.getClass().getSimpleName());
        }
        requireNonNull(stream).forget();
        answer.complete(type.cast(message));
    }

    @Override
    public void onFailure(Throwable cause) {
        answer.completeExceptionally(cause);
    }
}
