package io.dovetail.master;

import static io.dovetail.master.core.config.DovetailOptions.TLS_CA;

import io.dovetail.api.BadSettingException;
import io.dovetail.api.Engine;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.master.core.config.ClientCredentials;
import io.dovetail.master.core.config.DovetailOptions;
import io.dovetail.master.core.config.JobOptionsResolver;
import java.util.function.Supplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.NettyShuffleEnvironmentOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.util.TimeUtils;

/** Reads Dovetail's settings from Flink's configuration, and reports a bad one as Flink reports its own. */
public final class FlinkOptions {
    private FlinkOptions() {}

    public static DovetailOptions options(Configuration configuration) {
        DovetailOptions options =
                translate(() -> DovetailOptions.from(configuration.toMap(), Engine.FLINK, TimeUtils::parseDuration));
        checkEncryption(configuration, options.tlsCa().isPresent());
        return options;
    }

    static JobOptionsResolver jobOptions(Configuration configuration) {
        return new JobOptionsResolver(configuration.toMap(), TimeUtils::parseDuration);
    }

    public static ClientCredentials credentials(Configuration configuration) {
        return translate(() -> ClientCredentials.from(configuration.toMap(), Engine.FLINK));
    }

    public static ClientTls tls(DovetailOptions options) {
        return translate(() -> options.openTls(Engine.FLINK));
    }

    private static <T> T translate(Supplier<T> step) {
        try {
            return step.get();
        } catch (BadSettingException e) {
            throw new IllegalConfigurationException(e.getMessage());
        }
    }

    /** Uses Flink's own test for encryption, which on 1.20 also reads the older security.ssl.enabled. */
    private static void checkEncryption(Configuration configuration, boolean hasTls) {
        if (!hasTls
                && SecurityOptions.isInternalSSLEnabled(configuration)
                && configuration.get(NettyShuffleEnvironmentOptions.DATA_SSL_ENABLED)) {
            throw new IllegalConfigurationException("Flink encrypts its shuffle (security.ssl.internal.enabled), but "
                    + TLS_CA + " is not set, so Dovetail would send the same data in the clear. Give the workers a"
                    + " certificate and set " + TLS_CA + ", or set taskmanager.data.ssl.enabled to false.");
        }
    }
}
