package io.dovetail.worker.server;

import io.dovetail.api.Failures;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.FramedChannel;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Cancel;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Open;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Routes the messages of one client connection to its streams. The connection's loop owns it. */
final class ServerConnection implements FramedChannel.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(ServerConnection.class);

    /** This outlasts a client's garbage collection pause. A stream is never closed merely for being idle. */
    private static final long SILENCE_TIMEOUT_MILLIS = 60_000;

    private static final int MAX_STREAMS = 16_384;
    private static final int MAX_HELLO_BYTES = 1024;

    /** The heap that a stream or a control request uses, apart from its decoded message. */
    private static final int REQUEST_BYTES = 1024;

    final WorkerContext context;
    final RequestDispatcher dispatcher;
    final Loop loop;
    private final String peer;
    private final FramedChannel channel;

    /** Unlike a hash table, a tree shrinks when streams end. */
    private final Map<Integer, ServerStream> streams = new TreeMap<>();

    final ConnectionAccount account;
    final ServerHandshake handshake;
    private @Nullable TenantMeter meter;

    ServerConnection(WorkerContext context, RequestDispatcher dispatcher, Loop loop, String peer) {
        this.dispatcher = dispatcher;
        this.context = context;
        this.loop = loop;
        this.peer = peer;
        this.account =
                context.admission().onConnected(loop, response -> channel().refuse(response));
        this.channel = new FramedChannel(loop, SILENCE_TIMEOUT_MILLIS, this, account);
        this.handshake = new ServerHandshake(context, channel, account);
    }

    FramedChannel channel() {
        return channel;
    }

    /** Returns the identity that the client authenticated as. */
    Principal principal() {
        return handshake.principal();
    }

    TenantMeter meter() {
        if (meter == null) {
            meter = context.meters().of(principal().name());
        }
        return meter;
    }

    void forget(int stream) {
        streams.remove(stream);
        context.openStreams.decrementAndGet();
    }

    @Override
    public int maxMessageBytes() {
        return handshake.isDone() ? Protocol.MAX_MESSAGE_BYTES : MAX_HELLO_BYTES;
    }

    @Override
    public void onMessage(int id, Message message) throws IOException {
        if (!handshake.isDone() || id == Protocol.CONNECTION_STREAM) {
            handshake.onMessage(message);
            if (handshake.isDone()) {
                context.stateNotifier().add(this);
            }
            return;
        }
        account.onRequest();
        ServerStream stream = streams.get(id);
        if (stream == null) {
            try {
                begin(id, message);
            } catch (RefusedException e) {
                meter().onRefused(e);
                channel.send(id, RefusedException.toResponse(e));
            }
        } else if (message instanceof Cancel) {
            stream.end();
        } else {
            run(stream, () -> stream.onMessage(message));
        }
    }

    @Override
    public void onMessageDenied(int id) {
        if (account.isReceivingHeartbeat() && handshake.isDone()) {
            context.store().pauseLeasesOf(principal().name());
        }
        RefusedException outOfMemory = context.admission().outOfMemory();
        ServerStream stream = streams.get(id);
        if (stream == null) {
            if (handshake.isDone()) {
                meter().onRefused(outOfMemory);
            }
            channel.send(id, RefusedException.toResponse(outOfMemory));
        } else {
            stream.fail(outOfMemory);
        }
    }

    /** Starts a stream or answers a request. Any other message belongs to a stream that has ended, and is dropped. */
    private void begin(int id, Message message) throws RefusedException {
        if (principal().equals(Principal.VIEWER) && !isOpenToViewer(message)) {
            throw new RefusedException(
                    Reason.DENIED, "the key of " + Principal.VIEWER + " opens only the records of jobs");
        }
        if (message instanceof Open open) {
            start(new WriteStream(this, id, open));
        } else if (message instanceof Read read) {
            start(new ReadStream(this, id, read));
        } else if (message instanceof Describe describe) {
            start(new DescribeStream(this, id, describe));
        } else if (message instanceof ControlRequest request) {
            answer(id, request);
        } else {
            Message answer = dispatcher.answerAtOnce(principal(), message, loop.millis());
            if (answer != null) {
                channel.send(id, answer);
            }
        }
    }

    /** A worker without the key {@code peer} sends these with the key of its HTTP client. */
    private static boolean isOpenToViewer(Message message) {
        return message instanceof Poll
                || message instanceof GetJob
                || message instanceof GetSnapshot
                || message instanceof Cancel;
    }

    private void answer(int id, ControlRequest request) throws RefusedException {
        long bytes = REQUEST_BYTES + account.decodedBytes();
        account.take(bytes);
        BiConsumer<Message, @Nullable Throwable> reply = (answer, failure) -> {
            account.giveBack(bytes);
            channel.send(id, failure == null ? answer : RefusedException.toResponse(Failures.unwrap(failure)));
        };
        CompletableFuture<? extends Message> answer;
        try {
            answer = dispatcher.answer(principal(), request);
        } catch (RuntimeException e) {
            account.giveBack(bytes);
            throw e;
        }
        if (answer.isDone()) {
            // Responses that waited for a later task would pile up without being counted.
            answer.whenComplete(reply);
        } else {
            answer.whenCompleteAsync(reply, loop);
        }
    }

    private void start(ServerStream stream) throws RefusedException {
        if (streams.size() >= MAX_STREAMS) {
            throw context.admission().refuse("a connection is limited to " + MAX_STREAMS + " streams");
        }
        stream.reserveHeap(REQUEST_BYTES + account.decodedBytes());
        streams.put(stream.id, stream);
        context.openStreams.incrementAndGet();
        run(stream, stream::start);
    }

    @Override
    public boolean admitBlocks(int id, int length) throws ProtocolException {
        ServerStream stream = streams.get(id);
        if (!handshake.isDone() || (stream != null && !stream.expectsBlocks(length))) {
            throw new ProtocolException("blocks were sent without credit");
        }
        return stream != null;
    }

    @Override
    public void onBlocks(int id, ByteBuf blocks) {
        ServerStream stream = streams.get(id);
        if (stream == null) {
            blocks.release();
        } else {
            run(stream, () -> stream.onBlocks(blocks));
        }
    }

    @Override
    public void onTick() {
        handshake.closeIfRevoked();
        List.copyOf(streams.values()).forEach(stream -> run(stream, stream::tick));
        long unusedCredit =
                streams.values().stream().mapToLong(ServerStream::unusedCredit).sum();
        account.tick(!streams.isEmpty(), unusedCredit);
    }

    private interface Step {
        void run() throws IOException;
    }

    private static void run(ServerStream stream, Step step) {
        try {
            step.run();
        } catch (IOException e) {
            stream.fail(e);
        }
    }

    @Override
    public void onClosed(Throwable cause) {
        context.stateNotifier().remove(this);
        boolean wasRefused = cause instanceof ProtocolException || cause instanceof RefusedException;
        if ((wasRefused || !(cause instanceof IOException) || !streams.isEmpty()) && context.log.allowsLine()) {
            logClose(cause, wasRefused);
        }
        List.copyOf(streams.values()).forEach(ServerStream::end);
        account.onClosed();
    }

    private void logClose(Throwable cause, boolean wasRefused) {
        if (wasRefused) {
            LOG.warn("Closed the connection from {}: {}", peer, cause.getMessage());
        } else if (!(cause instanceof IOException)) {
            LOG.error("Closed the connection from {}", peer, cause);
        } else {
            LOG.info("Lost the connection from {} with {} open streams: {}", peer, streams.size(), cause.toString());
        }
    }
}
