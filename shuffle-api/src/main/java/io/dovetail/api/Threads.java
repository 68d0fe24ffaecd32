package io.dovetail.api;

import com.google.common.util.concurrent.Uninterruptibles;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts and stops pools for work that must stay off the event loops. */
public final class Threads {
    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);

    private Threads() {}

    /** Returns a pool of daemon threads that end when idle. It rejects a task once {@code maxWaiting} are queued. */
    public static ThreadPoolExecutor newPool(String name, int threads, int maxWaiting) {
        DefaultThreadFactory daemons = new DefaultThreadFactory(name, true);
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads, threads, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(maxWaiting), daemons);
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** Waits a few seconds for each pool. It interrupts no thread, since that would close files that others share. */
    public static void stop(String what, List<? extends ExecutorService> pools) {
        pools.forEach(ExecutorService::shutdown);
        for (ExecutorService pool : pools) {
            if (!Uninterruptibles.awaitTerminationUninterruptibly(pool, STOP_TIMEOUT)) {
                LOG.warn("{} is still busy; stopping without it.", what);
            }
        }
    }
}
