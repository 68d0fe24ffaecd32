package io.dovetail.api.net;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Opens a client's connections and resolves its names. Every result arrives on {@link #loop()}. */
public interface Network extends AutoCloseable {
    Loop loop();

    /** Starts to connect. The handler is added to the channel, and sees it become active on success. */
    ChannelFuture connect(Endpoint endpoint, ChannelHandler handler);

    /** Looks up all addresses of a name, off the loop. */
    CompletableFuture<List<Endpoint>> resolve(WorkerAddress address);

    /** Returns how long {@link #resolve} may repeat a cached answer, and so miss a worker that has moved. */
    default long nameCacheMillis() {
        return 0;
    }

    @Override
    void close();
}
