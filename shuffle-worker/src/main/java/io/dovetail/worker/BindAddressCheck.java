package io.dovetail.worker;

import com.google.common.net.InetAddresses;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.config.WorkerConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a worker from being opened to a network by oversight. */
final class BindAddressCheck {
    private static final Logger LOG = LoggerFactory.getLogger(BindAddressCheck.class);

    private BindAddressCheck() {}

    static void check(WorkerConfig config) throws StartupException {
        if (config.keys.isPresent() || config.bind.isLoopbackAddress()) {
            return;
        }
        String risk = "Without keys, whoever reaches this worker on " + InetAddresses.toAddrString(config.bind)
                + " can read and delete every job's data.";
        if (!config.insecure) {
            throw new StartupException(risk + " Make keys with '(umask 077; dovetail keygen NAME >> keys)' and add"
                    + " --keys keys, or add --insecure if you trust the whole network.");
        }
        LOG.warn("{} It runs so because of --insecure.", risk);
    }
}
