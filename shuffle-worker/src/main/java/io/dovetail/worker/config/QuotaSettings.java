package io.dovetail.worker.config;

import com.google.common.collect.Sets;
import io.dovetail.api.BadSettingException;
import io.dovetail.api.io.ReloadingFile;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.store.QuotaLimits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The current quotas of each tenant, from the flags and the quota file. Safe for all threads; only loading blocks. */
public final class QuotaSettings {
    private static final Logger LOG = LoggerFactory.getLogger(QuotaSettings.class);

    private final QuotaLimits flags;
    private final @Nullable ReloadingFile<QuotaTable> file;
    private final Runnable stopWatching;

    /** Follows the file until {@link #close}. {@code keyNames} is empty for a worker without keys. */
    public QuotaSettings(WorkerConfig config, Supplier<Set<String>> keyNames) throws StartupException {
        flags = QuotaLimits.ofFlags(config.tenantQuotaBytes, config.jobQuotaBytes);
        file = config.quotaFile.isEmpty() ? null : read(config.quotaFile.get(), flags, keyNames);
        stopWatching = file == null ? () -> {} : file.watch();
    }

    private static ReloadingFile<QuotaTable> read(Path path, QuotaLimits flags, Supplier<Set<String>> keyNames)
            throws StartupException {
        try {
            return ReloadingFile.ofText(
                    path,
                    (contents, previous) -> onLoaded(
                            path, QuotaTable.parse(path, contents.get(0), flags, LOG::warn), previous, keyNames.get()),
                    problem -> LOG.warn("{}. The quotas read before stay in force.", describe(path, problem)));
        } catch (IOException | BadSettingException e) {
            throw new StartupException(describe(path, e) + ".");
        }
    }

    private static QuotaTable onLoaded(
            Path path, QuotaTable loaded, @Nullable QuotaTable previous, Set<String> keyNames) {
        LOG.info(
                "Read the quotas of {} tenants, and the default ones, from {}.",
                loaded.byTenant().size(),
                path);
        Set<String> removed = previous == null
                ? Set.of()
                : Sets.difference(
                        previous.byTenant().keySet(), loaded.byTenant().keySet());
        if (!removed.isEmpty()) {
            LOG.warn("{} no longer has quotas for {}. The default ones apply.", path, String.join(", ", removed));
        }
        Set<String> unknown = Sets.difference(loaded.byTenant().keySet(), keyNames);
        if (!unknown.isEmpty()) {
            String message = "{} has quotas for {}, but no key has exactly such a name. They apply only once one does.";
            LOG.warn(message, path, String.join(", ", unknown));
        }
        return loaded;
    }

    private static String describe(Path path, Exception problem) {
        return "Cannot use the quota file " + (problem instanceof IOException ? path + ": it " : "")
                + problem.getMessage();
    }

    public QuotaLimits of(String tenant) {
        return file == null ? flags : file.get().of(tenant);
    }

    /** Whether the file is missing or invalid, so that earlier values apply. */
    public boolean isStale() {
        return file != null && file.isStale();
    }

    public void close() {
        stopWatching.run();
    }
}
