package io.dovetail.api.io;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.dovetail.api.tls.PemFile;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A value that is made from files, and made again when they change. It compares their content, since a swapped link
 * or a copy may keep a file's time. Files that make no value leave the last one in place. Safe for all threads.
 */
public final class ReloadingFile<T> {
    private static final Logger LOG = LoggerFactory.getLogger(ReloadingFile.class);

    /** Takes the content of each file. */
    public interface Parser<T> {
        T parse(List<String> contents) throws IOException;
    }

    private final List<PemFile> files;
    private final Parser<T> parser;
    private volatile T value;
    private List<String> contents;
    private String problem = "";

    public ReloadingFile(List<PemFile> files, Parser<T> parser) throws IOException {
        this.files = files;
        this.parser = parser;
        this.contents = read(files);
        this.value = parser.parse(contents);
    }

    /** Never waits for a file. */
    public T get() {
        return value;
    }

    /** Looks at the files every second, until the returned action is run. */
    public Runnable watch() {
        ScheduledExecutorService thread =
                Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("dovetail-tls", true));
        thread.scheduleWithFixedDelay(this::refresh, 1, 1, SECONDS);
        return thread::shutdown;
    }

    /** Looks at the files now. */
    public synchronized void refresh() {
        try {
            List<String> current = read(files);
            if (!current.equals(contents)) {
                value = parser.parse(current);
                contents = current;
                LOG.info("Reloaded {} for new connections.", files);
            }
            problem = "";
        } catch (IOException | RuntimeException e) {
            String text = e instanceof IOException ? String.valueOf(e.getMessage()) : e.toString();
            if (!text.equals(problem)) {
                LOG.warn("TLS goes on with what it had loaded, since {}.", text);
            }
            problem = text;
        }
    }

    private static List<String> read(List<PemFile> files) throws IOException {
        List<String> contents = new ArrayList<>();
        for (PemFile file : files) {
            contents.add(file.read());
        }
        return contents;
    }
}
